package fleet

import (
	"slices"

	"github.com/brine-project/brine/internal/history"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
)

// An Outcome is how a job stands for one minion.
type Outcome string

// The outcomes.
const (
	Pending   Outcome = "pending"
	Succeeded Outcome = "succeeded"
	// Changed is for a state run without failures that changed something or, as a dry run, would.
	Changed      Outcome = "changed"
	Failed       Outcome = "failed"
	NotConnected Outcome = "not_connected"
	// Lost is for a minion that went away, or stayed silent.
	Lost Outcome = "lost"
	// unmatched is for one that was expected, and found that the target did not mean it. It is never shown.
	unmatched Outcome = "unmatched"
)

// counted returns the outcomes in the order of a Tally, whose columns have their names.
func counted() []Outcome { return []Outcome{Pending, Succeeded, Changed, Failed, NotConnected, Lost} }

// Values returns those that a result can have.
func (Outcome) Values() []string { return texts(counted()) }

func texts[T ~string](items []T) (all []string) {
	for _, item := range items {
		all = append(all, string(item))
	}
	return all
}

func (o Outcome) isReturn() bool { return o == Succeeded || o == Changed || o == Failed }

func outcomeOf(standing jobs.Outcome) Outcome {
	switch standing {
	case jobs.StillRunning:
		return Pending
	case jobs.NotConnected:
		return NotConnected
	case jobs.DidNotMatch:
		return unmatched
	}
	return Lost
}

// A Tally counts a job's minions by outcome.
type Tally struct {
	Pending      int `json:"pending"`
	Succeeded    int `json:"succeeded"`
	Changed      int `json:"changed"`
	Failed       int `json:"failed"`
	NotConnected int `json:"not_connected"`
	Lost         int `json:"lost"`
}

const addingTallies = ` ON CONFLICT (jid, scope) DO UPDATE SET pending = console_tallies.pending + excluded.pending,
	succeeded = console_tallies.succeeded + excluded.succeeded, changed = console_tallies.changed + excluded.changed,
	failed = console_tallies.failed + excluded.failed, not_connected = console_tallies.not_connected + excluded.not_connected,
	lost = console_tallies.lost + excluded.lost`

// of returns the count of an outcome or, for "", of all.
func (t Tally) of(outcome Outcome) (sum int) {
	for i, n := range []int{t.Pending, t.Succeeded, t.Changed, t.Failed, t.NotConnected, t.Lost} {
		if outcome == "" || i == slices.Index(counted(), outcome) {
			sum += n
		}
	}
	return sum
}

// StateCounts sum up a state run.
type StateCounts struct {
	Passed  int `json:"states_passed"`
	Changed int `json:"states_changed"`
	Failed  int `json:"states_failed"`
}

// judge returns the outcome of a return.
func judge(body value.Value, failed bool) (Outcome, StateCounts) {
	var counts StateCounts
	states, _ := body.(*value.Dict)
	for tag, entry := range states.All() {
		fields, _ := entry.(*value.Dict)
		switch result, isState := history.ResultOf(value.Str(tag), fields); {
		case !isState:
		case result.Outcome == history.Failed, result.Outcome == history.Blocked:
			counts.Failed++
		case result.Outcome == history.Changed, result.Outcome == history.Pending:
			counts.Changed++
		default:
			counts.Passed++
		}
	}
	switch {
	case failed || counts.Failed > 0:
		return Failed, counts
	case counts.Changed > 0:
		return Changed, counts
	}
	return Succeeded, counts
}
