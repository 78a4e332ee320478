package docker

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/docker"
	module "github.com/brine-project/brine/internal/modules/docker"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type madeArgs struct {
	Name  string `arg:"name,required" doc:"The container."`
	Image string `arg:"image,required" doc:"Its image, which is pulled if the host lacks it."`
}

type runningArgs struct {
	madeArgs
	Force       bool   `arg:"force" doc:"Replace it even if nothing differs."`
	WatchAction string `arg:"watch_action" default:"force" doc:"What a watch does: force to replace it, or a signal to send it."`
	Start       bool   `arg:"start" default:"true" doc:"When false, a container that exists is not started, and a new one may end."`
	StopSeconds *int   `arg:"shutdown_timeout" doc:"Seconds that the old container has to stop. By default its stop_timeout, or 10."`
	module.Settings
}

// A container is one that is declared, with what the daemon has of it.
type container struct {
	engine
	runningArgs
	spec       *docker.Spec
	old, image thing
}

// prepare reads a declaration, and plans the pull of its image.
func (e engine) prepare(ctx context.Context, a madeArgs, settings module.Settings) (spec *docker.Spec, image thing, pull []state.Step, err error) {
	if spec, err = settings.Spec(a.Image); err != nil {
		return nil, image, nil, err
	}
	for _, name := range spec.Networks.Names() {
		if network, err := e.find(ctx, docker.Network, name); err != nil {
			return nil, image, nil, err
		} else if !network.exists() {
			return nil, image, nil, state.Missing("the network '%s' is not present: declare it with docker_network.present, and require that", name)
		}
	}
	if image, err = e.find(ctx, docker.Image, a.Image); !image.exists() {
		pull = append(pull, e.step(fmt.Sprintf("Image '%s' would be pulled", a.Image), nil, func(ctx context.Context) (state.Outcome, error) {
			pulled, err := e.Pull(ctx, a.Image, spec.Platform)
			return done(err, fmt.Sprintf("Pulled image '%s'", a.Image), "image", pulled.Result)
		}, true, docker.Image, a.Image))
	}
	return spec, image, pull, err
}

func (e engine) planRunning(ctx context.Context, a runningArgs) (state.Plan, error) {
	e.Client = e.Within(a.Timeout)
	spec, image, steps, err := e.prepare(ctx, a.madeArgs, a.Settings)
	if err != nil {
		return state.Plan{}, err
	}
	old, err := e.find(ctx, docker.Container, a.Name)
	if err != nil {
		return state.Plan{}, err
	}
	c := container{e, a, spec, old, image}
	switch {
	case !old.exists():
		steps = append(steps, c.creation())
	case old.foreseen && a.Force:
		steps = append(steps, c.replacement(value.DictOf("forced_update", true)))
	case !old.foreseen && image.Dict == nil:
		steps = append(steps, c.amendmentsAfterPull())
	case !old.foreseen:
		steps = append(steps, c.amendments()...)
	}
	return state.Plan{Comment: fmt.Sprintf("Container '%s' is already configured as specified", a.Name), Steps: steps}, nil
}

func (e engine) planWatched(ctx context.Context, a runningArgs) (state.Plan, error) {
	if a.Force = a.WatchAction == "force"; a.Force {
		return e.planRunning(ctx, a)
	}
	return state.Steps(e.step(fmt.Sprintf("Signal %s would be sent to container", a.WatchAction), nil, func(ctx context.Context) (state.Outcome, error) {
		err := e.Act(ctx, a.Name, "kill", docker.Query("signal", a.WatchAction))
		return done(err, fmt.Sprintf("Sent signal %s to container", a.WatchAction), "signal", a.WatchAction)
	}, true, docker.Container)), nil
}

func (c container) creation() state.Step {
	preview := value.DictOf("image", oldNew("", c.image.Text("Id")))
	return c.step(fmt.Sprintf("Container '%s' would be created", c.Name), preview, func(ctx context.Context) (state.Outcome, error) {
		made, err := c.Create(ctx, c.Name, c.spec, true)
		outcome, err := done(err, fmt.Sprintf("Created container '%s'", c.Name), "container_id", value.DictOf("added", made.Get("Id")))
		if err != nil {
			return outcome, err
		}
		for _, warning := range value.Listed(made.Get("Warnings")) {
			outcome.Comment += "\n" + value.Str(warning)
		}
		if networks := c.spec.NetworkDifferences(nil); networks.Len() > 0 {
			outcome.Changes.Set("container", value.DictOf("Networks", networks))
		}
		return outcome, c.start(ctx, made.Text("Id"), "start", outcome.Changes)
	}, true, docker.Container, c.Name)
}

// start notes the container's new state in changes.
func (c container) start(ctx context.Context, id, action string, changes *value.Dict) error {
	if err := c.Act(ctx, id, action, nil); err != nil {
		return fmt.Errorf("cannot start the container '%s': %w", c.Name, err)
	}
	now, err := c.Find(ctx, docker.Container, id)
	if before, after := docker.StateOf(c.old.Dict), docker.StateOf(now); before != after {
		changes.Set("state", oldNew(before, after))
	}
	if err != nil || !c.Start || action == "unpause" { // only a start resets the count of restarts, by which a crash is told
		return err
	}
	return c.CheckRunning(ctx, id)
}

// amendments are the steps for a container that exists.
func (c container) amendments() (steps []state.Step) {
	reasons, settings := value.NewDict(0), value.NewDict(0)
	if c.Force {
		reasons.Set("forced_update", true)
	}
	if c.image.Text("Id") != c.old.Text("Image") {
		reasons.Set("image", oldNew(c.old.Text("Image"), c.image.Text("Id")))
	} else {
		settings = c.spec.Differences(c.old.Dict, c.image.Dict)
	}
	replaced, networks := reasons.Len()+settings.Len() > 0, c.spec.NetworkDifferences(c.old.Dict)
	if networks.Len() > 0 {
		settings.Set("Networks", networks)
	}
	if settings.Len() > 0 {
		reasons.Set("container", settings)
	}
	if replaced {
		return []state.Step{c.replacement(reasons)}
	}
	if networks.Len() > 0 {
		steps = append(steps, c.step("Network configuration would be updated", reasons, func(ctx context.Context) (state.Outcome, error) {
			return done(c.Rewire(ctx, c.old.Dict, c.spec), "Network configuration was updated", "container", settings)
		}, true, docker.Container))
	}
	if c.Start && (docker.StateOf(c.old.Dict) != docker.Running || c.old.Dict.Dict("State").Get("Restarting") == true) {
		steps = append(steps, c.starting())
	}
	return steps
}

// amendmentsAfterPull foresees a replacement, but looks again: a new name may be that of the image which the container has.
func (c container) amendmentsAfterPull() state.Step {
	step := c.amendments()[0]
	step.Report = func(ctx context.Context) (all state.Outcome, err error) {
		if c.image.Dict, err = c.Inspect(ctx, docker.Image, c.Image); err != nil {
			return all, err
		}
		all.Changes = value.NewDict(0)
		for _, amendment := range c.amendments() {
			outcome, err := amendment.Report(ctx)
			if all.Changes.Update(outcome.Changes); err != nil {
				return all, err
			}
			all.Comment += outcome.Comment + "\n"
		}
		all.Comment = cmp.Or(strings.TrimSpace(all.Comment), fmt.Sprintf("Container '%s' has that image already", c.Name))
		return all, nil
	}
	return step
}

func (c container) starting() state.Step {
	before, action := docker.StateOf(c.old.Dict), "start"
	if before == docker.Paused {
		action = "unpause"
	}
	return c.step("Container would be started", value.DictOf("state", oldNew(before, docker.Running)), func(ctx context.Context) (state.Outcome, error) {
		changes := value.NewDict(0)
		if err := c.start(ctx, c.old.Text("Id"), action, changes); err != nil {
			return state.Outcome{Changes: changes}, err
		}
		return state.Outcome{Comment: fmt.Sprintf("State changed from '%s' to 'running'", before), Changes: changes}, nil
	}, true, docker.Container)
}

func (c container) replacement(reasons *value.Dict) state.Step {
	return c.step(fmt.Sprintf("Container '%s' would be replaced", c.Name), reasons, func(ctx context.Context) (state.Outcome, error) {
		id, err := c.Replace(ctx, docker.Replacement{Old: c.old.Dict, Spec: c.spec, Start: c.Start, StopSeconds: c.StopSeconds})
		if id == "" {
			return state.Outcome{}, fmt.Errorf("cannot replace the container '%s': %w", c.Name, err)
		}
		changes := reasons.Clone()
		changes.Set("container_id", value.DictOf("removed", value.NewList(c.old.Get("Id")), "added", id))
		if now, _ := c.Find(ctx, docker.Container, id); now != nil { // it only adds to the report
			if before, after := docker.StateOf(c.old.Dict), docker.StateOf(now); before != after {
				changes.Set("state", oldNew(before, after))
			}
		}
		return state.Outcome{Comment: fmt.Sprintf("Replaced container '%s'", c.Name), Changes: changes}, err
	}, true, docker.Container, c.Name)
}
