package master

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
)

// minionEvents puts the events of minions on the master's bus.
type minionEvents struct {
	bus     *event.Bus
	secrets *keeper
}

// take fires one event with the whole load as its data, or a batch, each with its own.
func (m minionEvents) take(ctx context.Context, id string, load *value.Dict) (value.Value, error) {
	if !load.Has("events") {
		return nil, m.fire(ctx, id, load.Text("tag"), load)
	}
	var refused error
	for _, item := range value.Listed(load.Get("events")) {
		e, _ := item.(*value.Dict)
		data := e
		if inner := e.Dict("data"); inner != nil {
			data = inner
		}
		if data = data.Clone(); data.Has("id") {
			data.Set("id", id) // reactors take it for the sender
		}
		err := m.fire(ctx, id, e.Text("tag"), data)
		if pretag := load.Text("pretag"); pretag != "" && err == nil {
			err = m.fire(ctx, id, pretag+"/"+e.Text("tag"), data)
		}
		if refused == nil {
			refused = err
		}
	}
	return nil, refused
}

func (m minionEvents) fire(ctx context.Context, id, tag string, data *value.Dict) error {
	if tag == "" {
		return errors.New("an event has no tag")
	}
	if !mayFire(id, tag) {
		return fmt.Errorf("the event tag %.200q belongs to the master, or to another minion", tag)
	}
	if strings.HasPrefix(tag, jobs.TagPrefix) { // the progress of a state run
		data = maskFields(m.secrets.masks(ctx, nil, id), data, "data", "ret")
	}
	m.bus.Fire(tag, data)
	return nil
}

// mayFire reports whether a minion may use a tag. Listeners match by prefix, and
// take some tags as the word of the master or of the minion that they name.
func mayFire(id, tag string) bool {
	for _, named := range []string{"salt/minion/", "salt/beacon/"} {
		if rest, ok := strings.CutPrefix(tag, named); ok {
			return strings.HasPrefix(rest+"/", id+"/")
		}
	}
	if rest, ok := strings.CutPrefix(tag, "salt/job/"); ok {
		_, afterJID, _ := strings.Cut(rest, "/")
		return strings.HasPrefix(afterJID, "prog/"+id+"/")
	}
	for _, reserved := range []string{
		"salt/auth", "salt/key", "salt/run/", "salt/wheel/", "salt/cloud/", "salt/cluster/",
		"salt/presence/", "salt/syndic/", "syndic/", "minion/refresh/",
	} {
		if strings.HasPrefix(tag, reserved) {
			return false
		}
	}
	return tag != "key"
}
