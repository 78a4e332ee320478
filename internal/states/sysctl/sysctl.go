// Package sysctl holds the state that sets a kernel parameter.
package sysctl

import (
	"context"
	"errors"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/sysctl"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ sysctl.Kernel }

// New returns the module's states.
func New(host *machine.View) []*state.Function {
	return []*state.Function{state.Declare("present", module{sysctl.Kernel{Host: host}}.planPresent, fn.Doc{
		Summary: "Set a kernel parameter, now and after a boot.", Example: "vm.swappiness:\n  sysctl.present:\n    - value: 10",
	})}
}

func (m module) planPresent(_ context.Context, _ *state.Run, a sysctl.Setting) (state.Plan, error) {
	effects, err := m.Persist(a)
	if errors.Is(err, sysctl.ErrUnknown) { // a kernel module may bring it
		err = state.Missing("%v", err)
	}
	if effects == nil {
		return state.Settled("%s is %s", a.Name, value.Str(a.Value)), err
	}
	what := a.Name + " to " + value.Str(a.Value)
	return state.Steps(state.Step{Would: "Would set " + what, Did: "Set " + what, Effect: effects, Changes: value.DictOf(a.Name, a.Value)}), nil
}
