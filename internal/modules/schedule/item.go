package schedule

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/agenda"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	engine "github.com/brine-project/brine/internal/schedule"
	"github.com/brine-project/brine/internal/value"
)

// Item is a scheduled job, as functions and states take it.
type Item struct {
	Name       string        `arg:"name,required" doc:"The job's name."`
	Function   string        `arg:"function,keyword" doc:"The function to run."`
	Args       []value.Value `arg:"job_args,keyword" doc:"Its arguments."`
	Kwargs     *value.Dict   `arg:"job_kwargs,keyword" doc:"Its keyword arguments."`
	MaxRunning int           `arg:"maxrunning,keyword" default:"1" doc:"How many runs may be under way at once."`
	Enabled    bool          `arg:"enabled,keyword" default:"true" doc:"Whether it runs."`
	Counted    bool          `arg:"jid_include,keyword" default:"true" doc:"False lifts maxrunning."`
	Saving
	Extra *value.Dict `arg:",extra" doc:"Its times and other settings, as in the option schedule."`
}

// Saving says whether a change outlasts the daemon.
type Saving struct {
	Persist bool `arg:"persist,keyword" default:"true" doc:"Save the schedule in minion.d/_schedule.conf."`
	Offline bool `arg:"offline,keyword" doc:"Save it in any case. Without a daemon, only the file is changed."`
}

func settings() []string {
	return []string{
		"seconds", "minutes", "hours", "days", "return_job", "metadata", "splay", "range", "when", "once", "once_fmt", "cron", "returner",
		"after", "return_config", "return_kwargs", "until", "run_on_start", "skip_during_range", "run_after_skip_range", "skip_function",
	}
}

// entry returns the item as a schedule holds it.
func (i Item) entry(ctx context.Context, job *fn.Job) (*value.Dict, error) {
	entry := value.DictOf("function", i.Function, "maxrunning", i.MaxRunning, "name", i.Name, "enabled", i.Enabled, "jid_include", i.Counted)
	if i.Args != nil {
		entry.Set("args", value.NewList(i.Args...))
	}
	if i.Kwargs != nil {
		entry.Set("kwargs", i.Kwargs)
	}
	for name, setting := range i.Extra.All() {
		if slices.Contains(settings(), value.Str(name)) {
			entry.Set(name, setting)
		} else {
			job.Log.Warn(diag.Errorf(diag.Argument, diag.Pos{}, "a scheduled job has no setting '%s'", value.Str(name)).Suggest(value.Str(name), settings()).Error())
		}
	}
	pillar, err := job.Pillar(ctx)
	if err != nil {
		return nil, err
	}
	return entry, engine.Check(i.Name, entry, engine.Whens(job.Grains(), pillar))
}

// An Editor works out changes to a minion's schedule.
type Editor struct {
	agenda.Remote
	entries agenda.Entries
	save    bool
}

// Edit reads the schedule, and lets work decide on a change.
func Edit(ctx context.Context, job *fn.Job, saving Saving, work func(Editor) (agenda.Edit, error)) (agenda.Edit, error) {
	e := Editor{Remote: Of(job), save: saving.Persist || saving.Offline}
	var err error
	if e.entries, err = e.Read(ctx); err != nil {
		return agenda.Edit{}, err
	}
	return work(e)
}

// Of returns a job's way to the schedule.
func Of(job *fn.Job) agenda.Remote { return agenda.Remote{Section: agenda.Schedule, Job: job} }

// Find returns a job's entry, or nil.
func (e Editor) Find(name string) *value.Dict { return e.entries.All().Dict(name) }

func (e Editor) put(name string, entry value.Value, would, did string, change value.Value) (agenda.Edit, error) {
	edit, err := e.entries.Put(name, entry, would, did)
	edit.Save, edit.Changes = e.save, value.DictOf(name, change)
	return edit, err
}

// Put adds a job, or replaces the one of its name.
func (e Editor) Put(ctx context.Context, item Item) (agenda.Edit, error) {
	old := e.Find(item.Name)
	item.Function = cmp.Or(item.Function, old.Text("function"))
	entry, err := item.entry(ctx, e.Job)
	switch {
	case err != nil:
		return agenda.Edit{}, err
	case old == nil:
		return e.put(item.Name, entry, "add", "Added", "added")
	case value.Equal(shown(item.Name, old), shown(item.Name, entry)):
		return agenda.Unneeded("%s is scheduled as declared", item.Name), nil
	}
	return e.put(item.Name, entry, "change", "Changed", value.DictOf("old", shown(item.Name, old), "new", entry))
}

// Remove removes a job.
func (e Editor) Remove(name string) (agenda.Edit, error) {
	return e.put(name, nil, "remove", "Removed", "removed")
}

// Switch enables or disables a job.
func (e Editor) Switch(name string, on bool) (agenda.Edit, error) {
	entry := shown(name, e.Find(name))
	if value.Truthy(entry.Get("enabled")) == on {
		return agenda.Unneeded("%s is already %sd", name, verb(on)), nil
	}
	entry.Set("enabled", on)
	return e.put(name, entry, verb(on), pastOf(on), verb(on)+"d")
}

func verb(on bool) string {
	if on {
		return "enable"
	}
	return "disable"
}

func pastOf(on bool) string { return strings.ToUpper(verb(on)[:1]) + verb(on)[1:] + "d" }

// shown returns an entry with the defaults that Salt writes into it.
func shown(name string, entry *value.Dict) *value.Dict {
	full := value.DictOf("name", name, "enabled", true)
	for key, setting := range entry.All() {
		if setting != nil {
			full.Set(key, setting)
		}
	}
	return full
}
