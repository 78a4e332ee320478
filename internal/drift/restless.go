package drift

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/history"
)

// A Restless state is one that changes on every run. Runs, Since, Lines and Cause are of the minion with the longest row.
type Restless struct {
	history.State
	Minions []string
	Runs    int
	Since   time.Time
	// Lines are those of its latest diff that had changed the time before too, each after its + or -.
	Lines []string
	Cause string // the likely one, with its cure
}

// A streak is a row of runs in each of which a state had something new to do.
type streak struct {
	runs            int
	since           time.Time
	pending         bool // the latest was only foreseen
	before, current []edit
}

func (s *streak) add(run history.Run, result history.Result) {
	if result.Outcome >= history.Blocked {
		*s = streak{}
		return
	}
	edits := editsIn(result.Changes)
	// A change that was foreseen is the same change when it is seen again, or made. Scheduled
	// dry runs that each want other lines are the exception: nobody is editing the tree between them.
	if !s.pending || run.Dry && run.Scheduled && !sameAdditions(s.current, edits) {
		if s.runs++; s.runs == 1 {
			s.since = run.At
		}
		s.before = s.current
	}
	s.current, s.pending = edits, result.Outcome == history.Pending
}

func (s *streak) cause(function string) string {
	switch {
	case len(s.current) > 0 && slices.Equal(s.before, s.current):
		return "It makes the same edit each time, so another state or a program puts the file back. Let only one of them manage it."
	case len(s.current) > 0:
		return "It wants other text each time, as with a timestamp or a random value. Take that out of the template."
	case strings.HasPrefix(function, "cmd.") || strings.HasPrefix(function, "module."):
		return "It runs each time. Give it creates, unless, onlyif or onchanges."
	}
	return "It shows no lines. If it watches a state that never settles, cure that one; otherwise look at its changes with jobs.lookup_jid."
}

func restlessIn(records map[string]*record, least int) []Restless {
	byState := map[history.State]Restless{}
	for _, id := range slices.Sorted(maps.Keys(records)) {
		for state, t := range records[id].states {
			s, r := &t.streak, byState[state]
			if s.runs < least {
				continue
			}
			if r.State, r.Minions = state, append(r.Minions, id); s.runs > r.Runs {
				r.Runs, r.Since, r.Lines, r.Cause = s.runs, s.since, recurring(s.before, s.current), s.cause(state.Function)
			}
			byState[state] = r
		}
	}
	return slices.SortedFunc(maps.Values(byState), func(a, b Restless) int {
		return cmp.Or(len(b.Minions)-len(a.Minions), a.Compare(b.State))
	})
}
