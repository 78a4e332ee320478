package master

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/master/masking"
	"github.com/brine-project/brine/internal/value"
)

// minionEvents puts the events of minions on the master's bus.
type minionEvents struct {
	bus     *event.Bus
	secrets *masking.Keeper
	log     *slog.Logger
	limits  struct {
		PerSecond float64 `arg:"minion_event_rate" default:"1000"`
		Burst     int     `arg:"minion_event_burst" default:"20000"`
	}

	mu      sync.Mutex
	senders map[string]*sender
}

// A sender is one minion's allowance of events.
type sender struct {
	limiter *rate.Limiter
	dropped atomic.Int64
	reports rate.Sometimes
}

// take fires one event with the whole load as its data, or a batch, each with its own. It answers with the first refusal.
func (m *minionEvents) take(ctx context.Context, id string, load *value.Dict) (value.Value, error) {
	var refused error
	if !load.Has("events") {
		refused = m.fire(ctx, id, load.Text("tag"), load)
	}
	for _, item := range value.Listed(load.Get("events")) {
		e, _ := item.(*value.Dict)
		data := cmp.Or(e.Dict("data"), e).Clone()
		data.Set("id", id) // reactors and salt.wait_for_event take it for the sender, and its secrets are masked by it
		err := m.fire(ctx, id, e.Text("tag"), data)
		if pretag := load.Text("pretag"); pretag != "" && err == nil {
			err = m.fire(ctx, id, pretag+"/"+e.Text("tag"), data)
		}
		refused = cmp.Or(refused, err)
	}
	if refused != nil {
		return refused.Error(), nil
	}
	return nil, nil
}

func (m *minionEvents) fire(ctx context.Context, id, tag string, data *value.Dict) error {
	if err := m.admit(id); err != nil {
		return err
	}
	err := event.CheckTag(tag)
	if err == nil && !mayFire(id, tag) {
		err = fmt.Errorf("the event tag %.200q belongs to the master, or to another minion", tag)
	}
	if err != nil {
		m.log.Error("Refused a minion's event", "id", id, "reason", err)
		return err
	}
	if strings.HasPrefix(tag, jobs.TagPrefix) || strings.HasPrefix(tag, stateResultTags) {
		data = masking.Fields(m.secrets.Masks(ctx, nil, id), data, "data", "ret")
	}
	m.bus.Fire(tag, data)
	return nil
}

// admit refuses an event past the minion's allowance. It logs and announces the count of those now and then.
func (m *minionEvents) admit(id string) error {
	if m.limits.PerSecond <= 0 {
		return nil
	}
	m.mu.Lock()
	s := m.senders[id]
	if s == nil {
		s = &sender{limiter: rate.NewLimiter(rate.Limit(m.limits.PerSecond), m.limits.Burst), reports: rate.Sometimes{Interval: 10 * time.Second}}
		m.senders[id] = s
	}
	m.mu.Unlock()
	if s.limiter.Allow() {
		return nil
	}
	dropped := int(s.dropped.Add(1))
	s.reports.Do(func() {
		m.log.Warn("A minion sends more events than minion_event_rate allows, and the rest are dropped", "id", id, "dropped", dropped)
		m.bus.Fire("brine/flood/"+id, value.DictOf("id", id, "dropped", dropped))
	})
	return fmt.Errorf("the master dropped the event: its minion_event_rate is %g a second", m.limits.PerSecond)
}

const stateResultTags = "salt/state_result/"

// mayFire reports whether a minion may use a tag. Listeners match by prefix, and
// take some tags as the word of the master or of the minion that they name.
func mayFire(id, tag string) bool {
	for _, named := range []string{"salt/minion/", "salt/beacon/"} {
		if rest, ok := strings.CutPrefix(tag, named); ok {
			return strings.HasPrefix(rest+"/", id+"/")
		}
	}
	for beforeJID, beforeID := range map[string]string{jobs.TagPrefix: "prog/", jobs.OwnTagPrefix: "progress/", stateResultTags: ""} {
		if rest, ok := strings.CutPrefix(tag, beforeJID); ok {
			_, afterJID, _ := strings.Cut(rest, "/")
			return strings.HasPrefix(afterJID+"/", beforeID+id+"/")
		}
	}
	for _, reserved := range []string{
		"salt/auth", "salt/key", "salt/run/", "salt/wheel/", "salt/cloud/", "salt/cluster/", "salt/netapi/", "salt/fileserver/",
		"salt/reactors/", "salt/presence/", "salt/syndic/", "syndic/", "minion/refresh/", "brine/",
	} {
		if strings.HasPrefix(tag, reserved) {
			return false
		}
	}
	return tag != "key"
}
