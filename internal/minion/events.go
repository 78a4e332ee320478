package minion

import (
	"context"
	"errors"

	"github.com/brine-project/brine/internal/secret"
	"github.com/brine-project/brine/internal/value"
)

// This file sends the daemon's own events to the master, and keeps a device's passwords out of all that a proxy shares.

const eventCommand = "_minion_event"

type requester = func(ctx context.Context, command string, load *value.Dict) (value.Value, error)

// concealing masks passwords, which are nil but for a proxy, in events and in the mine.
func concealing(passwords *secret.Words, request requester) requester {
	if passwords == nil || request == nil {
		return request
	}
	return func(ctx context.Context, command string, load *value.Dict) (value.Value, error) {
		if command == eventCommand || command == "_mine" {
			load = passwords.Value(load).(*value.Dict)
		}
		return request(ctx, command, load)
	}
}

// tell sends one event, or a batch. Without a master they go on the minion's own bus.
func (d *daemon) tell(ctx context.Context, load *value.Dict) error {
	defer d.shrinkSoon()
	p := d.leader()
	request := p.agent.Request
	if p.alone() {
		request = d.fireHere
	}
	refusal, err := concealing(p.environment().Passwords, request)(ctx, eventCommand, load)
	if text, _ := refusal.(string); text != "" {
		return errors.New(text)
	}
	return err
}

func (d *daemon) fireHere(_ context.Context, _ string, load *value.Dict) (value.Value, error) {
	events, isBatch := value.Sequence(load.Get("events"))
	if !isBatch {
		events = []value.Value{load}
	}
	for _, item := range events {
		e, _ := item.(*value.Dict)
		d.bus.Fire(e.Text("tag"), e.Dict("data"))
	}
	return nil, nil
}

// sendEvent does as event.send does.
func (d *daemon) sendEvent(ctx context.Context, tag string, data *value.Dict) error {
	return d.tell(ctx, value.DictOf("tag", tag, "data", data, "pretag", nil))
}

func (d *daemon) sendBatch(ctx context.Context, events *value.List) error {
	return d.tell(ctx, value.DictOf("events", events, "pretag", nil))
}

// passOn sends what a local program wants fired on the master.
func (d *daemon) passOn(ctx context.Context, wish *value.Dict) {
	load := value.DictOf("tag", wish.Get("tag"), "data", wish.Get("data"), "pretag", wish.Get("pretag"))
	if value.Truthy(wish.Get("events")) {
		load = value.DictOf("events", wish.Get("events"), "pretag", wish.Get("pretag"))
	}
	if err := d.tell(ctx, load); err != nil {
		d.log.Warn("Cannot pass an event on to the master", "error", err)
	}
}
