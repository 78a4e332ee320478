package client

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
)

// A tally is what a watch knows of one job. Its times are readings of the watch's clock.
type tally struct {
	watch   *watch
	command Command
	job     Job
	closed  bool // to minions that were not expected

	settled map[string]bool
	// vouched are the minions whose outcome the master will announce. The others, unsure, have
	// no link to it, and must be asked; the value says that one was at work when last asked.
	vouched, unsure map[string]bool

	probe         string // the id of the job that last asked
	due           time.Duration
	linger, limit time.Duration // the earliest and the latest end
}

func newTally(w *watch, command Command, job Job, standings *value.Dict, only []string) *tally {
	o := w.client.options
	t := &tally{
		watch: w, command: command, job: job, due: w.clock + cmp.Or(command.Timeout, o.Timeout), limit: never,
		settled: map[string]bool{}, vouched: map[string]bool{}, unsure: map[string]bool{},
	}
	if command.Limit > 0 {
		t.limit = w.clock + command.Limit
	}
	if only != nil {
		t.expect(only)
		t.closed = true
	} else if t.expect(job.Minions); o.OrderMasters {
		t.linger = w.clock + o.SyndicWait
	}
	t.noteAll(standings)
	if !o.OrderMasters { // or they may be below a syndic
		t.settleKeyless()
	}
	return t
}

// awaits reports whether news of a minion is wanted.
func (t *tally) awaits(id string) bool {
	_, unsure := t.unsure[id]
	return unsure || t.vouched[id] || !t.closed && !t.settled[id]
}

func (t *tally) expect(ids []string) {
	for _, id := range ids {
		if _, known := t.unsure[id]; !known && !t.vouched[id] && t.awaits(id) {
			t.unsure[id] = false
		}
	}
}

func (t *tally) heardFrom(id string) {
	if t.awaits(id) && !t.vouched[id] {
		t.unsure[id] = true
	}
}

func (t *tally) noteAll(standings *value.Dict) {
	for _, id := range standings.Names() {
		t.note(id, jobs.StandingOf(standings.Dict(id)))
	}
}

// note takes the master's word on a minion.
func (t *tally) note(id string, standing jobs.Standing) {
	if standing.Outcome != jobs.StillRunning {
		t.settle(Return{Minion: id, Outcome: Outcome(standing.Outcome), Retcode: 1, LastSeen: standing.LastSeen})
	} else if t.awaits(id) {
		t.vouched[id] = true
		delete(t.unsure, id)
	}
}

func (t *tally) progress(id string, p jobs.Progress) {
	if t.command.OnProgress != nil && t.awaits(id) {
		t.command.OnProgress(Progress{Minion: id, JID: t.job.ID, State: p.State, Function: p.Function, Number: p.Number, Total: p.Total})
	}
}

// settle gives a minion its outcome, unless it has one.
func (t *tally) settle(ret Return) {
	if !t.awaits(ret.Minion) {
		return
	}
	ret.JID, t.settled[ret.Minion] = t.job.ID, true
	delete(t.vouched, ret.Minion)
	delete(t.unsure, ret.Minion)
	t.watch.ready = append(t.watch.ready, ret)
}

func (t *tally) settleKeyless() {
	for _, id := range t.job.Missing {
		t.settle(Return{Minion: id, Outcome: NoResponse, Retcode: 1, keyless: true})
	}
}

// review probes the unsure minions or ends the job, when it is time. It returns when to come again.
func (t *tally) review(ctx context.Context) (wake time.Duration, err error) {
	now := t.watch.clock
	if now >= t.due && len(t.unsure) > 0 && t.worthAsking() {
		err = t.ask(ctx)
	}
	wake = t.linger
	switch {
	case len(t.unsure) > 0 && now < t.due:
		wake = t.due
	case len(t.vouched) > 0:
		wake = never
	}
	if wake = min(wake, t.limit); now >= wake {
		t.end()
	}
	return wake, err
}

// worthAsking reports whether the job goes on. As in Salt, silent minions are heard out while any other works.
func (t *tally) worthAsking() bool {
	return t.probe == "" || len(t.vouched) > 0 || slices.Contains(slices.Collect(maps.Values(t.unsure)), true)
}

// ask sends the unsure minions Salt's question of whether they still run the job.
func (t *tally) ask(ctx context.Context) error {
	c := t.watch.client
	load, err := c.targetLoad(Target{Type: IDs})
	if err != nil {
		return err
	}
	load.Update(value.DictOf("tgt", value.Strings(slices.Sorted(maps.Keys(t.unsure))), "fun", jobs.FindJob, "arg", value.NewList(t.job.ID)))
	reply, err := c.request(ctx, "publish", load)
	delete(t.watch.tallies, t.probe)
	t.probe = cmp.Or(reply.Text("jid"), jobs.Unstored) // there is no id if their keys have gone
	t.watch.tallies[t.probe] = t
	for id := range t.unsure {
		t.unsure[id] = false
	}
	if t.due = t.watch.clock + cmp.Or(t.command.GatherTimeout, c.options.GatherTimeout); c.options.OrderMasters {
		t.due += c.options.SyndicWait
	}
	return err
}

func (t *tally) end() {
	for _, id := range slices.Sorted(maps.Keys(t.vouched)) {
		t.settle(Return{Minion: id, Outcome: StillRunning, Retcode: 1})
	}
	for _, id := range slices.Sorted(maps.Keys(t.unsure)) {
		if t.unsure[id] {
			t.settle(Return{Minion: id, Outcome: StillRunning, Retcode: 1})
		} else if t.closed || !t.watch.client.isSyndic(id) {
			t.settle(Return{Minion: id, Outcome: NoResponse, Retcode: 1})
		}
	}
	t.settleKeyless()
	delete(t.watch.tallies, t.job.ID)
	delete(t.watch.tallies, t.probe)
}

// isSyndic reports whether an accepted key is a syndic's, which need not run a minion too.
func (c *Client) isSyndic(id string) bool {
	_, err := os.Stat(filepath.Join(c.options.CacheDir, "syndics", id))
	return c.options.OrderMasters && err == nil
}
