package history

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/args"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/state/phrase"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
)

// Highstate is the Scope of a whole highstate.
const Highstate = "highstate"

// A Run is one minion's state run.
type Run struct {
	JID, Minion string
	At          time.Time
	// Scope is alike for runs that were asked for the same states. It is "" for states that came from no tree.
	Scope     string
	Dry       bool
	Scheduled bool
	// Synthetic says that its job's metadata calls it so, or that it has only states of the module test.
	Synthetic bool
	Commit    string // "" unless its files came from gitfs over the link
	// Error is why the tree or the pillar gave no states to run.
	Error   string
	Results []Result
}

// IsRoutine reports whether a run was scheduled or was the whole highstate, so that no slip in a command can have failed it.
func (r Run) IsRoutine() bool { return r.Scheduled || r.Scope == Highstate }

// RunsIn returns the state runs in a return: none for a function such as state.show_sls, and several for a compound job.
func RunsIn(ret store.Return) (runs []Run) {
	load := ret.Load
	functions, compound := load.Get("fun").(*value.List)
	if !compound {
		return appendRun(nil, ret, ret.Function, load.Get("fun_args"), load.Get("return"))
	}
	packed := value.Listed(load.Get("fun_args"))
	for i, function := range functions.Items[:min(len(functions.Items), len(packed))] {
		runs = appendRun(runs, ret, value.Str(function), packed[i], load.Dict("return").Get(value.Str(function)))
	}
	return runs
}

func appendRun(runs []Run, ret store.Return, function string, packed, result value.Value) []Run {
	given := jobs.Unpack(value.Listed(packed), func(word string) *value.Dict { return args.Parse([]string{word}, nil).Keywords })
	scope, runsStates := scopeOf(function, given)
	if !runsStates || value.Truthy(given.Keywords.Get("mock")) {
		return runs
	}
	run := Run{
		JID: ret.JID, Minion: ret.Minion, At: ret.Received, Scope: scope, Commit: commitOf(ret.Load.Dict("brine_commits")),
		Dry:       function == "state.test" || function == "state.plan" || value.Truthy(given.Keywords.Get("test")),
		Scheduled: ret.Load.Has("schedule"),
	}
	states, _ := result.(*value.Dict)
	if forecast := forecastIn(function, states); forecast != nil {
		states, run.Dry = forecast.Dict("states"), true
	}
	if states == nil {
		run.Error = errorIn(result)
	}
	run.Results = resultsIn(states)
	if len(run.Results) == 0 && run.Error == "" && (states == nil || states.Len() > 0) {
		return runs
	}
	run.Dry = run.Dry || slices.ContainsFunc(run.Results, func(r Result) bool { return r.Outcome == Pending })
	onlyTests := len(run.Results) > 0 && !slices.ContainsFunc(run.Results, func(r Result) bool { return !strings.HasPrefix(r.Function, "test.") })
	run.Synthetic = onlyTests || value.Truthy(ret.Load.Dict("metadata").Get("synthetic"))
	return append(runs, run)
}

// forecastIn returns the dry run that state.plan made, or that made state.apply_plan refuse.
func forecastIn(function string, result *value.Dict) *value.Dict {
	if function == "state.plan" && result.Has("seal") {
		return result
	}
	return result.Dict("stale")
}

// errorIn returns the opening of a run's errors, unless they only say that the run never had its turn.
func errorIn(result value.Value) string {
	messages, _ := result.(*value.List)
	var lines []string
	for _, message := range value.Listed(result) {
		line, _, _ := strings.Cut(strings.TrimSpace(value.Str(message)), "\n")
		lines = append(lines, line)
	}
	text := strings.Join(lines[:min(len(lines), 2)], " ")
	if messages == nil || strings.Contains(text, phrase.Busy) || strings.Contains(text, phrase.PlanHolds) {
		return ""
	}
	return Clip(text)
}

func scopeOf(function string, given bind.Args) (scope string, runsStates bool) {
	argument := func(place int, name string) string {
		v := given.Keywords.Get(name)
		if place < len(given.Positional) {
			v = given.Positional[place]
		}
		if !value.Truthy(v) {
			return ""
		}
		return strings.Join(slices.Sorted(slices.Values(target.IDs(v))), ",")
	}
	switch strings.TrimPrefix(function, "state.") {
	case "apply", "test", "sls", "plan", "apply_plan":
		scope = cmp.Or(argument(0, "mods"), Highstate)
	case "highstate":
		scope = Highstate
	case "top":
		scope = "top " + argument(0, "topfn")
	case "sls_id":
		scope = argument(1, "mods") + " id=" + argument(0, "id_")
	case "single", "high", "template", "template_str":
		return "", true
	default:
		return "", false
	}
	for _, name := range []string{"saltenv", "pillarenv", "exclude", "whitelist"} {
		if v := given.Keywords.Get(name); value.Truthy(v) && v != "base" {
			scope += " " + name + "=" + value.Str(v)
		}
	}
	if value.Truthy(given.Keywords.Get("pillar")) {
		scope += " with pillar"
	}
	return scope, true
}

// Clip cuts a text from a minion to the length that a report shows.
func Clip(text string) string {
	const most = 300
	if len(text) <= most {
		return strings.Clone(text) // so that a report does not hold on to all that it was cut from
	}
	return strings.ToValidUTF8(text[:most], "") + "..."
}
