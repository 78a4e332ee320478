// Package libraries holds the states for the installers of programming
// languages: pip, virtualenv, npm and gem.
package libraries

import (
	"context"
	"errors"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/libraries"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// States makes each module's states.
type States struct{ Host libraries.Host }

// declare declares a state for which an installer or a user that is absent may yet come.
func declare[A any](name string, plan state.Planner[A], doc fn.Doc) *state.Function {
	return state.Declare(name, func(ctx context.Context, run *state.Run, a A) (state.Plan, error) {
		p, err := plan(ctx, run, a)
		if absent, ok := errors.AsType[libraries.AbsentError](err); ok {
			err = state.Missing("%v", absent)
		}
		return p, err
	}, doc)
}

// place is where one installer puts packages. It remembers what a dry run has done there.
type place struct {
	view *machine.View
	key  string
}

func (s States) place(parts ...string) place { return place{s.Host.View, strings.Join(parts, " ")} }

// has reports whether a package is there as spec asks, going by the dry run or else by ask. A spec of "" takes any version.
func (p place) has(name, spec string, ask func() (bool, error)) (bool, error) {
	if assumed, ok := machine.Assumed[*string](p.view, p.key+" "+name); ok {
		return assumed != nil && (spec == "" || spec == *assumed), nil
	}
	return ask()
}

// change is an effect that installs each name as its spec says, or for nil removes it.
func (p place) change(specs map[string]*string, apply func(context.Context) error) machine.Effects {
	effects := machine.Effects{p.view.Change(p.key, true, apply)}
	for name, spec := range specs {
		effects = append(effects, p.view.Change(p.key+" "+name, spec, func(context.Context) error { return nil }))
	}
	return effects
}

// planRemoval plans to remove one package, which is known as key and shown as name.
func (p place) planRemoval(name, key string, ask func() (bool, error), apply func(context.Context) error) (state.Plan, error) {
	if has, err := p.has(key, "", ask); err != nil || !has {
		return state.Settled("%s is not installed", name), err
	}
	return state.Steps(state.Step{
		Would: "Would remove " + name, Did: "Removed " + name, Changes: value.DictOf(name, "Removed"), Sweeping: true,
		Effect: p.change(map[string]*string{key: nil}, apply),
	}), nil
}
