package metrics

import (
	"strings"

	"github.com/brine-project/brine/internal/args"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/state/phrase"
	"github.com/brine-project/brine/internal/value"
)

const highstate = "highstate"

// A call is the labels function and state.
type call struct{ function, state string }

// isHighstateIn reports whether ret, the return of c, tells how the highstate stands. A run
// that was mocked does not, nor one that was refused for another run or for a plan that has changed.
func (c call) isHighstateIn(ret *value.Dict, t tally) bool {
	if c.state != highstate || c.function == "state.sls" || c.function == "state.single" || isSet(argumentsIn(ret), "mock") {
		return false
	}
	return t.States > 0 || c.function != "state.apply_plan" && !strings.Contains(value.Str(ret.Get("return")), phrase.Busy)
}

// callOf reads a publication or a return, and also reports whether it asks for a dry run.
func callOf(load *value.Dict) (c call, dry bool) {
	if c.function = load.Text("fun"); c.function == "" {
		c.function = jobs.FunctionNames(load)
	}
	if !strings.HasPrefix(c.function, "state.") {
		return c, false
	}
	given := argumentsIn(load)
	switch c.function {
	case "state.highstate":
		c.state = highstate
	case "state.single":
		c.state = first(given, "fun")
	case "state.sls", "state.apply", "state.test", "state.apply_plan":
		if c.state = first(given, "mods"); c.state == "" && c.function != "state.sls" {
			c.state = highstate
		}
	}
	return c, c.function == "state.test" || isSet(given, "test")
}

// isSet reads a word as the minion did, since salt-call returns its words as they were typed.
func isSet(given bind.Args, name string) bool {
	setting := given.Keywords.Get(name)
	if word, ok := setting.(string); ok {
		setting = args.Value(word)
	}
	return value.Truthy(setting)
}

// argumentsIn takes any map for keywords, as a return does not always mark them.
func argumentsIn(load *value.Dict) bind.Args {
	packed := value.Listed(load.Get("arg"))
	if len(packed) == 0 {
		packed = value.Listed(load.Get("fun_args"))
	}
	given := bind.Args{Keywords: value.NewDict(0)}
	for _, item := range packed {
		text, _ := item.(string)
		if keywords, ok := item.(*value.Dict); ok {
			given.Keywords.Update(keywords)
		} else if name, setting, ok := strings.Cut(text, "="); ok {
			given.Keywords.Set(name, setting)
		} else {
			given.Positional = append(given.Positional, item)
		}
	}
	return given
}

// first returns the first argument, which may come by name. A list is joined by commas.
func first(given bind.Args, name string) string {
	argument := given.Keywords.Get(name)
	if len(given.Positional) > 0 {
		argument = given.Positional[0]
	}
	var names []string
	for _, item := range value.Listed(argument) {
		names = append(names, value.Str(item))
	}
	return strings.Join(names, ",")
}

// A tally sums up the result of a state run. Any other result has no states.
type tally struct {
	States  int     `json:"states"`
	Pending int     `json:"pending"`
	Failed  int     `json:"failed"`
	Seconds float64 `json:"seconds"`
}

func tallyOf(result value.Value) (t tally) {
	states, _ := result.(*value.Dict)
	for _, item := range states.All() {
		state, _ := item.(*value.Dict)
		verdict, ok := state.Lookup("result")
		if !ok {
			return tally{}
		}
		t.States++
		switch verdict {
		case nil:
			t.Pending++
		case false:
			t.Failed++
		}
		switch milliseconds := state.Get("duration").(type) {
		case float64:
			t.Seconds += milliseconds / 1000
		case int:
			t.Seconds += float64(milliseconds) / 1000
		}
	}
	return t
}

func passed(ret *value.Dict, t tally) bool {
	return t.Failed == 0 && ret.Get("success") != false && jobs.Retcode(ret) == 0
}
