package syndic

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/brine-project/brine/internal/agent"
	"github.com/brine-project/brine/internal/value"
)

const maxBatch = 200

// An upper is one master above, with what waits to be sent to it. One that is away delays no other.
type upper struct {
	agent   *agent.Agent
	id      string // the syndic's own
	log     *slog.Logger
	waiting chan parcel
}

// A parcel is one thing to tell an upper master. Only one of its fields is set.
type parcel struct {
	result  *value.Dict
	event   *value.Dict
	started bool
}

// send never blocks. Events may fill only half of the queue, which leaves room for returns.
func (u *upper) send(p parcel) {
	if p.event != nil && len(u.waiting) > maxWaiting/2 {
		return
	}
	select {
	case u.waiting <- p:
	default:
		u.log.Error("A return was not passed up, as too many wait", "master", u.agent.Master(), "jid", p.result.Text("jid"))
	}
}

// forward sends whatever is waiting, at once and in batches, until ctx ends.
func (u *upper) forward(ctx context.Context) {
	defer u.agent.Close()
	for {
		var batch []parcel
		select {
		case p := <-u.waiting:
			batch = append(batch, p)
		case <-ctx.Done():
			return
		}
		for len(batch) < maxBatch && len(u.waiting) > 0 {
			batch = append(batch, <-u.waiting)
		}
		u.deliver(ctx, batch)
	}
}

func (u *upper) deliver(ctx context.Context, batch []parcel) {
	var events, results []value.Value
	for _, p := range batch {
		switch {
		case p.started:
			greeting := fmt.Sprintf("Syndic %s started at %s", u.id, time.Now().Format(time.ANSIC))
			u.noteLoss(u.agent.Fire(ctx, "salt/syndic/"+u.id+"/start", greeting))
		case p.event != nil:
			events = append(events, p.event)
		default:
			result := p.result.Clone()
			result.Set("id", u.id)
			results = append(results, result)
		}
	}
	if len(events) > 0 { // first, as they tell a client whom to expect
		_, err := u.agent.Request(ctx, "_minion_event", value.DictOf("events", value.NewList(events...), "pretag", "syndic/"+u.id))
		u.noteLoss(err)
	}
	u.deliverResults(ctx, results)
}

func (u *upper) noteLoss(err error) {
	if err != nil {
		u.log.Info("Events were not passed up", "master", u.agent.Master(), "reason", err)
	}
}

// deliverResults keeps trying until the master has stored them.
func (u *upper) deliverResults(ctx context.Context, results []value.Value) {
	for try := 0; len(results) > 0 && ctx.Err() == nil; try++ {
		reply, err := u.agent.Request(ctx, "_syndic_return", value.DictOf("load", value.NewList(results...)))
		switch unsendable := errors.Is(err, agent.ErrUnsendable); {
		case err == nil && !value.Truthy(reply):
			return
		case unsendable && len(results) > 1:
			u.deliverResults(ctx, results[:len(results)/2])
			u.deliverResults(ctx, results[len(results)/2:])
			return
		case unsendable:
			u.log.Error("A return cannot be passed up", "master", u.agent.Master(), "reason", err)
			return
		case err == nil:
			err = errors.New("it did not store them: see its log, and its options order_masters and syndics")
		}
		if try == 0 {
			u.log.Warn("Returns wait for the master above", "master", u.agent.Master(), "reason", err)
		}
		pause(ctx)
	}
}
