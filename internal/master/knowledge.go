package master

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/brine-project/brine/internal/dispatch"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/journal"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
)

// The questions that the daemon answers on its bus.
const (
	askConnected = "brine/ask/connected"
	askUncache   = "brine/ask/uncache"
)

// knowledge gives runners what the master knows: from the store where it can, and else from the daemon.
type knowledge struct {
	records func() (*records, error)
	daemon  event.Sockets
}

func (k knowledge) store() (store.Store, error) {
	found, err := k.records()
	if err != nil {
		return nil, err
	}
	return found.db, nil
}

func (k knowledge) Match(ctx context.Context, aim dispatch.Aim) ([]string, error) {
	found, err := k.records()
	if err != nil {
		return nil, err
	}
	return found.roster.certain(ctx, aim.Target, aim.Kind)
}

func (k knowledge) Data(ctx context.Context, id string) (grains, pillar *value.Dict, err error) {
	found, err := k.records()
	if err != nil {
		return nil, nil, err
	}
	data, err := found.roster.dataOf(ctx, id)
	if data == nil {
		return nil, nil, err
	}
	if heard := dispatch.Of(ctx, nil).Heard; heard != nil {
		heard(id)
	}
	return data.Grains, data.Pillar, nil
}

func (k knowledge) ClearData(ctx context.Context, id string, clearGrains, clearPillar bool) error {
	grains, pillar, err := k.Data(ctx, id)
	if grains == nil {
		return err
	}
	if clearGrains {
		grains = value.NewDict(0)
	}
	if clearPillar {
		pillar = value.NewDict(0)
	}
	found, _ := k.records() // Data has had them
	if err := found.roster.remember(ctx, id, store.MinionData{Grains: grains, Pillar: pillar}, found.roster.secrets.Learn(ctx, id, nil)); err != nil {
		return err
	}
	return unlessAway(event.Send(k.daemon, "minion/refresh/"+id, value.DictOf("Minion data cache refresh", id)))
}

// unlessAway passes over a daemon that is not there to be told.
func unlessAway(err error) error {
	if errors.Is(err, event.ErrNoDaemon) {
		return nil
	}
	return err
}

func (k knowledge) Uncache(_ context.Context, id string) error {
	_, err := event.Ask(k.daemon, askUncache, value.DictOf("id", id))
	return unlessAway(err)
}

func (k knowledge) Connected(context.Context) (map[string]string, error) {
	answer, err := event.Ask(k.daemon, askConnected, value.NewDict(0))
	if fault := answer.Text("error"); fault != "" {
		err = errors.New(fault)
	}
	addresses := map[string]string{}
	for id, address := range answer.Dict("minions").All() {
		addresses[value.Str(id)] = value.Str(address)
	}
	return addresses, err
}

func (k knowledge) Mined(ctx context.Context, aim dispatch.Aim, functions value.Value) (*value.Dict, error) {
	found, err := k.records()
	if err != nil {
		return nil, err
	}
	return found.roster.mined(ctx, aim, functions, func(string, *value.Dict) bool { return true })
}

func (k knowledge) replay(ctx context.Context, from time.Time) iter.Seq2[store.Event, error] {
	return func(yield func(store.Event, error) bool) {
		db, err := k.store()
		if err == nil {
			_, err = event.Ask(k.daemon, askFlush, value.NewDict(0))
		}
		if err = unlessAway(err); err != nil {
			yield(store.Event{}, err)
			return
		}
		journal.Replay(ctx, db, from)(yield)
	}
}
