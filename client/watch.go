package client

import (
	"context"
	"errors"
	"iter"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// syndicPrefix starts the tags of the events that syndics pass on.
const syndicPrefix = "syndic/"

const never = time.Duration(math.MaxInt64)

// A watch follows any number of jobs over one subscription.
type watch struct {
	client  *Client
	events  *Events
	tallies map[string]*tally // by the ids of jobs and of their probes
	ready   []Return
	// clock runs only while the watch listens. While its caller is busy, returns wait unread: that is no silence.
	clock time.Duration
	// failure is why the master could not be found again.
	failure error

	// closing is held to replace events or to close it, which another goroutine may do.
	closing sync.Mutex
	closed  atomic.Bool
}

// newWatch subscribes before any job is sent, as the quickest returns come before the master's own reply.
func (c *Client) newWatch() (*watch, error) {
	events, err := c.listenToJobs()
	return &watch{client: c, events: events, tallies: map[string]*tally{}}, err
}

func (c *Client) listenToJobs() (*Events, error) {
	return c.listen(jobs.TagPrefix, jobs.OwnTagPrefix, syndicPrefix)
}

func (w *watch) close() {
	w.closing.Lock()
	defer w.closing.Unlock()
	w.closed.Store(true)
	w.events.Close()
}

func (w *watch) idle() bool { return len(w.tallies) == 0 && len(w.ready) == 0 && w.failure == nil }

// start publishes a job. Unless only is nil, the outcomes of other minions are passed over.
func (w *watch) start(ctx context.Context, command Command, only []string) (Job, error) {
	job, standings, err := w.client.publish(ctx, command)
	if err == nil {
		w.tallies[job.ID] = newTally(w, command, job, standings, only)
	}
	return job, err
}

// all yields outcomes until no job is left.
func (w *watch) all(ctx context.Context) iter.Seq2[Return, error] {
	return func(yield func(Return, error) bool) {
		for !w.idle() {
			ret, found, err := w.next(ctx, never)
			if (found || err != nil) && (!yield(ret, err) || err != nil) {
				return
			}
		}
	}
}

// next waits for an outcome until the clock reads until, or the last job ends.
func (w *watch) next(ctx context.Context, until time.Duration) (ret Return, found bool, err error) {
	for busy := len(w.tallies) > 0; ; {
		wake, err := w.review(ctx)
		switch {
		case len(w.ready) > 0:
			ret, w.ready = w.ready[0], w.ready[1:]
			return ret, true, nil
		case err != nil, w.clock >= until, busy && len(w.tallies) == 0:
			return Return{}, false, err
		}
		if err := w.listen(ctx, min(wake, until)); err != nil {
			return Return{}, false, err
		}
	}
}

// review lets each job act on the time, and returns when one next needs to.
func (w *watch) review(ctx context.Context) (wake time.Duration, err error) {
	if w.failure != nil {
		return 0, w.failure
	}
	wake = never
	for jid, t := range w.tallies {
		if jid != t.job.ID {
			continue
		}
		due, err := t.review(ctx)
		if errors.Is(err, ErrUnreachable) {
			w.rejoin(ctx, err)
			return w.review(ctx)
		} else if err != nil {
			return 0, err
		}
		wake = min(wake, due)
	}
	return wake, nil
}

// listen takes one event, if it comes before the clock reads until.
func (w *watch) listen(ctx context.Context, until time.Duration) error {
	began := time.Now()
	limited, cancel := context.WithTimeout(ctx, min(until-w.clock, time.Hour))
	defer cancel()
	e, err := w.events.Next(limited)
	w.clock += time.Since(began)
	switch {
	case err == nil:
		w.route(e)
	case ctx.Err() != nil, w.closed.Load():
		return err
	case !errors.Is(err, context.DeadlineExceeded):
		w.rejoin(ctx, err)
	}
	return nil
}

func (w *watch) route(e Event) {
	tag := e.Tag
	rest, relayed := strings.CutPrefix(tag, syndicPrefix)
	if relayed {
		_, tag, _ = strings.Cut(rest, "/")
	}
	jid, rest, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(tag, jobs.TagPrefix), jobs.OwnTagPrefix), "/")
	t := w.tallies[jid]
	if t == nil {
		return
	}
	id, isReturn := strings.CutPrefix(rest, "ret/")
	switch {
	case relayed: // a syndic says whom it expects, and is believed in nothing else
		if jid == t.job.ID {
			t.expect(wire.Texts(e.Data.Get("minions")))
		}
	case jid != t.job.ID:
		if record, _ := e.Data.Get("return").(*value.Dict); isReturn && record.Len() > 0 {
			t.heardFrom(id)
		}
	case isReturn && e.Data.Has("return"):
		t.settle(Return{
			Minion: id, Outcome: Returned, Retcode: jobs.Retcode(e.Data),
			Value: e.Data.Get("return"), Outputter: e.Data.Text("out"), Event: e.Data,
		})
	case tag == jobs.OutcomeTag(jid):
		t.note(e.Data.Text("id"), jobs.StandingOf(e.Data))
	case tag == jobs.ProgressTag(jid, e.Data.Text("id")):
		t.progress(e.Data.Text("id"), jobs.ProgressOf(e.Data.Dict("data")))
	}
}
