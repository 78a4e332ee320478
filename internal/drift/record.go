package drift

import (
	"cmp"
	"maps"
	"slices"

	"github.com/brine-project/brine/internal/history"
)

// A record follows one minion from run to run. It holds only the states that have not settled.
type record struct {
	latest Sighting
	states map[history.State]*track
	errors map[string]Deviation // by scope
}

// A track follows one state on one minion, from the run in which it was first unsettled.
type track struct {
	scopes    []string // of the runs that had it
	deviation *Deviation
	streak    streak
}

func newRecord() *record {
	return &record{states: map[history.State]*track{}, errors: map[string]Deviation{}}
}

func (r *record) add(run history.Run) {
	r.latest = Sighting{At: run.At, JID: run.JID, Commit: run.Commit}
	if run.Error != "" {
		since := cmp.Or(r.errors[run.Scope].Since, r.latest)
		r.errors[run.Scope] = Deviation{Outcome: history.Failed, Comment: run.Scope + ": " + run.Error, Since: since}
		return
	}
	delete(r.errors, run.Scope)
	unsettled := map[history.State]bool{}
	for _, result := range run.Results {
		if result.Outcome <= history.Settled {
			delete(r.states, result.State)
			continue
		}
		if unsettled[result.State] = true; r.states[result.State] == nil {
			r.states[result.State] = &track{}
		}
		r.states[result.State].add(run, result, r.latest)
	}
	// A state that a like run no longer shows has left the tree, or has settled and was left out of a terse return.
	maps.DeleteFunc(r.states, func(s history.State, t *track) bool { return !unsettled[s] && slices.Contains(t.scopes, run.Scope) })
}

func (t *track) add(run history.Run, result history.Result, now Sighting) {
	if !slices.Contains(t.scopes, run.Scope) {
		t.scopes = append(t.scopes, run.Scope)
	}
	t.streak.add(run, result)
	if result.Outcome == history.Changed {
		t.deviation = nil
		return
	}
	if t.deviation == nil {
		t.deviation = &Deviation{State: result.State, Since: now}
	}
	t.deviation.Outcome, t.deviation.Comment = result.Outcome, history.Clip(result.Comment)
}

func (r *record) deviations() []Deviation {
	found := slices.Collect(maps.Values(r.errors))
	for _, t := range r.states {
		if t.deviation != nil {
			found = append(found, *t.deviation)
		}
	}
	slices.SortFunc(found, func(a, b Deviation) int {
		return cmp.Or(a.Since.At.Compare(b.Since.At), a.Compare(b.State), cmp.Compare(a.Comment, b.Comment))
	})
	return found
}
