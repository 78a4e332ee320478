// Package module holds the states that call execution functions.
package module

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// New returns the module's states.
func New() []*state.Function {
	waits := func(name string) *state.Function {
		return state.Watchable(name, planWait, planRun, fn.Doc{
			Summary: "Do as module.run does, but only when a watched state has changed.",
			Example: "reload-units:\n  module." + name + ":\n    - service.systemctl_reload: []\n    - watch:\n      - file: app-unit",
		})
	}
	return []*state.Function{
		state.Watchable("run", planRun, planRun, fn.Doc{
			Summary: "Call execution functions, each given as a key with a list of its arguments. In the older syntax, name is the function and the other keys are its arguments.",
			Example: "announce:\n  module.run:\n    - test.echo:\n      - text: hello",
		}),
		waits("wait"), waits("watch"),
	}
}

type runArgs struct {
	Name     string      `arg:"name,required" doc:"In the older syntax, the function. Its own name, names, fun, state and saltenv are then written m_name and so on."`
	Returner string      `arg:"returner,keyword,unsupported"`
	Extra    *value.Dict `arg:",extra" doc:"The functions to call or, in the older syntax, the function's arguments."`
}

func planWait(context.Context, *state.Run, runArgs) (state.Plan, error) {
	return state.Settled("Nothing that it watches has changed"), nil
}

func planRun(_ context.Context, run *state.Run, a runArgs) (state.Plan, error) {
	keys := a.Extra.Names()
	if len(keys) == 0 || slices.ContainsFunc(keys, func(key string) bool { return !strings.Contains(key, ".") }) {
		return planNamed(run, a)
	}
	for e := range a.Extra.Entries() {
		if _, err := run.Job.Functions.Lookup(functionOf(e)); err != nil {
			return state.Plan{}, diag.At(diag.Unknown, e.Pos.Or(run.Pos), err)
		}
	}
	return state.Steps(state.Opaque("Would call "+strings.Join(keys, ", "), nil, func(ctx context.Context) (state.Outcome, error) {
		return callEach(ctx, run.Job, a.Extra)
	})), nil
}

// functionOf drops the suffix that lets one state call a function twice, as in "test.echo:2".
func functionOf(call value.Entry) string {
	name, _, _ := strings.Cut(value.Str(call.Key), ":")
	return name
}

// callEach goes on after a failure. Only the calls that worked are among the changes.
func callEach(ctx context.Context, job *fn.Job, calls *value.Dict) (state.Outcome, error) {
	returns := &value.Dict{}
	var failures []error
	for e := range calls.Entries() {
		args := bind.Args{Keywords: &value.Dict{}, Pos: e.Pos}
		for _, item := range value.Listed(e.Value) {
			if keywords, ok := item.(*value.Dict); ok {
				args.Keywords.Update(keywords)
			} else {
				args.Positional = append(args.Positional, item)
			}
		}
		result, err := callFinite(ctx, job, functionOf(e), args)
		if err == nil && failed(result) {
			err = fmt.Errorf("%s returned %s", functionOf(e), value.Repr(result))
		}
		if err != nil {
			failures = append(failures, diag.At(diag.Execution, e.Pos, err))
		} else {
			returns.Set(e.Key, result)
		}
	}
	outcome := state.Outcome{Changes: returns}
	if returns.Len() > 0 {
		outcome.Comment = "Called " + strings.Join(returns.Names(), ", ")
	}
	return outcome, errors.Join(failures...)
}

// callFinite refuses a result that could not be searched or reported.
func callFinite(ctx context.Context, job *fn.Job, function string, args bind.Args) (value.Value, error) {
	result, err := job.Call(ctx, function, args)
	if err != nil {
		return nil, err
	}
	return result, value.CheckFinite(result)
}

// failed reports whether a result is False, or holds at any depth a false result or a retcode other than 0.
func failed(result value.Value) bool {
	if ok, isBool := result.(bool); isBool {
		return !ok
	}
	fields, _ := result.(*value.Dict)
	for key, v := range fields.All() {
		_, nested := v.(*value.Dict)
		if (nested || value.Equal(key, "result")) && failed(v) || value.Equal(key, "retcode") && !value.Equal(v, 0) {
			return true
		}
	}
	return false
}
