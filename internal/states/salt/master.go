package salt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
)

type orderArgs struct {
	Name   string        `arg:"name,required" doc:"The function."`
	Args   []value.Value `arg:"arg" doc:"Its arguments."`
	Kwargs *value.Dict   `arg:"kwarg" doc:"Its keyword arguments."`
	Others *value.Dict   `arg:",extra" doc:"More of those."`
}

// order runs a function of the master's. Another orchestration is in this one's environment, unless it names its own.
func (s step) order(ctx context.Context, kind jobs.Kind, a orderArgs) (result jobs.Result, succeeded bool) {
	keywords := value.NewDict(0)
	if slices.Contains([]string{"state.orchestrate", "state.orch", "state.sls"}, a.Name) && len(a.Args) < 2 {
		keywords.Set("saltenv", s.Saltenv)
	}
	keywords.Update(a.Kwargs)
	keywords.Update(a.Others)
	result = s.master.Order(ctx, jobs.Order{Kind: kind, Function: a.Name, Args: bind.Args{Positional: a.Args, Keywords: keywords, Pos: s.Pos}})
	fields, _ := result.Value.(*value.Dict)
	return result, result.Retcode == 0 && !fields.Has("Error") && !value.Truthy(fields.Get("exit_code"))
}

func ordering(kind jobs.Kind) func(context.Context, step, orderArgs) (report, error) {
	return func(ctx context.Context, s step, a orderArgs) (report, error) {
		if s.DryRun {
			return pending("Would run the %s function %s", kind, a.Name)
		}
		result, succeeded := s.order(ctx, kind, a)
		comment := fmt.Sprintf("The %s function %s %s.", kind, a.Name, map[bool]string{true: "ran", false: "failed"}[succeeded])
		return report{result: succeeded, comment: comment, changes: value.DictOf("return", result.Value), jid: result.JID}, nil
	}
}

type parallelArgs struct {
	Name    string      `arg:"name,required" doc:"A name for the step."`
	Runners value.Value `arg:"runners,required" doc:"By an id for each, a list with its name and kwarg."`
}

func (a parallelArgs) calls() (ids []string, calls []orderArgs, err error) {
	byID, ok := a.Runners.(*value.Dict)
	if name, single := a.Runners.(string); single {
		byID = value.DictOf(name, nil)
	} else if !ok {
		return nil, nil, fmt.Errorf("runners must be a mapping, not %s", value.Describe(a.Runners))
	}
	for id, items := range byID.All() {
		settings := value.DictOf("name", id)
		for _, item := range value.Listed(items) {
			fields, _ := item.(*value.Dict)
			settings.Update(fields)
		}
		var call orderArgs
		err = errors.Join(err, bind.SignatureOf[orderArgs]().Bind(value.Str(id), bind.Args{Keywords: settings}, &call))
		ids, calls = append(ids, value.Str(id)), append(calls, call)
	}
	return ids, calls, err
}

func inParallel(ctx context.Context, s step, a parallelArgs) (report, error) {
	ids, calls, err := a.calls()
	if err != nil {
		return report{}, err
	}
	if s.DryRun {
		return pending("Would run the runners %s", strings.Join(ids, ", "))
	}
	results, succeeded := make([]jobs.Result, len(ids)), make([]bool, len(ids))
	var group sync.WaitGroup
	for i, call := range calls {
		group.Go(func() { results[i], succeeded[i] = s.order(ctx, jobs.Runner, call) })
	}
	group.Wait()
	r := report{result: true, comment: "All runner functions executed successfully.", changes: changesOfRunners(ids, results)}
	var failed []string
	for i, id := range ids {
		if !succeeded[i] {
			failed = append(failed, id)
			r.result, r.comment = false, "These runners failed: "+strings.Join(failed, ", ")
		}
	}
	return r, nil
}

// changesOfRunners gives the results under "ret" or, if all are orchestrations, only what they changed.
func changesOfRunners(ids []string, results []jobs.Result) *value.Dict {
	whole, changed, orchestrations := value.NewDict(0), value.NewDict(0), true
	for i, id := range ids {
		fields, _ := results[i].Value.(*value.Dict)
		orchestrations = orchestrations && fields.Text("outputter") == "highstate"
		whole.Set(id, results[i].Value)
		if changes := changesIn(fields.Dict("data")); value.Truthy(changes) {
			changed.Set(id, changes)
		}
	}
	if orchestrations {
		return changed
	}
	return value.DictOf("ret", whole)
}

func changesIn(data *value.Dict) value.Value {
	if changes := data.Dict("changes"); changes.Text("out") == "highstate" {
		return changes.Get("ret")
	} else if changes != nil {
		return changes
	}
	found := value.NewDict(0)
	for key, v := range data.All() {
		inner, _ := v.(*value.Dict)
		if changes := changesIn(inner); value.Truthy(changes) {
			found.Set(key, changes)
		}
	}
	return found
}
