package docker

import (
	"context"
	"fmt"
	"time"

	"github.com/brine-project/brine/internal/docker"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

func lifeCycle(d *Daemon) []*fn.Function {
	return []*fn.Function{
		acting(d, "create", Session.create, "Make a container, pulling its image if need be.", "nginx name=web port_bindings=8080:80"),
		acting(d, "run_container", Session.runContainer, "Make a container, run it and return its output.", "busybox command='ls /' auto_remove=True"),
		acting(d, "start", mover("start", docker.Running, docker.Paused), "Start a container.", "web"),
		acting(d, "pause", mover("pause", docker.Paused, docker.Stopped), "Freeze a container's processes.", "web"),
		acting(d, "unpause", mover("unpause", docker.Running, docker.Stopped), "Let a paused container go on.", "web"),
		acting(d, "kill", mover("kill", docker.Stopped, ""), "End a container at once.", "web"),
		acting(d, "stop", Session.stop, "Stop a container.", "web timeout=30"),
		acting(d, "restart", Session.restart, "Stop a container and start it again.", "web"),
		acting(d, "signal", Session.signal, "Send a signal to a container.", "web SIGHUP"),
		acting(d, "wait", Session.wait, "Wait until a container ends.", "backup"),
		acting(d, "rename", Session.rename, "Rename a container.", "web shop"),
		acting(d, "rm", Session.remove, "Remove a container, and return its id in a list.", "web stop=True"),
		acting(d, "prune", Session.prune, "Remove what is not in use. Volumes go only when asked for.", "images=True until=24h"),
	}
}

// Settings are the arguments that describe a container.
type Settings struct {
	docker.Reading
	Timeout  time.Duration `arg:"client_timeout" default:"60" doc:"Seconds to wait for the daemon. A pull has no limit."`
	Networks value.Value   `arg:"networks,keyword" doc:"Exactly the networks to be on, each perhaps with aliases, links, ipv4_address, ipv6_address, link_local_ips, driver_opt or mac_address."`
	Others   *value.Dict   `arg:",extra" doc:"The container's settings, such as command, environment, binds and port_bindings."`
}

// Spec reads them.
func (s Settings) Spec(image string) (*docker.Spec, error) {
	return docker.NewSpec(image, s.Networks, s.Others, s.Reading)
}

// prepare reads the settings, and then pulls the image if need be.
func (s Session) prepare(ctx context.Context, image string, settings Settings) (*docker.Spec, error) {
	spec, err := settings.Spec(image)
	if err != nil {
		return nil, err
	}
	return spec, s.EnsureImage(ctx, spec)
}

type newArgs struct {
	Image string `arg:"image,required" doc:"The image to make it of."`
	Name  string `arg:"name" doc:"Its name. By default, Docker chooses one."`
}

type createArgs struct {
	newArgs
	Start bool `arg:"start" doc:"Also start it."`
	Settings
}

func (s Session) create(ctx context.Context, a createArgs) (*value.Dict, error) {
	began := time.Now()
	spec, err := s.prepare(ctx, a.Image, a.Settings)
	if err != nil {
		return nil, err
	}
	made, err := s.Within(a.Timeout).Create(ctx, a.Name, spec, false)
	if err != nil {
		return nil, err
	}
	container, err := s.Inspect(ctx, docker.Container, made.Text("Id"))
	made.Update(value.DictOf("Time_Elapsed", time.Since(began).Seconds(), "Name", docker.NameOf(container)))
	if err != nil || !a.Start {
		return made, err
	}
	if err := s.Within(a.Timeout).Act(ctx, made.Text("Id"), "start", nil); err != nil {
		return nil, fmt.Errorf("the container %s was made, and did not start: %w", docker.NameOf(container), err)
	}
	made.Set("Started", true)
	return made, nil
}

// RunArgs say how a container is run once.
type RunArgs struct {
	Background bool `arg:"bg" doc:"Do not wait for it to end."`
	Replace    bool `arg:"replace" doc:"First remove a stopped container of that name."`
	Force      bool `arg:"force" doc:"With replace, remove a running one too."`
}

type runContainerArgs struct {
	newArgs
	Settings
	RunArgs
}

func (s Session) runContainer(ctx context.Context, a runContainerArgs) (*value.Dict, error) {
	spec, err := s.prepare(ctx, a.Image, a.Settings)
	if err != nil {
		return nil, err
	}
	return s.Within(a.Timeout).Run(ctx, docker.Run{Name: a.Name, Spec: spec, Background: a.Background, Replace: a.Replace, Force: a.Force})
}

func transition(worked bool, before, after value.Value) *value.Dict {
	return value.DictOf("result", worked, "state", value.DictOf("old", before, "new", after))
}

func declined(state, format string, args ...any) *value.Dict {
	result := transition(false, state, state)
	result.Set("comment", fmt.Sprintf(format, args...))
	return result
}

// moved describes how a container has changed, unless err says that it has not.
func (s Session) moved(ctx context.Context, before *value.Dict, expected string, err error) (*value.Dict, error) {
	if err != nil {
		return nil, err
	}
	after, err := s.Find(ctx, docker.Container, before.Text("Id"))
	if after == nil { // it has removed itself
		return transition(expected == docker.Stopped, docker.StateOf(before), nil), err
	}
	return transition(docker.StateOf(after) == expected, docker.StateOf(before), docker.StateOf(after)), nil
}

// mover makes the function that brings a container to the expected state, from any but the unfit one.
func mover(action, expected, unfit string) func(Session, context.Context, nameArgs) (*value.Dict, error) {
	return func(s Session, ctx context.Context, a nameArgs) (*value.Dict, error) {
		container, err := s.Inspect(ctx, docker.Container, a.Name)
		switch state := docker.StateOf(container); {
		case err != nil:
			return nil, err
		case state == unfit:
			return declined(state, "Container '%s' is %s, cannot %s", a.Name, state, action), nil
		case state == expected:
			return declined(state, "Container '%s' already %s", a.Name, state), nil
		}
		return s.moved(ctx, container, expected, s.Act(ctx, container.Text("Id"), action, nil))
	}
}

type haltArgs struct {
	nameArgs
	Timeout *int `arg:"timeout" doc:"Seconds before it is killed. By default its stop_timeout, or 10."`
}

type stopArgs struct {
	haltArgs
	Unpause bool `arg:"unpause,keyword" doc:"Stop a paused container too."`
}

func (s Session) stop(ctx context.Context, a stopArgs) (*value.Dict, error) {
	container, err := s.Inspect(ctx, docker.Container, a.Name)
	switch state := docker.StateOf(container); {
	case err != nil:
		return nil, err
	case state == docker.Paused && !a.Unpause:
		return declined(state, "Container '%s' is paused, run with unpause=True to unpause before stopping", a.Name), nil
	case state == docker.Stopped:
		return declined(state, "Container '%s' already stopped", a.Name), nil
	}
	return s.moved(ctx, container, docker.Stopped, s.Stop(ctx, container, a.Timeout))
}

func (s Session) restart(ctx context.Context, a haltArgs) (*value.Dict, error) {
	container, err := s.Inspect(ctx, docker.Container, a.Name)
	if err != nil {
		return nil, err
	}
	result, err := s.moved(ctx, container, docker.Running, s.Halt(ctx, container, "restart", a.Timeout))
	if result.Get("result") == true {
		result.Set("restarted", true)
	}
	return result, err
}

type signalArgs struct {
	nameArgs
	Signal string `arg:"signal,required" doc:"The signal's name or number."`
}

func (s Session) signal(ctx context.Context, a signalArgs) (bool, error) {
	return true, s.Act(ctx, a.Name, "kill", docker.Query("signal", a.Signal))
}

type waitArgs struct {
	nameArgs
	IgnoreStopped bool `arg:"ignore_already_stopped" doc:"Succeed if it has already ended, or is absent."`
	FailOnStatus  bool `arg:"fail_on_exit_status" doc:"Fail unless its exit status is 0."`
}

func (s Session) wait(ctx context.Context, a waitArgs) (*value.Dict, error) {
	container, err := s.Find(ctx, docker.Container, a.Name)
	if container == nil {
		return value.DictOf("result", a.IgnoreStopped, "comment", fmt.Sprintf("Container '%s' absent", a.Name)), err
	}
	status, err := s.Wait(ctx, container.Text("Id"))
	early := docker.StateOf(container) == docker.Stopped
	result := transition((!early || a.IgnoreStopped) && (status == 0 || !a.FailOnStatus), docker.StateOf(container), docker.Stopped)
	if result.Set("exit_status", status); early {
		result.Set("comment", fmt.Sprintf("Container '%s' already stopped", a.Name))
	}
	return result, err
}

type renameArgs struct {
	nameArgs
	NewName string `arg:"new_name,required" doc:"The name that it is to have."`
}

func (s Session) rename(ctx context.Context, a renameArgs) (bool, error) {
	return true, s.Act(ctx, a.Name, "rename", docker.Query("name", a.NewName))
}

type removeArgs struct {
	nameArgs
	Force   bool `arg:"force" doc:"Kill it if it runs."`
	Volumes bool `arg:"volumes" doc:"Also remove its anonymous volumes."`
	Stop    bool `arg:"stop,keyword" doc:"Stop it if it runs."`
	Timeout *int `arg:"timeout,keyword" doc:"With stop, seconds before it is killed."`
}

func (s Session) remove(ctx context.Context, a removeArgs) ([]string, error) {
	container, err := s.Find(ctx, docker.Container, a.Name)
	switch {
	case container == nil && err == nil:
		err = fmt.Errorf("there is no container '%s'", a.Name)
	case err != nil || docker.StateOf(container) == docker.Stopped || a.Force:
	case a.Stop:
		err = s.Stop(ctx, container, a.Timeout)
	default:
		err = fmt.Errorf("the container '%s' is running: use force=True or stop=True to remove it", a.Name)
	}
	if err != nil {
		return nil, err
	}
	return []string{container.Text("Id")}, s.Remove(ctx, container.Text("Id"), a.Volumes)
}

type pruneArgs struct {
	Containers bool        `arg:"containers" doc:"Stopped containers."`
	Networks   bool        `arg:"networks" doc:"Networks without containers."`
	Images     bool        `arg:"images" doc:"Images without a tag; with dangling=False, all that no container uses."`
	Build      bool        `arg:"build" doc:"The build cache."`
	Volumes    bool        `arg:"volumes" doc:"Volumes that no container uses; from Docker 23 on, only anonymous ones."`
	System     *bool       `arg:"system" doc:"The first four. It is the default when none of those is asked for."`
	Filters    *value.Dict `arg:",extra" doc:"Docker's filters: until, label and dangling."`
}

func (s Session) prune(ctx context.Context, a pruneArgs) (*value.Dict, error) {
	system := !a.Containers && !a.Networks && !a.Images && !a.Build
	if a.System != nil {
		system = *a.System
	}
	filters, results := value.NewDict(0), value.NewDict(0)
	for name, wanted := range a.Filters.All() {
		filters.Set(name, value.NewList(docker.Items(wanted)...))
	}
	kinds := value.DictOf("containers", system || a.Containers, "images", system || a.Images, "networks", system || a.Networks, "build", system || a.Build, "volumes", a.Volumes)
	for _, kind := range kinds.Names() {
		if kinds.Get(kind) == false {
			continue
		}
		result, err := s.Await(ctx, docker.Request{Method: "POST", Path: "/" + kind + "/prune", Query: docker.Query("filters", docker.Filters(filters))})
		if err != nil {
			return nil, fmt.Errorf("cannot prune %s: %w", kind, err)
		}
		results.Set(kind, result)
	}
	return results, nil
}
