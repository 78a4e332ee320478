// Package docker holds the states for Docker's containers, images, networks and volumes.
package docker

import (
	"context"
	"errors"

	"github.com/brine-project/brine/internal/docker"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	module "github.com/brine-project/brine/internal/modules/docker"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// Modules returns the state modules, by Salt's names.
func Modules(host *machine.View, daemon *module.Daemon) fn.Modules[*state.Function] {
	w := wiring{host, daemon}
	return fn.Modules[*state.Function]{"docker_container": w.containers, "docker_image": w.images, "docker_network": w.networks, "docker_volume": w.volumes}
}

type wiring struct {
	host   *machine.View
	daemon *module.Daemon
}

// An engine is what a planner has to work with.
type engine struct {
	module.Session
	host    *machine.View
	saltenv string
}

func planner[A any](w wiring, plan func(engine, context.Context, A) (state.Plan, error)) state.Planner[A] {
	return func(ctx context.Context, run *state.Run, a A) (state.Plan, error) {
		session, err := w.daemon.Session(ctx, run.Job)
		if errors.Is(err, docker.ErrUnreachable) {
			return state.Plan{}, state.Missing("%v", err)
		} else if err != nil {
			return state.Plan{}, err
		}
		return plan(engine{session, w.host, run.Saltenv}, ctx, a)
	}
}

// A thing is one of the daemon's, as a dry run sees it.
type thing struct {
	*value.Dict // its description; nil if it is absent or foreseen
	// foreseen says that an earlier step of the dry run would make or renew it.
	foreseen bool
}

func (t thing) exists() bool { return t.Dict != nil || t.foreseen }

func keyOf(kind docker.Kind, name string) string {
	if kind == docker.Image {
		name = docker.FullName(name)
	}
	return "docker " + string(kind) + " " + name
}

func (e engine) find(ctx context.Context, kind docker.Kind, name string) (thing, error) {
	if exists, assumed := machine.Assumed[bool](e.host, keyOf(kind, name)); assumed {
		return thing{foreseen: exists}, nil
	}
	about, err := e.Find(ctx, kind, name)
	return thing{Dict: about}, err
}

type action func(context.Context) (state.Outcome, error)

// step makes one that reports what it learns by acting. A dry run takes the named things to exist, or not to.
func (e engine) step(would string, preview *value.Dict, act action, exists bool, kind docker.Kind, names ...string) state.Step {
	var assumptions machine.Effects
	for _, name := range names {
		assumptions = append(assumptions, e.host.Change(keyOf(kind, name), exists, func(context.Context) error { return nil }))
	}
	return state.Step{Would: would, Preview: preview.Clone(), Effect: assumptions, Report: act}
}

// done is the outcome of an action, unless err says that it failed.
func done(err error, comment string, changes ...value.Value) (state.Outcome, error) {
	if err != nil {
		return state.Outcome{}, err
	}
	return state.Outcome{Comment: comment, Changes: value.DictOf(changes...)}, nil
}

// oldNew gives None for an empty text.
func oldNew(before, after string) *value.Dict {
	change := value.DictOf("old", nil, "new", nil)
	for key, text := range map[string]string{"old": before, "new": after} {
		if text != "" {
			change.Set(key, text)
		}
	}
	return change
}
