// Package timezone holds the state that sets the machine's time zone.
package timezone

import (
	"context"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/timezone"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ timezone.Clock }

// New returns the module's states.
func New(host *machine.View) []*state.Function {
	return []*state.Function{state.Declare("system", module{timezone.Clock{Host: host}}.planSystem, fn.Doc{
		Summary: "Set the machine's time zone.", Example: "Europe/Oslo:\n  timezone.system",
	})}
}

type systemArgs struct {
	Name string `arg:"name,required" doc:"The zone."`
	UTC  bool   `arg:"utc" default:"true" doc:"Keep the hardware clock in UTC; False leaves it as it is."`
}

func (m module) planSystem(ctx context.Context, run *state.Run, a systemArgs) (state.Plan, error) {
	plan := state.Settled("The time zone is %s", a.Name)
	if same, err := m.Is(a.Name); err != nil {
		return plan, state.Missing("%v", err)
	} else if !same {
		effects, err := m.SetZone(run.Job, a.Name)
		if err != nil {
			return plan, err
		}
		plan.Steps = append(plan.Steps, state.Step{
			Would: "Would set the time zone to " + a.Name, Did: "Set the time zone to " + a.Name, Effect: effects, Changes: value.DictOf("timezone", a.Name),
		})
	}
	if !a.UTC {
		return plan, nil
	}
	effects, err := m.SetUTC(ctx, true)
	if effects != nil {
		plan.Steps = append(plan.Steps, state.Step{
			Would: "Would keep the hardware clock in UTC", Did: "The hardware clock is now in UTC", Effect: effects, Changes: value.DictOf("utc", true),
		})
	}
	return plan, err
}
