// Package advice learns from stored state runs: what is slow, what is flaky, what a state would
// do better than a command, what failing minions have in common, and how likely a state is to fail.
//
// It reads real runs only, as a dry run neither takes a state's time nor meets its failures.
package advice

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/brine-project/brine/internal/history"
)

// DefaultTop is how many entries each list of a report has at most.
const DefaultTop = 10

// leastRelapses keeps one outage, and one fix that did not hold, from making a state flaky.
const leastRelapses = 2

// Options say what a report covers.
type Options struct {
	history.Window
	Top int // 0 is DefaultTop
}

// A Report has the weightiest entry of each list first.
type Report struct {
	Extent   history.Extent
	Slow     []Slow
	Commands []Command
	Flaky    []Flaky
	Splits   []Split
	Model    *Model
}

// Slow is the time that a state took, over all minions and runs.
type Slow struct {
	history.State
	Runs    int
	Seconds float64
	Share   float64 // of the time of all states
}

// A Flaky state has failed, passed and failed again on one minion, with no new commit in between.
type Flaky struct {
	history.State
	Runs, Failures, Relapses int
	Minions                  []string // that had a relapse
	Comment                  string   // of the latest failure
}

// Read makes a report from the runs in a store.
func Read(ctx context.Context, db history.Store, o Options) (*Report, error) {
	if o.Top = cmp.Or(o.Top, DefaultTop); o.Top < 0 {
		return nil, fmt.Errorf("top must be 1 or more, and is %d", o.Top)
	}
	states, past := tallies{}, newExperience()
	extent, err := history.Read(ctx, db, o.Window, func(run history.Run) {
		if !run.Dry {
			states.add(run)
			past.add(run)
		}
	})
	if err != nil {
		return nil, err
	}
	splits, err := states.splits(ctx, db, o.Top)
	if err != nil {
		return nil, err
	}
	return &Report{
		Extent: extent, Slow: first(o.Top, states.slow()), Commands: first(o.Top, states.commands()),
		Flaky: first(o.Top, states.flaky()), Splits: splits, Model: past.fit(),
	}, nil
}

func first[T any](n int, list []T) []T { return list[:min(n, len(list))] }

type tallies map[history.State]*tally

// A tally is what is known of one state.
type tally struct {
	runs, failures int
	milliseconds   float64
	command        string // the latest, for a state of the module cmd
	complaint      string // the latest failure's comment
	minions        map[string]standing
}

// A standing is how a state has fared on one minion.
type standing struct {
	commit    string
	failing   bool // in the latest run
	recovered bool // from a failure on this commit
	relapses  int
}

func (ts tallies) add(run history.Run) {
	for _, result := range run.Results {
		if result.Outcome == history.Skipped || result.Outcome == history.Blocked {
			continue
		}
		t := ts[result.State]
		if t == nil {
			t = &tally{minions: map[string]standing{}}
			ts[result.State] = t
		}
		t.runs++
		t.milliseconds += result.Milliseconds
		failed := result.Outcome == history.Failed
		if failed {
			t.failures++
			t.complaint = history.Clip(result.Comment)
		}
		if result.Function == "cmd.run" || result.Function == "cmd.wait" {
			t.command = history.Clip(result.Name)
		}
		t.minions[run.Minion] = t.minions[run.Minion].after(run.Commit, failed)
	}
}

func (s standing) after(commit string, failed bool) standing {
	switch {
	case commit != s.commit:
		s.recovered = false
	case failed && s.recovered:
		s.relapses++
		s.recovered = false
	case !failed && s.failing:
		s.recovered = true
	}
	s.commit, s.failing = commit, failed
	return s
}

func (ts tallies) slow() (found []Slow) {
	total := 0.0
	for _, t := range ts {
		total += t.milliseconds
	}
	for state, t := range ts {
		if t.milliseconds > 0 {
			found = append(found, Slow{State: state, Runs: t.runs, Seconds: t.milliseconds / 1000, Share: t.milliseconds / total})
		}
	}
	slices.SortFunc(found, func(a, b Slow) int { return cmp.Or(cmp.Compare(b.Seconds, a.Seconds), a.Compare(b.State)) })
	return found
}

func (ts tallies) flaky() (found []Flaky) {
	for state, t := range ts {
		if t.failures <= leastRelapses {
			continue
		}
		f := Flaky{State: state, Runs: t.runs, Failures: t.failures, Comment: t.complaint}
		for _, id := range slices.Sorted(maps.Keys(t.minions)) {
			if n := t.minions[id].relapses; n > 0 {
				f.Relapses, f.Minions = f.Relapses+n, append(f.Minions, id)
			}
		}
		if f.Relapses >= leastRelapses {
			found = append(found, f)
		}
	}
	slices.SortFunc(found, func(a, b Flaky) int { return cmp.Or(b.Relapses-a.Relapses, a.Compare(b.State)) })
	return found
}
