package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/docker"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

func (w wiring) images() []*state.Function {
	doc := fn.StateDocs("docker_image")
	afresh := func(e engine, ctx context.Context, a imageArgs) (state.Plan, error) {
		a.Force = true
		return e.planImage(ctx, a)
	}
	return []*state.Function{
		state.Watchable("present", planner(w, engine.planImage), planner(w, afresh), doc("Have an image: pull it, build it or load it. A watch does so again.", "nginx", "present", "tag: '1.27'")),
		state.Declare("absent", planner(w, engine.planNoImage), doc("Have no such images.", "old", "absent", "images: ['shop:1']")),
	}
}

type imageArgs struct {
	Name       string        `arg:"name,required" doc:"The image."`
	Tag        string        `arg:"tag" doc:"Its tag, which build and load need."`
	Build      string        `arg:"build" doc:"A folder of the host to build it in."`
	Load       string        `arg:"load" doc:"An archive of docker save to load it from: a path, or a salt:// or web address."`
	Force      bool          `arg:"force" doc:"Pull, build or load it even if the host has it."`
	Insecure   bool          `arg:"insecure_registry,unsupported"`
	Timeout    time.Duration `arg:"client_timeout" default:"60" doc:"Seconds to wait for the daemon. A pull, a build or a load has no limit."`
	Dockerfile string        `arg:"dockerfile" doc:"The Dockerfile's path in the folder."`
	SLS        value.Value   `arg:"sls,unsupported"`
	Base       string        `arg:"base,unsupported" default:"opensuse/python"`
	PillarEnv  string        `arg:"pillarenv,unsupported"`
	Pillar     value.Value   `arg:"pillar,unsupported"`
	Options    *value.Dict   `arg:"kwargs,keyword" doc:"Further arguments of docker.build, such as buildargs and cache."`
}

// obtainer returns how the image is got, and the word for that.
func (e engine) obtainer(a imageArgs, name string) (verb string, obtain func(context.Context) (*value.Dict, error)) {
	switch {
	case a.Build != "":
		return "built", func(ctx context.Context) (*value.Dict, error) {
			args := value.DictOf("path", a.Build, "repository", a.Name, "tag", a.Tag, "dockerfile", a.Dockerfile)
			args.Update(a.Options)
			result, err := e.Job.Call(ctx, "docker.build", bind.Args{Keywords: args})
			return docker.AsDict(result), err
		}
	case a.Load != "":
		return "loaded", func(ctx context.Context) (*value.Dict, error) {
			return e.LoadFrom(ctx, a.Load, e.saltenv, a.Name, a.Tag)
		}
	}
	return "pulled", func(ctx context.Context) (*value.Dict, error) {
		pulled, err := e.Pull(ctx, name, "")
		return pulled.Result, err
	}
}

func (e engine) planImage(ctx context.Context, a imageArgs) (state.Plan, error) {
	switch {
	case a.Build != "" && a.Load != "":
		return state.Plan{}, errors.New("only one of 'build' and 'load' is permitted")
	case cmp.Or(a.Build, a.Load) != "" && a.Tag == "":
		return state.Plan{}, errors.New("the argument 'tag' is required with 'build' or 'load'")
	case a.Build == "" && (a.Dockerfile != "" || a.Options.Len() > 0):
		return state.Plan{}, errors.New("the arguments 'dockerfile' and 'kwargs' are only for 'build'")
	}
	name := strings.TrimSuffix(a.Name+":"+a.Tag, ":")
	e.Client = e.Within(a.Timeout)
	old, err := e.find(ctx, docker.Image, name)
	if err != nil || old.exists() && !a.Force {
		return state.Settled("Image %s already present", name), err
	}
	var added []string // a dry run cannot know that a forced image will change, and so does not take it to
	if !old.exists() {
		added = append(added, name)
	}
	verb, obtain := e.obtainer(a, name)
	return state.Steps(e.step(fmt.Sprintf("Image %s would be %s", name, verb), nil, func(ctx context.Context) (state.Outcome, error) {
		changes, err := obtain(ctx)
		if err != nil {
			return state.Outcome{}, err
		}
		now, err := e.Inspect(ctx, docker.Image, name)
		if err != nil || now.Text("Id") == old.Text("Id") {
			return done(err, fmt.Sprintf("Image '%s' was %s, but there were no changes", name, verb))
		}
		return state.Outcome{Comment: fmt.Sprintf("Image '%s' was %s", name, verb), Changes: changes}, nil
	}, true, docker.Image, added...)), nil
}

type noImageArgs struct {
	Name   string   `arg:"name,required" doc:"The image."`
	Images []string `arg:"images" doc:"Several images, in place of name."`
	Force  bool     `arg:"force" doc:"Even if a stopped container uses one."`
}

func (e engine) planNoImage(ctx context.Context, a noImageArgs) (state.Plan, error) {
	settled, names := state.Settled("All specified images are not present"), a.Images
	if names == nil {
		settled, names = state.Settled("Image %s is not present", a.Name), []string{a.Name}
	}
	var present []string
	for _, name := range names {
		if found, err := e.find(ctx, docker.Image, name); err != nil {
			return state.Plan{}, err
		} else if found.exists() {
			present = append(present, name)
		}
	}
	if len(present) == 0 {
		return settled, nil
	}
	listed := strings.Join(present, ", ")
	return state.Steps(e.step("The following images would be removed: "+listed, value.DictOf("Tags", value.Strings(present)), func(ctx context.Context) (state.Outcome, error) {
		gone, err := e.RemoveImages(ctx, present, a.Force, false)
		switch {
		case err == nil:
			return state.Outcome{Comment: "The following images were removed: " + listed, Changes: gone}, nil
		case value.Truthy(gone.Get("Tags")) || value.Truthy(gone.Get("Layers")):
			return state.Outcome{Changes: gone}, err
		}
		return state.Outcome{}, err
	}, false, docker.Image, present...)), nil
}
