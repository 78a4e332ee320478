package minion

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// This file keeps the jobs of an Environment that is Harmless from changing the host.

var errHarm = errors.New("a minion of a swarm does not change its host")

// touchesOnlyItself reports whether a function that acts writes nothing outside the minion's cachedir.
// Whatever it calls or applies is judged in its turn.
func touchesOnlyItself(name string) bool {
	return strings.HasPrefix(name, "state.show_") || slices.Contains([]string{
		"state.apply", "state.test", "state.highstate", "state.top", "state.sls", "state.sls_id", "state.single", "state.high",
		"saltutil.refresh_pillar", "mine.update", "mine.send", "test.sleep", "test.rand_sleep", "test.fib",
	}, name)
}

func harmlessFunction(f *fn.Function) *fn.Function {
	if f.ReadOnly || touchesOnlyItself(f.Name) {
		return f
	}
	return fn.Foreign(f.Declaration, func(context.Context, *fn.Job, bind.Args) (value.Value, error) {
		return nil, fmt.Errorf("%s is refused: %w", f.Name, errHarm)
	})
}

// harmlessState leaves a state its plan, and so its dry run, if that starts no program. Any step that would act fails.
func harmlessState(f *state.Function) *state.Function {
	if strings.HasPrefix(f.Name, "test.") {
		return f
	}
	if f.Foreign != nil { // it acts for itself, and has no plan to leave it
		refuse := func(context.Context, *state.Run, state.ForeignCall) (value.Value, error) { return nil, errHarm }
		return &state.Function{Declaration: f.Declaration, Foreign: refuse, Reacts: f.Reacts}
	}
	return &state.Function{Declaration: f.Declaration, Plan: disarmed(f.Plan), Watch: disarmed(f.Watch), Reacts: f.Reacts}
}

func disarmed(planner state.BoundPlanner) state.BoundPlanner {
	if planner == nil {
		return nil
	}
	return func(ctx context.Context, run *state.Run, args bind.Args) (state.Plan, error) {
		confined := scope.Of(ctx)
		confined.Childless = errHarm // even a dry run refreshes package lists
		plan, err := planner(scope.With(ctx, confined), run, args)
		for i, step := range plan.Steps {
			if step.Effect != nil || step.Report != nil {
				plan.Steps[i].Effect, plan.Steps[i].Report = refusedEffect{step.Effect}, nil
			}
		}
		return plan, err
	}
}

type refusedEffect struct{ planned state.Effect }

func (refusedEffect) Apply(context.Context) error { return errHarm }

func (r refusedEffect) Assume() {
	if r.planned != nil {
		r.planned.Assume()
	}
}
