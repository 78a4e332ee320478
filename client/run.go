package client

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
)

// Outcome is how a job ended for one minion. Later releases may add more.
type Outcome string

// The outcomes.
const (
	Returned   Outcome = "returned"
	NoResponse Outcome = "no response" // it neither returned nor said that it was still at work
)

// A Return is the end of a job on one minion.
type Return struct {
	Minion  string
	Outcome Outcome
	// Retcode is 0 for success. It is 1 for a minion that did not return.
	Retcode int
	// Value is the function's result, or the text of its error.
	Value Value
	// Outputter names the outputter that suits Value, or is "".
	Outputter string
}

// A Run is a published job whose returns are awaited.
type Run struct {
	Job

	client  *Client
	events  *Events
	timeout time.Duration
	waiting map[string]bool // the minions without an outcome
	probe   string          // the id of the job that last asked whether they were at work
	atWork  bool            // one of them has answered that it is
}

// Run publishes a job, ready for its returns. It may return ErrNoMatch. The caller must Close the Run.
func (c *Client) Run(ctx context.Context, command Command) (*Run, error) {
	events, err := c.Listen(jobs.TagPrefix) // first, as the quickest returns come before the master's own reply
	if err != nil {
		return nil, err
	}
	job, err := c.Publish(ctx, command)
	if err != nil {
		events.Close()
		return nil, err
	}
	r := &Run{Job: job, client: c, events: events, timeout: cmp.Or(command.Timeout, c.options.Timeout), waiting: map[string]bool{}}
	for _, id := range job.Minions {
		r.waiting[id] = true
	}
	return r, nil
}

// Close stops listening for returns. The job goes on.
func (r *Run) Close() { r.events.Close() }

// Returns yields each minion's return as it arrives, for as long as any minion
// is still at work, and then one of NoResponse for each that stayed silent. An
// error ends it. It can be used once.
func (r *Run) Returns(ctx context.Context) iter.Seq2[Return, error] {
	return func(yield func(Return, error) bool) {
		answered := map[string]bool{}
		r.atWork = true
		for deadline := time.Now().Add(r.timeout); len(r.waiting) > 0; {
			ret, arrived, err := r.next(ctx, deadline)
			if err == nil && !arrived {
				if !r.atWork {
					break
				}
				err = r.askSilent(ctx)
				deadline = time.Now().Add(r.client.options.GatherTimeout)
			}
			if err != nil {
				yield(Return{}, err)
				return
			}
			if arrived && !answered[ret.Minion] {
				answered[ret.Minion] = true
				delete(r.waiting, ret.Minion)
				left := time.Until(deadline)
				if !yield(ret, nil) {
					return
				}
				deadline = time.Now().Add(left) // while the caller is busy, returns wait unread: that is no silence
			}
		}
		for _, id := range append(slices.Sorted(maps.Keys(r.waiting)), r.Missing...) {
			if !answered[id] && !yield(Return{Minion: id, Outcome: NoResponse, Retcode: 1}, nil) {
				return
			}
		}
	}
}

// next waits for a return of the job until deadline, noting the answers to the probe meanwhile.
func (r *Run) next(ctx context.Context, deadline time.Time) (ret Return, arrived bool, err error) {
	limited, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	for {
		e, err := r.events.Next(limited)
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			return Return{}, false, nil
		}
		if err != nil {
			return Return{}, false, err
		}
		result, isReturn := e.Data.Lookup("return")
		if id, ok := strings.CutPrefix(e.Tag, jobs.ReturnTag(r.ID, "")); ok && isReturn {
			return Return{Minion: id, Outcome: Returned, Retcode: jobs.Retcode(e.Data), Value: result, Outputter: e.Data.Text("out")}, true, nil
		}
		if id, ok := strings.CutPrefix(e.Tag, jobs.ReturnTag(r.probe, "")); ok && r.waiting[id] {
			record, _ := result.(*value.Dict)
			r.atWork = r.atWork || record.Len() > 0
		}
	}
}

// askSilent asks the minions that have not returned whether they still run the job.
func (r *Run) askSilent(ctx context.Context) error {
	load, err := r.client.targetLoad(Target{Type: IDs})
	if err != nil {
		return err
	}
	load.Update(value.DictOf("tgt", value.Strings(slices.Sorted(maps.Keys(r.waiting))), "fun", jobs.FindJob, "arg", value.NewList(r.ID)))
	reply, err := r.client.request(ctx, "publish", load)
	r.probe, r.atWork = reply.Text("jid"), false
	return err
}
