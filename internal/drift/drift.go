// Package drift finds, in stored state runs, the minions that are out of line and the states that never settle.
package drift

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/brine-project/brine/internal/history"
)

// DefaultStreak is in how many runs in a row a state must change to count as never settling.
const DefaultStreak = 3

// Options say what a report covers.
type Options struct {
	history.Window
	Streak int // 0 is DefaultStreak
}

// A Report is how the fleet stood at the end of a window.
type Report struct {
	Extent    history.Extent
	OutOfLine []Minion // by id
	InLine    []string
	// Unheard are the minions that the master knows, and that have no run in the window.
	Unheard  []string
	Restless []Restless // those on most minions first
}

// A Sighting is the run in which something was seen.
type Sighting struct {
	At          time.Time
	JID, Commit string
}

// A Minion is one that is out of line.
type Minion struct {
	ID         string
	Deviations []Deviation // the oldest first
	Latest     Sighting    // its latest run
}

// A Deviation is a state that would change or has failed, or a tree that gives no states to run.
type Deviation struct {
	history.State // zero if it is the tree's
	Outcome       history.Outcome
	Comment       string
	// Since is the first of the unbroken row of runs that show it.
	Since Sighting
}

// Read makes a report from the runs in a store.
func Read(ctx context.Context, db history.Store, o Options) (*Report, error) {
	if o.Streak = cmp.Or(o.Streak, DefaultStreak); o.Streak < 2 {
		return nil, fmt.Errorf("streak must be 2 or more, and is %d", o.Streak)
	}
	records := map[string]*record{}
	extent, err := history.Read(ctx, db, o.Window, func(run history.Run) {
		if run.Scope == "" || run.Error != "" && !run.IsRoutine() { // a one-off, or a slip in a command
			return
		}
		if records[run.Minion] == nil {
			records[run.Minion] = newRecord()
		}
		records[run.Minion].add(run)
	})
	if err != nil {
		return nil, err
	}
	known, err := db.Minions(ctx)
	if err != nil {
		return nil, err
	}
	report := &Report{Extent: extent, Restless: restlessIn(records, o.Streak)}
	report.Unheard = slices.DeleteFunc(known, func(id string) bool { return records[id] != nil || !o.Takes(id) })
	for _, id := range slices.Sorted(maps.Keys(records)) {
		if found := records[id].deviations(); len(found) > 0 {
			report.OutOfLine = append(report.OutOfLine, Minion{ID: id, Deviations: found, Latest: records[id].latest})
		} else {
			report.InLine = append(report.InLine, id)
		}
	}
	return report, nil
}
