package compliance

import (
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/state/phrase"
	"github.com/brine-project/brine/internal/value"
)

// stateMark stands between a check's name and a number in the IDs of its states.
const stateMark = "#"

func (c Check) stateID(i int) string { return c.Name + stateMark + strconv.Itoa(i+1) }

// highData returns the states of checks as state.high takes them. Each of a check's states requires the one before.
func highData(checks []Check) *value.Dict {
	high := value.NewDict(len(checks))
	for _, c := range checks {
		for i, state := range c.States {
			call, _ := value.Sole(state)
			arguments := call.Value.(*value.Dict).Clone()
			arguments.Set("order", high.Len()+1)
			if i > 0 {
				required := value.NewList(value.DictOf("id", c.stateID(i-1)))
				required.Append(value.Listed(arguments.Get("require"))...)
				arguments.Set("require", required)
			}
			module, function, _ := strings.Cut(value.Str(call.Key), ".")
			listed := value.NewList(function)
			for name, setting := range arguments.All() {
				listed.Append(value.DictOf(name, setting))
			}
			high.Set(c.stateID(i), value.DictOf(module, listed, "__sls__", "compliance")) // without which Salt's minion crashes on a failed requisite
		}
	}
	return high
}

// stateResults are a minion's, by ID.
type stateResults map[string]*value.Dict

// resultsOf reads what state.high has returned. Anything but results is the reason why there are none.
func resultsOf(returned value.Value) (results stateResults, reason string) {
	byTag, ok := returned.(*value.Dict)
	if !ok {
		var lines []string
		for _, line := range value.Listed(returned) {
			lines = append(lines, value.Str(line))
		}
		return nil, "no state was run: " + strings.Join(lines, "\n")
	}
	results = stateResults{}
	for _, tag := range byTag.Names() {
		_, rest, _ := strings.Cut(tag, "_|-")
		id, _, _ := strings.Cut(rest, "_|-")
		results[id] = byTag.Dict(tag)
	}
	return results, ""
}

// judge reads the dry run of a check. detail is what its first state that is not settled has to say.
func (r stateResults) judge(c Check) (status Status, detail string) {
	status = NotApplicable
	for i := range c.States {
		result := r[c.stateID(i)]
		switch {
		case result == nil:
			return Failed, "the minion gave no result for it: is its option state_data terse?"
		case slipIn(result) != "": // it would pass without looking at what the argument asks for
			return Failed, "correct the profile: " + slipIn(result)
		case result.Get("result") != true || value.Truthy(result.Get("changes")):
			return Failed, commentOf(result)
		case !strings.Contains(commentOf(result), phrase.OnlyifFalse):
			status = Passed
		}
	}
	return status, ""
}

// slipIn returns a state's warning of a misspelt argument, or "".
func slipIn(result *value.Dict) string {
	for _, warning := range value.Listed(result.Get("warnings")) {
		if text := value.Str(warning); strings.Contains(text, phrase.NoArgument) {
			return text
		}
	}
	return ""
}

// failure returns why the states of a check could not be applied, or "".
func (r stateResults) failure(c Check) string {
	for i := range c.States {
		if result := r[c.stateID(i)]; result.Get("result") == false {
			return commentOf(result)
		}
	}
	return ""
}

// commentOf adds what a command has written to stderr, without which its comment says little.
func commentOf(result *value.Dict) string {
	var lines []string
	for _, line := range value.Listed(result.Get("comment")) {
		lines = append(lines, value.Str(line))
	}
	return strings.TrimSpace(strings.Join(append(lines, result.Dict("changes").Text("stderr")), "\n"))
}
