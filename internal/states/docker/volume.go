package docker

import (
	"context"
	"fmt"

	"github.com/brine-project/brine/internal/docker"
	"github.com/brine-project/brine/internal/fn"
	module "github.com/brine-project/brine/internal/modules/docker"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

func (w wiring) volumes() []*state.Function {
	return []*state.Function{
		state.Declare("present", planner(w, engine.planVolume), fn.Doc{Summary: "Have a volume.", Example: "data:\n  docker_volume.present"}),
		state.Declare("absent", planner(w, engine.planNoVolume), fn.Doc{Summary: "Have no such volume, nor what it holds.", Example: "data:\n  docker_volume.absent"}),
	}
}

type volumeArgs struct {
	module.VolumeArgs
	Force bool `arg:"force" doc:"Replace a volume of another driver, and lose what it holds."`
}

func (e engine) planVolume(ctx context.Context, a volumeArgs) (state.Plan, error) {
	old, err := e.find(ctx, docker.Volume, a.Name)
	creation := e.step(fmt.Sprintf("The volume '%s' would be created", a.Name), value.DictOf("created", a.Name), func(ctx context.Context) (state.Outcome, error) {
		made, err := e.CreateVolume(ctx, a.Name, a.Driver, a.Options)
		return done(err, fmt.Sprintf("The volume '%s' was created", a.Name), "created", made)
	}, true, docker.Volume, a.Name)
	switch driver := old.Text("Driver"); {
	case !old.exists():
		return state.Steps(creation), err
	case old.foreseen || a.Driver == "" || a.Driver == driver:
		return state.Settled("Volume '%s' already exists.", a.Name), nil
	case !a.Force:
		return state.Plan{}, fmt.Errorf("the volume '%s' has the driver %s, not %s: set force to True to replace it, and lose what it holds", a.Name, driver, a.Driver)
	}
	return state.Steps(e.volumeRemoval(a.Name), creation), nil
}

func (e engine) volumeRemoval(name string) state.Step {
	return e.step(fmt.Sprintf("The volume '%s' would be removed", name), value.DictOf("removed", true), func(ctx context.Context) (state.Outcome, error) {
		_, err := e.Delete(ctx, docker.Volume, name, nil)
		return done(err, fmt.Sprintf("The volume '%s' was removed", name), "removed", true)
	}, false, docker.Volume, name)
}

type noVolumeArgs struct {
	Name   string `arg:"name,required" doc:"The volume."`
	Driver string `arg:"driver" doc:"Needs no effect: a name belongs to one volume, whatever its driver."`
}

func (e engine) planNoVolume(ctx context.Context, a noVolumeArgs) (state.Plan, error) {
	if found, err := e.find(ctx, docker.Volume, a.Name); !found.exists() {
		return state.Settled("Volume '%s' already absent", a.Name), err
	}
	return state.Steps(e.volumeRemoval(a.Name)), nil
}
