package syndic

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"path/filepath"
	"time"

	"github.com/brine-project/brine/internal/agent"
	"github.com/brine-project/brine/internal/spool"
	"github.com/brine-project/brine/internal/value"
)

const maxBatch = 200

// An upper is one master above, with what waits to be sent to it. One that is away delays no other.
// A parcel goes through heard, and then through the spool if it is a return, or else through unspooled.
type upper struct {
	agent *agent.Agent
	id    string // the syndic's own
	log   *slog.Logger

	heard, unspooled chan parcel
	spool            *spool.Queue
	woken            chan struct{}
}

func newUpper(opts *value.Dict, log *slog.Logger) (*upper, error) {
	a, err := agent.New(opts, nil, log)
	if err != nil {
		return nil, err
	}
	limit, _ := opts.Get("spool_max_size").(int)
	queue, err := spool.OpenQueue(filepath.Join(agent.DataDir(opts), "syndic", url.QueryEscape(a.Master())), int64(limit))
	return &upper{
		agent: a, id: opts.Text("id"), log: log, spool: queue,
		heard: make(chan parcel, maxWaiting), unspooled: make(chan parcel, maxWaiting), woken: make(chan struct{}, 1),
	}, err
}

// A parcel is one thing to tell an upper master. Only one of its fields is set.
type parcel struct {
	result  *value.Dict
	event   *value.Dict
	started bool
}

func (u *upper) send(p parcel) { u.enqueue(u.heard, p) }

// enqueue never blocks. Events may fill only half of a queue, which leaves room for returns.
func (u *upper) enqueue(queue chan<- parcel, p parcel) {
	if p.event != nil && len(queue) > maxWaiting/2 {
		return
	}
	select {
	case queue <- p:
	default:
		u.log.Error("A return was not passed up, as too many wait", "master", u.agent.Master(), "jid", p.result.Text("jid"))
	}
}

// gather adds what waits to a batch.
func gather(queue <-chan parcel, batch ...parcel) []parcel {
	for len(batch) < maxBatch && len(queue) > 0 {
		batch = append(batch, <-queue)
	}
	return batch
}

// keep spools the returns that were heard, in batches that share a sync, until ctx has ended and none is left.
func (u *upper) keep(ctx context.Context) {
	for ctx.Err() == nil || len(u.heard) > 0 {
		select {
		case p := <-u.heard:
			u.keepBatch(gather(u.heard, p))
		case <-ctx.Done():
		}
	}
}

func (u *upper) keepBatch(batch []parcel) {
	var results []value.Value
	for _, p := range batch {
		if p.result == nil {
			u.enqueue(u.unspooled, p)
		} else {
			results = append(results, p.result)
		}
	}
	if len(results) > 0 {
		if err := u.spool.Push(results); err != nil {
			u.log.Warn("Returns cannot be put in the spool, and wait in memory", "master", u.agent.Master(), "error", err)
			for _, result := range results {
				u.enqueue(u.unspooled, parcel{result: result.(*value.Dict)})
			}
		}
	}
	select {
	case u.woken <- struct{}{}:
	default:
	}
}

// forward sends whatever is waiting, at once and in batches, until ctx ends.
func (u *upper) forward(ctx context.Context) {
	defer u.agent.Close()
	for ctx.Err() == nil {
		spooled := u.spool.Len() // first, so that the events that came before these returns go before them
		for waiting := len(u.unspooled); waiting > 0; waiting -= maxBatch {
			u.deliver(ctx, gather(u.unspooled))
		}
		for ; spooled > 0 && ctx.Err() == nil; spooled-- {
			err := u.spool.Take(func(results []value.Value) error {
				u.deliverResults(ctx, results)
				return ctx.Err()
			})
			if err != nil && ctx.Err() == nil {
				u.log.Error("The spool has returns that cannot be passed up", "error", err)
			}
		}
		select {
		case <-u.woken:
		case <-ctx.Done():
		}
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
			results = append(results, p.result)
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
