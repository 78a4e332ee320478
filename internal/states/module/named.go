package module

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// planNamed plans a call in the older syntax.
func planNamed(run *state.Run, a runArgs) (state.Plan, error) {
	function, err := run.Job.Functions.Lookup(a.Name)
	if err != nil {
		keys := a.Extra.Names()
		if i := slices.IndexFunc(keys, func(key string) bool { return strings.Contains(key, ".") }); i >= 0 {
			err = diag.At(diag.Unknown, run.Pos, err).WithHint("to call %s, indent all of its arguments below it", keys[i])
		}
		return state.Plan{}, err
	}
	args, unused := namedArgs(function.Signature(), a.Extra)
	args.Pos = run.Pos
	for _, key := range unused {
		run.Job.Log.Warn("module.run passes over an argument that the function does not name; give it under kwargs if that is wrong",
			"function", a.Name, "argument", key, "at", a.Extra.Pos(key))
	}
	return state.Steps(state.Opaque("Would call "+a.Name, nil, func(ctx context.Context) (state.Outcome, error) {
		result, err := callFinite(ctx, run.Job, a.Name, args)
		if err != nil {
			return state.Outcome{}, err
		}
		if failed(result) {
			err = fmt.Errorf("%s reported a failure", a.Name)
		}
		return state.Outcome{Changes: value.DictOf("ret", result), Comment: "Called " + a.Name}, err
	})), nil
}

// namedArgs picks a function's arguments from a state's, and lists the keys that it has no use for.
func namedArgs(signature *bind.Signature, given *value.Dict) (args bind.Args, unused []string) {
	args.Keywords = &value.Dict{}
	var rest []value.Value
	for e := range given.Entries() {
		key := value.Str(e.Key)
		switch key {
		case "m_name", "m_names", "m_fun", "m_state", "m_saltenv":
			key = strings.TrimPrefix(key, "m_")
		}
		more, isDict := e.Value.(*value.Dict)
		switch {
		case signature.Has(key):
			args.Keywords.Put(value.Entry{Key: key, Value: e.Value, Pos: e.Pos})
		case isDict && (key == "kwargs" || signature.Extra != nil && key == signature.Extra.Name):
			args.Keywords.Update(more)
		case signature.Rest != nil && (key == cmp.Or(signature.Rest.Name, "names") || key == "args"):
			rest = value.Listed(e.Value)
		default:
			unused = append(unused, value.Str(e.Key))
		}
	}
	if len(rest) == 0 {
		return args, unused
	}
	for _, p := range signature.Params { // what comes before *args can only go by position
		if p.Keyword {
			continue
		}
		v, ok := args.Keywords.Delete(p.Name)
		if !ok && p.Required {
			return args, unused // the binder names it
		} else if !ok {
			v = p.Default
		}
		args.Positional = append(args.Positional, v)
	}
	args.Positional = append(args.Positional, rest...)
	return args, unused
}
