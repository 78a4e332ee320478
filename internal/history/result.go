package history

import (
	"cmp"
	"math"
	"strings"

	"github.com/brine-project/brine/internal/state/phrase"
	"github.com/brine-project/brine/internal/value"
)

// A State is the same from run to run. It leaves out the name, which a template may
// change each time, and so the states that one `names` gives count as one.
type State struct{ SLS, ID, Function string }

func (s State) String() string {
	if s.SLS == "" {
		return s.Function + " " + s.ID
	}
	return s.Function + " " + s.ID + " (" + s.SLS + ")"
}

// Compare orders states by SLS, ID and function.
func (s State) Compare(other State) int {
	return cmp.Or(cmp.Compare(s.SLS, other.SLS), cmp.Compare(s.ID, other.ID), cmp.Compare(s.Function, other.Function))
}

// Outcome is how a state ended. Of two, the greater is the worse.
type Outcome uint8

// The outcomes.
const (
	Skipped Outcome = iota // by onchanges or onfail
	Settled
	Changed
	Pending // a dry run found something to do
	Blocked // a requisite failed
	Failed
)

func (o Outcome) String() string {
	return [...]string{"skipped", "settled", "changed", "would change", "blocked", "failed"}[o]
}

// A Result is how a state ended in one run.
type Result struct {
	State
	Name, Comment string
	Outcome       Outcome
	Changes       *value.Dict
	Milliseconds  float64
}

// ResultOf reads one entry of a state run's return, and reports whether it is one.
func ResultOf(tag string, fields *value.Dict) (Result, bool) {
	const between = "_|-"
	module, rest, _ := strings.Cut(tag, between)
	id, _, _ := strings.Cut(rest, between)
	end := strings.LastIndex(rest, between)
	if end < 0 || !fields.Has("result") {
		return Result{}, false
	}
	r := Result{
		State: State{SLS: fields.Text("__sls__"), ID: cmp.Or(fields.Text("__id__"), id), Function: module + "." + rest[end+len(between):]},
		Name:  fields.Text("name"), Comment: fields.Text("comment"), Changes: fields.Dict("changes"),
	}
	switch duration := fields.Get("duration").(type) {
	case float64:
		if duration > 0 && !math.IsInf(duration, 0) { // or one minion could spoil the sums of all
			r.Milliseconds = duration
		}
	case int:
		r.Milliseconds = float64(max(duration, 0))
	}
	switch status := fields.Get("result"); {
	case status == nil:
		r.Outcome = Pending
	case !value.Truthy(status) && strings.HasPrefix(r.Comment, phrase.RequisiteFailed):
		r.Outcome = Blocked
	case !value.Truthy(status):
		r.Outcome = Failed
	case r.Changes.Len() > 0:
		r.Outcome = Changed
	case fields.Get("__state_ran__") != false:
		r.Outcome = Settled
	}
	return r, true
}

// resultsIn returns one result for each State: the worst, with the time of all.
func resultsIn(states *value.Dict) []Result {
	results, places := make([]Result, 0, states.Len()), make(map[State]int, states.Len())
	for tag, item := range states.All() {
		fields, _ := item.(*value.Dict)
		r, ok := ResultOf(value.Str(tag), fields)
		if !ok || r.Function == "no.None" { // Salt's way to say that the top file has nothing for this minion
			continue
		}
		place, seen := places[r.State]
		switch {
		case !seen:
			places[r.State], results = len(results), append(results, r)
		case r.Outcome > results[place].Outcome:
			r.Milliseconds += results[place].Milliseconds
			results[place] = r
		default:
			results[place].Milliseconds += r.Milliseconds
		}
	}
	return results
}
