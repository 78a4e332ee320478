// Package kmod holds the states that load and unload kernel modules.
package kmod

import (
	"context"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/kmod"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ kmod.Kernel }

// New returns the module's states.
func New(host *machine.View) []*state.Function {
	m := module{kmod.Kernel{Host: host}}
	return []*state.Function{
		state.Declare("present", m.planPresent, fn.Doc{Summary: "Have kernel modules loaded.", Example: "br_netfilter:\n  kmod.present:\n    - persist: true"}),
		state.Declare("absent", m.planAbsent, fn.Doc{Summary: "Have kernel modules unloaded.", Example: "pcspkr:\n  kmod.absent"}),
	}
}

type presentArgs struct {
	Name    string   `arg:"name,required" doc:"The module."`
	Persist bool     `arg:"persist" doc:"Do so for later boots too."`
	Mods    []string `arg:"mods,keyword" doc:"Several modules, instead of name."`
}

func (a presentArgs) modules() []string {
	if a.Mods != nil {
		return a.Mods
	}
	return []string{a.Name}
}

func (m module) planPresent(_ context.Context, run *state.Run, a presentArgs) (state.Plan, error) {
	effects, touched, err := m.Load(run.Job, a.modules(), a.Persist)
	if effects == nil {
		return state.Settled("Already loaded: %s", strings.Join(a.modules(), ", ")), err
	}
	return m.change("Would load ", "loaded", effects, touched)
}

type absentArgs struct {
	presentArgs
	Comment bool `arg:"comment" default:"true" doc:"Keep their lines in the boot list, as comments."`
}

func (m module) planAbsent(_ context.Context, run *state.Run, a absentArgs) (state.Plan, error) {
	effects, touched, err := m.Unload(run.Job, a.modules(), a.Persist, a.Comment)
	if effects == nil {
		return state.Settled("Not loaded: %s", strings.Join(a.modules(), ", ")), err
	}
	return m.change("Would remove ", "removed", effects, touched)
}

// change is sweeping because a module brings devices and kernel parameters with it.
func (m module) change(would, done string, effects machine.Effects, touched []string) (state.Plan, error) {
	before, err := m.Loaded()
	describe := func(names []string) *value.Dict {
		changes := &value.Dict{}
		for _, name := range names {
			changes.Set(name, done)
		}
		return changes
	}
	list := strings.Join(touched, ", ")
	return state.Steps(
		state.Step{Effect: effects, Would: would + list, Did: "Now " + done + ": " + list, Changes: describe(touched), Sweeping: true},
		state.Step{Report: func(context.Context) (state.Outcome, error) {
			all, err := m.Since(before, touched)
			return state.Outcome{Changes: describe(all)}, err
		}},
	), err
}
