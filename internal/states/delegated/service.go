package delegated

import (
	"context"
	"fmt"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

func serviceStates() []*state.Function {
	return []*state.Function{
		state.Watchable("running", planActivity(true), watchRunning, fn.Doc{
			Summary: "Start a device's service. When a watched state changes, restart or reload it.", Example: "ntp:\n  service.running",
		}),
		state.Watchable("dead", planActivity(false), planActivity(false), fn.Doc{Summary: "Stop a device's service.", Example: "telnet:\n  service.dead"}),
		state.Declare("enabled", planBoot(true), fn.Doc{Summary: "Have a device's service start at boot.", Example: "ntp:\n  service.enabled"}),
		state.Declare("disabled", planBoot(false), fn.Doc{Summary: "Keep a device's service from starting at boot.", Example: "telnet:\n  service.disabled"}),
	}
}

type bootArgs struct {
	Name string `arg:"name,required" doc:"The service."`
}

type serviceArgs struct {
	bootArgs
	Enable *bool `arg:"enable" doc:"Whether it starts at boot; by default that is left alone."`
	Reload bool  `arg:"reload" doc:"On a watched change, reload instead of restarting."`
}

// A toggle is a fact about a service, by the functions that ask for it and change it.
type toggle struct{ ask, on, off string }

func activity() toggle { return toggle{"status", "start", "stop"} }
func boot() toggle     { return toggle{"enabled", "enable", "disable"} }

func (t toggle) holds(ctx context.Context, job *fn.Job, name string) (bool, error) {
	answer, err := call(ctx, job, "service."+t.ask, name)
	return value.Truthy(answer), err
}

func (t toggle) steps(ctx context.Context, job *fn.Job, name string, wanted bool) ([]state.Step, error) {
	if is, err := t.holds(ctx, job, name); is == wanted || err != nil {
		return nil, err
	}
	verb := t.off
	if wanted {
		verb = t.on
	}
	return t.step(job, verb, name, wanted)
}

// step calls a function, and then checks that the fact is as wanted.
func (t toggle) step(job *fn.Job, verb, name string, wanted bool) ([]state.Step, error) {
	if _, err := job.Functions.Lookup("service." + verb); err != nil {
		return nil, err
	}
	changes := value.DictOf(name, true)
	return []state.Step{state.Opaque("Would "+verb+" "+name, changes, func(ctx context.Context) (state.Outcome, error) {
		if _, err := call(ctx, job, "service."+verb, name); err != nil {
			return state.Outcome{}, err
		}
		switch is, err := t.holds(ctx, job, name); {
		case err != nil:
			return state.Outcome{}, err
		case is != wanted:
			return state.Outcome{}, fmt.Errorf("the device was told to %s %s, and has not", verb, name)
		}
		return state.Outcome{Changes: changes, Comment: "The device was told to " + verb + " " + name}, nil
	})}, nil
}

func planActivity(running bool) state.Planner[serviceArgs] {
	return func(ctx context.Context, run *state.Run, a serviceArgs) (plan state.Plan, err error) {
		plan = state.Settled("The service %s is already %s", a.Name, map[bool]string{true: "running", false: "dead"}[running])
		if a.Enable != nil {
			if plan.Steps, err = boot().steps(ctx, run.Job, a.Name, *a.Enable); err != nil {
				return plan, err
			}
		}
		steps, err := activity().steps(ctx, run.Job, a.Name, running)
		plan.Steps = append(plan.Steps, steps...)
		return plan, err
	}
}

func watchRunning(_ context.Context, run *state.Run, a serviceArgs) (state.Plan, error) {
	verb := "restart"
	if a.Reload {
		verb = "reload"
	}
	steps, err := activity().step(run.Job, verb, a.Name, true)
	return state.Steps(steps...), err
}

func planBoot(enabled bool) state.Planner[bootArgs] {
	return func(ctx context.Context, run *state.Run, a bootArgs) (plan state.Plan, err error) {
		plan = state.Settled("The service %s is already %s", a.Name, map[bool]string{true: "enabled", false: "disabled"}[enabled])
		plan.Steps, err = boot().steps(ctx, run.Job, a.Name, enabled)
		return plan, err
	}
}
