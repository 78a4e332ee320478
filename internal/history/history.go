// Package history reads stored returns as state runs, for the reports on drift and for advice.
package history

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/schedule"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
)

// The number of returns that a report reads unless it is told otherwise, and the most that it can be told.
const (
	DefaultLimit = 20_000
	MaxLimit     = 1_000_000
)

// Store is the part of a master's store that reports read.
type Store interface {
	StateReturns(ctx context.Context, from time.Time, limit int) iter.Seq2[store.Return, error]
	Minions(ctx context.Context) ([]string, error)
	MinionData(ctx context.Context, id string) (store.MinionData, error)
}

// A Window chooses the runs to read.
type Window struct {
	From    time.Time // zero for all that is kept
	Limit   int       // of the fleet's latest returns of state.*; 0 is DefaultLimit
	Minions string    // a glob over ids; "" is all
}

// WindowArgs are the arguments with which a runner is given a Window.
type WindowArgs struct {
	Minions string        `arg:"tgt" default:"*" doc:"A glob over the ids of the minions."`
	From    schedule.Past `arg:"start_time,keyword" doc:"The earliest run to read: a time in UTC, or an age such as 90m."`
	Limit   int           `arg:"limit,keyword" default:"20000" doc:"How many of the fleet's latest returns of state.* to read."`
}

// Window returns the window that the arguments describe.
func (a WindowArgs) Window() Window {
	return Window{From: a.From.Time, Limit: a.Limit, Minions: a.Minions}
}

// Takes reports whether the window has a minion in it.
func (w Window) Takes(id string) bool { return w.Minions == "" || pyre.Fnmatch(w.Minions, id) }

// Extent is what was read.
type Extent struct {
	Runs     int
	From, To time.Time
	// Cut says that the limit was reached, so that earlier runs may have been left out.
	Cut bool
}

// Read gives take each run in a window, the earliest first. It holds one run at a time.
func Read(ctx context.Context, db Store, w Window, take func(Run)) (Extent, error) {
	if w.Limit == 0 {
		w.Limit = DefaultLimit
	}
	if w.Limit < 0 || w.Limit > MaxLimit {
		return Extent{}, fmt.Errorf("limit must be from 1 to %d, and is %d", MaxLimit, w.Limit)
	}
	var extent Extent
	returns := 0
	for ret, err := range db.StateReturns(ctx, w.From, w.Limit) {
		if err != nil {
			return Extent{}, err
		}
		if returns++; !w.Takes(ret.Minion) {
			continue
		}
		for _, run := range RunsIn(ret) {
			if extent.Runs++; extent.Runs == 1 {
				extent.From = run.At
			}
			extent.To = run.At
			take(run)
		}
	}
	extent.Cut = returns == w.Limit
	return extent, nil
}

// Value returns the extent as a report shows it.
func (e Extent) Value() *value.Dict {
	shown := value.DictOf("runs", e.Runs)
	if e.Runs > 0 {
		shown.Update(value.DictOf("from", Stamp(e.From), "to", Stamp(e.To)))
	}
	if e.Cut {
		shown.Set("note", "The limit was reached, so earlier runs may be left out; raise it with limit=N.")
	}
	return shown
}

// Stamp writes a time as reports do.
func Stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// commitOf names the commits in a return's brine_commits: the id alone, if there is only one.
func commitOf(commits *value.Dict) string {
	var ids, labelled []string
	for _, env := range commits.Names() {
		for remote, id := range commits.Dict(env).All() {
			ids, labelled = append(ids, value.Str(id)), append(labelled, fmt.Sprintf("%s %s@%s", env, value.Str(remote), value.Str(id)))
		}
	}
	if len(ids) == 1 {
		return ids[0]
	}
	slices.Sort(labelled)
	return strings.Join(labelled, ", ")
}
