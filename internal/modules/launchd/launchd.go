// Package launchd holds the functions that the module service has on macOS alone.
package launchd

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/host/services"
	"github.com/brine-project/brine/internal/value"
)

type module struct {
	jobs   *services.Launchd
	forget func()
}

// New returns the functions. forget is called after launchctl has been run on the user's behalf.
func New(jobs *services.Launchd, forget func()) []*fn.Function {
	m, doc := module{jobs, forget}, fn.Docs("service")
	return []*fn.Function{
		fn.ReadOnly("show", m.show, doc("Return a service's property list, and where that is.", "show org.cups.cupsd")),
		fn.ReadOnly("loaded", m.loaded, doc("Report whether launchd has loaded a service.", "loaded org.cups.cupsd")),
		fn.ReadOnly("list", m.list, doc("Return what launchctl lists of the loaded services, or of one.", "list")),
		fn.Acting("launchctl", m.launchctl, doc("Run launchctl.", "launchctl kickstart system/org.cups.cupsd")),
	}
}

type nameArgs struct {
	Name string `arg:"name,required" doc:"The service's label, or its file's name."`
}

func (m module) find(ctx context.Context, name string) (*services.Job, error) {
	job, err := m.jobs.Find(ctx, name)
	if job == nil || err != nil {
		return nil, cmp.Or(err, fmt.Errorf("there is no service named %s", name))
	}
	return job, nil
}

func (m module) show(ctx context.Context, _ *fn.Job, a nameArgs) (*value.Dict, error) {
	job, err := m.find(ctx, a.Name)
	if err != nil {
		return nil, err
	}
	return value.DictOf("file_name", filepath.Base(job.Path), "file_path", job.Path, "plist", job.Plist.Copy()), nil
}

func (m module) loaded(ctx context.Context, _ *fn.Job, a nameArgs) (bool, error) {
	job, err := m.jobs.Find(ctx, a.Name)
	if job == nil || err != nil {
		return false, err
	}
	loaded, _, err := job.Loaded(ctx)
	return loaded, err
}

type listArgs struct {
	Name string `arg:"name" doc:"A daemon; by default all."`
}

func (m module) list(ctx context.Context, _ *fn.Job, a listArgs) (string, error) {
	list := proc.Tool("launchctl", "list")
	if a.Name != "" {
		job, err := m.find(ctx, a.Name)
		if err != nil {
			return "", err
		}
		list.Args = append(list.Args, job.Label())
	}
	out, err := list.Output(ctx)
	return strings.TrimSpace(out), err
}

type launchctlArgs struct {
	Command string   `arg:"sub_cmd,required" doc:"launchctl's command."`
	Args    []string `arg:",rest" doc:"Its arguments."`
	Stdout  bool     `arg:"return_stdout,keyword" doc:"Return what it prints, and not True."`
}

func (m module) launchctl(ctx context.Context, _ *fn.Job, a launchctlArgs) (value.Value, error) {
	defer m.forget()
	out, err := proc.Tool(append([]string{"launchctl", a.Command}, a.Args...)...).Output(ctx)
	if a.Stdout {
		return strings.TrimSpace(out), err
	}
	return true, err
}
