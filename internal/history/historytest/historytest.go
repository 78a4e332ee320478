// Package historytest makes up state runs for tests, and keeps them in a real store.
package historytest

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/history"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/store/sqlite"
	"github.com/brine-project/brine/internal/value"
)

// A History is a store of made-up jobs, a minute apart, whose ids count from 1.
type History struct {
	store.Store
	t    testing.TB
	jobs int
}

// New returns an empty one, which is closed when the test ends.
func New(t testing.TB) *History {
	db, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "history.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return &History{Store: db, t: t}
}

// Add stores a job, given each minion's return.
func (h *History) Add(loads map[string]*value.Dict) {
	h.jobs++
	received := time.Date(2026, 1, 1, 0, h.jobs, 0, 0, time.UTC)
	var writers sync.WaitGroup // so that they share a commit
	for id, load := range loads {
		writers.Go(func() {
			ret := store.Return{JID: fmt.Sprint(h.jobs), Minion: id, Function: load.Text("fun"), Received: received, Load: load}
			if _, err := h.AddReturn(h.t.Context(), ret); err != nil {
				h.t.Error(err)
			}
		})
	}
	writers.Wait()
}

// Highstate returns the load of a return of state.apply with some results.
func Highstate(results ...history.Result) *value.Dict {
	states := value.NewDict(len(results))
	for _, r := range results {
		fields := value.DictOf("result", true, "name", r.Name, "comment", r.Comment, "changes", r.Changes.Clone(), "duration", r.Milliseconds, "__sls__", r.SLS)
		switch r.Outcome {
		case history.Skipped:
			fields.Set("__state_ran__", false)
		case history.Changed:
			fields.Dict("changes").Set("made", true)
		case history.Pending:
			fields.Set("result", nil)
		case history.Blocked:
			fields.Update(value.DictOf("result", false, "comment", "One or more requisite failed: other"))
		case history.Failed:
			fields.Set("result", false)
		}
		module, function, _ := strings.Cut(r.Function, ".")
		states.Set(strings.Join([]string{module, r.ID, r.Name, function}, "_|-"), fields)
	}
	return value.DictOf("fun", "state.apply", "fun_args", value.NewList(), "return", states)
}
