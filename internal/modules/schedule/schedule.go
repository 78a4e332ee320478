// Package schedule reads and changes the jobs that a minion runs at set times.
package schedule

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/agenda"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/fn"
	engine "github.com/brine-project/brine/internal/schedule"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

// New returns the module's functions.
func New() []*fn.Function {
	doc := fn.Docs("schedule")
	return []*fn.Function{
		fn.ReadOnly("list", list, doc("List the scheduled jobs.", "list return_yaml=False")),
		fn.ReadOnly("is_enabled", isEnabled, doc("Return a job's entry, or without a name whether the schedule runs.", "is_enabled nightly")),
		fn.ReadOnly("job_status", jobStatus, doc("Return a job's entry, with its last and next run.", "job_status nightly")),
		fn.ReadOnly("show_next_fire_time", nextFireTime, doc("Say when a job runs next.", "show_next_fire_time nightly")),
		fn.ReadOnly("build_schedule_item", build, doc("Return the entry that add would make.", "build_schedule_item nightly function=test.ping days=1")),
		fn.Acting("add", put(false), doc("Add a job.", "add nightly function=state.apply when=2:00am splay=600")),
		fn.Acting("modify", put(true), doc("Replace a job's settings.", "modify nightly function=state.apply hours=12")),
		fn.Acting("delete", onJob(Editor.Remove), doc("Remove a job.", "delete nightly")),
		fn.Acting("enable_job", onJob(switchTo(true)), doc("Let a job run again.", "enable_job nightly")),
		fn.Acting("disable_job", onJob(switchTo(false)), doc("Keep a job from running.", "disable_job nightly")),
		fn.Acting("run_job", runJob, doc("Start a job now.", "run_job nightly")),
		fn.Acting("skip_job", skipJob, doc("Leave out one run of a job.", "skip_job nightly 2030-01-31T02:00:00")),
		fn.Acting("postpone_job", postponeJob, doc("Move one run of a job.", "postpone_job nightly 2030-01-31T02:00:00 2030-01-31T04:00:00")),
		fn.Acting("enable", onAll(switchAll(true)), doc("Let the schedule run again.", "enable")),
		fn.Acting("disable", onAll(switchAll(false)), doc("Keep the whole schedule from running.", "disable")),
		fn.Acting("purge", onAll(purge), doc("Remove every job that does not come from pillar.", "purge")),
		fn.Acting("save", onAll(save), doc("Save the jobs that do not come from pillar.", "save")),
		fn.Acting("reload", reload, doc("Read the schedule again, from pillar and the configuration.", "reload")),
	}
}

type listArgs struct {
	All      bool   `arg:"show_all" doc:"Also the minion's own, whose names begin with two underscores."`
	Disabled bool   `arg:"show_disabled" default:"true" doc:"Also those that are disabled."`
	Where    string `arg:"where" doc:"Only those from opts, or from pillar."`
	YAML     bool   `arg:"return_yaml" default:"true" doc:"Return YAML text, which also says whether each is saved."`
	Offline  bool   `arg:"offline" doc:"Without a daemon, the configuration is read in any case."`
}

func list(ctx context.Context, job *fn.Job, a listArgs) (value.Value, error) {
	entries, err := Of(job).Read(ctx)
	if err != nil {
		return nil, err
	}
	chosen, known := map[string]*value.Dict{"": entries.All(), "opts": entries.Own, "pillar": entries.Pillar}[a.Where]
	if !known {
		return nil, fmt.Errorf("where must be opts or pillar, not '%s'", a.Where)
	}
	listed, saved := value.NewDict(0), savedJobs(job)
	for _, name := range chosen.Names() {
		entry := shown(name, chosen.Dict(name))
		if a.YAML {
			entry.Set("saved", saved.Has(name))
		}
		if engine.IsSetting(name) {
			listed.Set(name, chosen.Get(name))
		} else if (a.All || !strings.HasPrefix(name, "__")) && (a.Disabled || value.Truthy(entry.Get("enabled"))) {
			listed.Set(name, entry)
		}
	}
	if a.YAML {
		return agenda.Schedule.YAML(listed)
	}
	return listed, nil
}

// savedJobs returns what the saved file has. One that cannot be read has nothing.
func savedJobs(job *fn.Job) *value.Dict {
	text, _ := os.ReadFile(agenda.Schedule.File(job.Opts()))
	document, _ := yaml.Load(string(text), nil, yaml.Limits{})
	saved, _ := document.(*value.Dict)
	return saved.Dict("schedule")
}

type optionalName struct {
	Name string `arg:"name" doc:"The job's name."`
}

func isEnabled(ctx context.Context, job *fn.Job, a optionalName) (value.Value, error) {
	entries, err := Of(job).Read(ctx)
	switch all := entries.All(); {
	case a.Name == "":
		return !all.Has("enabled") || value.Truthy(all.Get("enabled")), err
	case all.Has(a.Name):
		return shown(a.Name, all.Dict(a.Name)), err
	}
	return value.NewDict(0), err
}

type named struct {
	Name string `arg:"name,required" doc:"The job's name."`
}

func jobStatus(ctx context.Context, job *fn.Job, a named) (*value.Dict, error) {
	entries, err := Of(job).Read(ctx)
	status := entries.All().Dict(a.Name).Clone()
	status.Update(entries.Status.Dict(a.Name))
	return status, err
}

func nextFireTime(ctx context.Context, job *fn.Job, a named) (*value.Dict, error) {
	status, err := jobStatus(ctx, job, a)
	return value.DictOf("result", true, "next_fire_time", status.Get("_next_fire_time")), err
}

func build(ctx context.Context, job *fn.Job, item Item) (*value.Dict, error) {
	return item.entry(ctx, job)
}

type dryRun struct {
	Test bool `arg:"test,keyword" doc:"Only say what would change."`
}

func report(ctx context.Context, job *fn.Job, saving Saving, dry dryRun, work func(Editor) (agenda.Edit, error)) (*value.Dict, error) {
	edit, err := Edit(ctx, job, saving, work)
	return Of(job).Report(edit, err, dry.Test), nil
}

func missing(name string) (agenda.Edit, error) {
	return agenda.Edit{}, fmt.Errorf("there is no scheduled job %s", name)
}

type putArgs struct {
	Item
	dryRun
}

func put(replace bool) fn.Body[putArgs, *value.Dict] {
	return func(ctx context.Context, job *fn.Job, a putArgs) (*value.Dict, error) {
		return report(ctx, job, a.Saving, a.dryRun, func(e Editor) (agenda.Edit, error) {
			switch exists := e.Find(a.Name) != nil; {
			case exists && !replace:
				return agenda.Edit{}, fmt.Errorf("the job %s already exists: use schedule.modify", a.Name)
			case !exists && replace:
				return missing(a.Name)
			}
			return e.Put(ctx, a.Item)
		})
	}
}

type jobArgs struct {
	named
	allArgs
}

func onJob(work func(e Editor, name string) (agenda.Edit, error)) fn.Body[jobArgs, *value.Dict] {
	return func(ctx context.Context, job *fn.Job, a jobArgs) (*value.Dict, error) {
		return report(ctx, job, a.Saving, a.dryRun, func(e Editor) (agenda.Edit, error) {
			if e.Find(a.Name) == nil {
				return missing(a.Name)
			}
			return work(e, a.Name)
		})
	}
}

func switchTo(on bool) func(Editor, string) (agenda.Edit, error) {
	return func(e Editor, name string) (agenda.Edit, error) { return e.Switch(name, on) }
}

type runArgs struct {
	named
	Force bool `arg:"force" doc:"Run it even if it is disabled."`
}

func runJob(ctx context.Context, job *fn.Job, a runArgs) (*value.Dict, error) {
	return onJob(func(e Editor, name string) (agenda.Edit, error) {
		if !a.Force && !value.Truthy(shown(name, e.Find(name)).Get("enabled")) {
			return agenda.Unneeded("%s is disabled: give force=True to run it", name), nil
		}
		return agenda.Edit{Change: agenda.Change{Run: name}, Would: "Would start " + name, Did: "Started " + name}, nil
	})(ctx, job, jobArgs{named: a.named})
}

type skipArgs struct {
	named
	Time   string `arg:"current_time,required" doc:"When the run is due."`
	Format string `arg:"time_fmt,keyword" default:"%Y-%m-%dT%H:%M:%S" doc:"How times are written."`
}

type postponeArgs struct {
	skipArgs
	NewTime string `arg:"new_time,required" doc:"When it is to happen."`
}

func skipJob(ctx context.Context, job *fn.Job, a skipArgs) (*value.Dict, error) {
	return postponeJob(ctx, job, postponeArgs{skipArgs: a})
}

func postponeJob(ctx context.Context, job *fn.Job, a postponeArgs) (*value.Dict, error) {
	return onJob(func(e Editor, name string) (agenda.Edit, error) {
		entry := e.Find(name).Clone()
		for key, at := range map[string]string{"skip_explicit": a.Time, "run_explicit": a.NewTime} {
			if at == "" {
				continue
			}
			if _, err := engine.ParseStamp(at, a.Format, time.Local); err != nil {
				return agenda.Edit{}, err
			}
			entry.Set(key, value.NewList(append(slices.Clone(value.Listed(entry.Get(key))), value.DictOf("time", at, "time_fmt", a.Format))...))
		}
		return e.entries.Put(name, entry, "alter a run of", "Altered a run of")
	})(ctx, job, jobArgs{named: a.named})
}

type allArgs struct {
	Saving
	dryRun
}

func onAll(work func(Editor) agenda.Edit) fn.Body[allArgs, *value.Dict] {
	return func(ctx context.Context, job *fn.Job, a allArgs) (*value.Dict, error) {
		return report(ctx, job, a.Saving, a.dryRun, func(e Editor) (agenda.Edit, error) { return work(e), nil })
	}
}

func switchAll(on bool) func(Editor) agenda.Edit {
	return func(e Editor) agenda.Edit {
		return agenda.Edit{
			Change: agenda.Change{Set: value.DictOf("enabled", on), Save: e.save}, Changes: value.DictOf("schedule", verb(on)+"d"),
			Would: "Would " + verb(on) + " the schedule", Did: pastOf(on) + " the schedule",
		}
	}
}

func purge(e Editor) agenda.Edit {
	edit := agenda.Edit{Change: agenda.Change{Set: value.NewDict(0), Save: e.save}, Changes: value.NewDict(0), Would: "Would remove the jobs", Did: "Removed the jobs"}
	for _, name := range e.entries.Own.Names() {
		if !engine.IsSetting(name) && !strings.HasPrefix(name, "__") {
			edit.Set.Set(name, nil)
			edit.Changes.Set(name, "removed")
		}
	}
	return edit
}

func save(Editor) agenda.Edit {
	return agenda.Edit{Change: agenda.Change{Save: true}, Would: "Would save the schedule", Did: "Saved the schedule"}
}

func reload(ctx context.Context, job *fn.Job, _ fn.NoArgs) (*value.Dict, error) {
	loaded, err := config.Reload(job.Opts())
	if err != nil {
		return nil, err
	}
	_, err = job.Call(ctx, "saltutil.refresh_pillar", bind.Args{})
	edit := agenda.Edit{Change: agenda.Change{Set: loaded.Opts.Dict("schedule")}, Would: "Would reload the schedule", Did: "Reloaded the schedule"}
	return Of(job).Report(edit, err, false), nil
}
