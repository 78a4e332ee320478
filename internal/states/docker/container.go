package docker

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/docker"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	module "github.com/brine-project/brine/internal/modules/docker"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

func (w wiring) containers() []*state.Function {
	doc := fn.StateDocs("docker_container")
	return []*state.Function{
		state.Watchable("running", planner(w, engine.planRunning), planner(w, engine.planWatched),
			doc("Have a container run as declared. One that differs is replaced.", "web", "running", "image: nginx:1.27", "port_bindings: ['8080:80']")),
		state.Watchable("run", planner(w, engine.planRun), planner(w, engine.planRun),
			doc("Run a container once.", "migrate", "run", "image: shop:2", "command: migrate", "auto_remove: true")),
		state.Watchable("stopped", planner(w, engine.planStopped), planner(w, engine.planStopped),
			doc("Have containers not run.", "web", "stopped", "shutdown_timeout: 30")),
		state.Declare("absent", planner(w, engine.planNoContainer), doc("Have no such container.", "web", "absent", "force: true")),
	}
}

type runArgs struct {
	madeArgs
	module.RunArgs
	FailHard bool `arg:"failhard" default:"true" doc:"Fail unless its exit status is 0."`
	module.Settings
}

func (e engine) planRun(ctx context.Context, a runArgs) (state.Plan, error) {
	spec, _, steps, err := e.prepare(ctx, a.madeArgs, a.Settings)
	would := "Container would be run"
	if a.Background {
		would += " in the background"
	}
	return state.Steps(append(steps, state.Opaque(would, value.NewDict(0), func(ctx context.Context) (state.Outcome, error) {
		result, err := e.Within(a.Timeout).Run(ctx, docker.Run{Name: a.Name, Spec: spec, Background: a.Background, Replace: a.Replace, Force: a.Force})
		comment := fmt.Sprintf("Container ran and exited with a return code of %v", result.Get("ExitCode"))
		switch {
		case err != nil:
			return state.Outcome{Changes: result}, err
		case a.Background:
			comment = "Container was run in the background"
		case a.FailHard && result.Get("ExitCode") != 0:
			return state.Outcome{Changes: result}, state.Verdict(comment)
		}
		return state.Outcome{Comment: comment, Changes: result}, nil
	}))...), err
}

// stoppedContainer is the kind under which a dry run remembers that it would stop one.
const stoppedContainer docker.Kind = "stopped container"

type stoppedArgs struct {
	Name          string   `arg:"name,required" doc:"The container."`
	Containers    []string `arg:"containers" doc:"Several containers, in place of name."`
	StopSeconds   *int     `arg:"shutdown_timeout" doc:"Seconds before one is killed. By default its stop_timeout, or 10."`
	Unpause       bool     `arg:"unpause" doc:"Stop a paused container, and do not fail."`
	ErrorOnAbsent bool     `arg:"error_on_absent" default:"true" doc:"Fail for a container that does not exist."`
}

func (e engine) planStopped(ctx context.Context, a stoppedArgs) (state.Plan, error) {
	plan, names := state.Settled("All specified containers are not running"), a.Containers
	if names == nil {
		plan, names = state.Settled("Container '%s' is not running", a.Name), []string{a.Name}
	}
	var absent []string
	for _, name := range names {
		found, err := e.find(ctx, docker.Container, name)
		switch before := docker.StateOf(found.Dict); {
		case err != nil:
			return state.Plan{}, err
		case !found.exists():
			absent = append(absent, name)
		case before == docker.Paused && !a.Unpause:
			return state.Plan{}, fmt.Errorf("the container '%s' is paused: set unpause to True to stop it", name)
		case before != docker.Stopped:
			change := value.DictOf("result", true, "state", oldNew(before, docker.Stopped))
			plan.Steps = append(plan.Steps, e.step(fmt.Sprintf("Container '%s' would be stopped", name), value.DictOf(name, change), func(ctx context.Context) (state.Outcome, error) {
				return done(e.Stop(ctx, found.Dict, a.StopSeconds), fmt.Sprintf("Stopped container '%s'", name), name, change)
			}, true, stoppedContainer, name))
		}
	}
	if len(absent) > 0 && a.ErrorOnAbsent {
		return state.Plan{}, state.Missing("The following container(s) are absent: %s", strings.Join(absent, ", "))
	}
	return plan, nil
}

type noContainerArgs struct {
	Name  string `arg:"name,required" doc:"The container."`
	Force bool   `arg:"force" doc:"Kill it if it runs, and do not fail."`
}

func (e engine) planNoContainer(ctx context.Context, a noContainerArgs) (state.Plan, error) {
	found, err := e.find(ctx, docker.Container, a.Name)
	if !found.exists() {
		return state.Settled("Container '%s' does not exist", a.Name), err
	}
	manner := "Successfully"
	if _, stopping := machine.Assumed[bool](e.host, keyOf(stoppedContainer, a.Name)); docker.StateOf(found.Dict) != docker.Stopped && !stopping {
		if manner = "Forcibly"; !a.Force {
			return state.Plan{}, errors.New("the container is running: set force to True to remove it")
		}
	}
	removed := value.DictOf("removed", value.NewList(found.Get("Id")))
	return state.Steps(e.step(fmt.Sprintf("Container '%s' would be removed", a.Name), removed, func(ctx context.Context) (state.Outcome, error) {
		return done(e.Remove(ctx, found.Text("Id"), false), fmt.Sprintf("%s removed container '%s'", manner, a.Name), "removed", removed.Get("removed"))
	}, false, docker.Container, a.Name)), nil
}
