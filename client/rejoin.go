package client

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
)

// rejoin finds the master again after cause, as when it has restarted. If it stays away for as
// long as a silent minion may, every job ends, and the watch fails with cause after their outcomes.
func (w *watch) rejoin(ctx context.Context, cause error) {
	const interval = 100 * time.Millisecond
	began := time.Now()
	limited, cancel := context.WithTimeout(ctx, w.patience())
	defer cancel()
	for limited.Err() == nil && !w.closed.Load() {
		err := w.resubscribe(limited)
		w.clock, began = w.clock+time.Since(began), time.Now()
		if err == nil {
			return
		}
		if as := w.client.as; as != nil && as.Password != "" && errors.Is(err, ErrUnauthenticated) { // more tries could lock the account
			cause = err
			break
		}
		select {
		case <-time.After(interval):
		case <-limited.Done():
		}
	}
	if w.failure = cmp.Or(ctx.Err(), cause); ctx.Err() == nil && !w.closed.Load() {
		for _, t := range w.jobs() {
			t.abandon()
		}
	}
}

func (w *watch) patience() time.Duration {
	o := w.client.options
	if len(w.tallies) == 0 {
		return o.Timeout + o.GatherTimeout
	}
	var longest time.Duration
	for _, t := range w.jobs() {
		longest = max(longest, min(cmp.Or(t.command.Timeout, o.Timeout)+cmp.Or(t.command.GatherTimeout, o.GatherTimeout), t.limit-w.clock))
	}
	return longest
}

// jobs returns each tally once.
func (w *watch) jobs() (all []*tally) {
	for jid, t := range w.tallies {
		if jid == t.job.ID {
			all = append(all, t)
		}
	}
	return all
}

func (w *watch) resubscribe(ctx context.Context) error {
	events, err := w.client.listenToJobs()
	if err != nil {
		return err
	}
	w.replaceEvents(events)
	for _, t := range w.jobs() {
		if err := t.resume(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (w *watch) replaceEvents(events *Events) {
	w.closing.Lock()
	defer w.closing.Unlock()
	w.events.Close()
	if w.events = events; w.closed.Load() {
		events.Close()
	}
}

func (t *tally) awaited() []string {
	return slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(t.vouched)), maps.Keys(t.unsure))))
}

// resume has the master repeat the returns that were missed. Salt's master cannot, and vouches for nobody.
func (t *tally) resume(ctx context.Context) error {
	w, awaited := t.watch, t.awaited()
	reply, err := w.client.request(ctx, "brine_rejoin", value.DictOf("jid", t.job.ID, "minions", value.Strings(awaited)))
	if err != nil {
		return err
	}
	clear(t.vouched)
	for _, id := range awaited {
		t.unsure[id] = false
	}
	delete(w.tallies, t.probe)
	t.probe, t.due = "", w.clock+cmp.Or(t.command.Timeout, w.client.options.Timeout)
	t.noteAll(reply.Dict(jobs.StandingsField))
	return nil
}

func (t *tally) abandon() {
	for _, id := range t.awaited() {
		t.settle(Return{Minion: id, Outcome: NoResponse, Retcode: 1, masterless: true})
	}
	t.end()
}
