// Package cron holds the states that manage users' crontabs.
package cron

import (
	"context"
	"errors"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/cron"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type module struct {
	cron.Crontabs
	sources *source.Fetcher
}

// New returns the module's states.
func New(host *machine.View, sources *source.Fetcher) []*state.Function {
	m := module{cron.Crontabs{Host: host}, sources}
	return []*state.Function{
		state.Declare("present", m.planPresent, fn.Doc{Summary: "Run a command at set times.", Example: "/usr/local/bin/backup:\n  cron.present:\n    - identifier: backup\n    - minute: random\n    - hour: 3"}),
		state.Declare("absent", m.planAbsent, fn.Doc{Summary: "Remove a job.", Example: "backup:\n  cron.absent:\n    - identifier: backup"}),
		state.Declare("env_present", m.planEnvPresent, fn.Doc{Summary: "Set a variable for a user's jobs.", Example: "MAILTO:\n  cron.env_present:\n    - value: ops"}),
		state.Declare("env_absent", m.planEnvAbsent, fn.Doc{Summary: "Remove a variable from a crontab.", Example: "MAILTO:\n  cron.env_absent"}),
		state.Declare("file", m.planFile, fn.Doc{Summary: "Replace a whole crontab.", Example: "salt://cron/reports:\n  cron.file:\n    - user: reports"}),
	}
}

type userArg struct {
	User string `arg:"user" default:"root" doc:"Whose crontab it is."`
}

// ready returns a Missing error if the user cannot have a crontab yet.
func (m module) ready(ctx context.Context, user string) error {
	if err := machine.Need(ctx, "crontab"); err != nil {
		return state.Missing("%v", err)
	}
	account, err := m.Host.Accounts.User(ctx, user)
	if err == nil && account == nil {
		return state.Missing("the user '%s' does not exist", user)
	}
	return err
}

// set plans an edit of the job or variable called name.
func (m module) set(ctx context.Context, user, name string, edit func(*cron.Tab) (cron.Outcome, error)) (state.Plan, error) {
	if err := m.ready(ctx, user); err != nil {
		return state.Plan{}, err
	}
	tab, err := m.Tab(ctx, user)
	if err != nil {
		return state.Plan{}, err
	}
	outcome, err := edit(tab)
	if err != nil || !outcome.Changed() {
		return state.Settled("'%s' is %s in the crontab of %s", name, outcome, user), err
	}
	what := "the crontab of " + user + " (" + string(outcome) + ": " + name + ")"
	return state.Steps(state.Step{
		Would: "Would change " + what, Did: "Changed " + what, Effect: m.Install(user, tab.String()), Changes: value.DictOf(user, name),
	}), nil
}

// remove is set for a removal, which needs neither the user nor cron.
func (m module) remove(ctx context.Context, user, name string, edit func(*cron.Tab) cron.Outcome) (state.Plan, error) {
	plan, err := m.set(ctx, user, name, func(t *cron.Tab) (cron.Outcome, error) { return edit(t), nil })
	if _, ok := errors.AsType[*state.MissingError](err); ok {
		return state.Settled("There is no crontab, as %v", err), nil
	}
	return plan, err
}

type commandArgs struct {
	Name string `arg:"name,required" doc:"The command."`
	userArg
}

type labelArgs struct {
	Identifier bind.Given `arg:"identifier" doc:"A label by which the job is found again when its command changes; by default the command."`
	Special    string     `arg:"special" doc:"A word such as @reboot or @daily, instead of the times."`
}

func (a labelArgs) identifier(command string) string {
	switch given := a.Identifier.Value; {
	case !a.Identifier.Set || given == false:
		return command
	case given == nil:
		return ""
	default:
		return value.Str(given)
	}
}

// when returns the special time if there is one, and otherwise times.
func (a labelArgs) when(times ...string) []string {
	if a.Special != "" {
		return []string{a.Special}
	}
	return times
}

type presentArgs struct {
	commandArgs
	Minute    string  `arg:"minute" default:"*" doc:"As in a crontab; or random, or 'LOW:HIGH', for a number that is drawn once."`
	Hour      string  `arg:"hour" default:"*" doc:"Likewise."`
	Daymonth  string  `arg:"daymonth" default:"*" doc:"Likewise."`
	Month     string  `arg:"month" default:"*" doc:"Likewise."`
	Dayweek   string  `arg:"dayweek" default:"*" doc:"Likewise."`
	Comment   *string `arg:"comment" doc:"Text above the job."`
	Commented bool    `arg:"commented" doc:"Write the job so that it does not run."`
	labelArgs
}

func (m module) planPresent(ctx context.Context, _ *state.Run, a presentArgs) (state.Plan, error) {
	job := cron.Job{
		When: a.when(a.Minute, a.Hour, a.Daymonth, a.Month, a.Dayweek), Command: strings.TrimSpace(a.Name),
		Identifier: a.identifier(a.Name), Comment: a.Comment, Disabled: a.Commented,
	}
	return m.set(ctx, a.User, job.Command, func(t *cron.Tab) (cron.Outcome, error) { return t.SetJob(job) })
}

type absentArgs struct {
	commandArgs
	labelArgs
	Extra *value.Dict `arg:",extra" doc:"The other arguments of cron.present may stay, and are passed over."`
}

func (m module) planAbsent(ctx context.Context, _ *state.Run, a absentArgs) (state.Plan, error) {
	return m.remove(ctx, a.User, strings.TrimSpace(a.Name), func(t *cron.Tab) cron.Outcome {
		return t.RemoveJob(a.Name, a.identifier(a.Name), a.when("", "", "", "", ""))
	})
}

type variableArg struct {
	Name string `arg:"name,required" doc:"The variable."`
}

type envPresentArgs struct {
	variableArg
	Value string `arg:"value" doc:"Its value."`
	userArg
}

func (m module) planEnvPresent(ctx context.Context, _ *state.Run, a envPresentArgs) (state.Plan, error) {
	return m.set(ctx, a.User, a.Name, func(t *cron.Tab) (cron.Outcome, error) { return t.SetVariable(a.Name, a.Value) })
}

type envAbsentArgs struct {
	variableArg
	userArg
}

func (m module) planEnvAbsent(ctx context.Context, _ *state.Run, a envAbsentArgs) (state.Plan, error) {
	return m.remove(ctx, a.User, a.Name, func(t *cron.Tab) cron.Outcome { return t.RemoveVariable(a.Name) })
}

type fileArgs struct {
	Name           string `arg:"name,required" doc:"The source of the crontab."`
	SourceHash     string `arg:"source_hash" doc:"As for file.managed."`
	SourceHashName string `arg:"source_hash_name" doc:"As for file.managed."`
	userArg
	Template string      `arg:"template" doc:"Render the source with this engine."`
	Context  *value.Dict `arg:"context" doc:"Variables for the template."`
	Replace  bool        `arg:"replace" default:"true" doc:"Replace a crontab that is there."`
	Defaults *value.Dict `arg:"defaults" doc:"Variables that context may override."`
	Backup   string      `arg:"backup,unsupported"`
	Extra    *value.Dict `arg:",extra"`
}

func (m module) planFile(ctx context.Context, run *state.Run, a fileArgs) (state.Plan, error) {
	if err := m.ready(ctx, a.User); err != nil {
		return state.Plan{}, err
	}
	have, err := m.Text(ctx, a.User)
	if err != nil || have != "" && !a.Replace {
		return state.Settled("%s has a crontab", a.User), err
	}
	want, err := m.fetch(ctx, run, a)
	if notFound, ok := errors.AsType[*source.NotFoundError](err); ok && notFound.Local {
		err = state.Missing("%v", err)
	}
	// cron insists on the last line feed, and would take what Windows adds for a part of the jobs.
	want = machine.Text(machine.Lines(strings.ReplaceAll(strings.TrimPrefix(want, "\ufeff"), "\r\n", "\n")))
	if err != nil || have == want {
		return state.Settled("The crontab of %s is up to date", a.User), err
	}
	return state.Steps(state.Step{
		Would: "Would replace the crontab of " + a.User, Did: "Replaced the crontab of " + a.User,
		Effect: m.Install(a.User, want), Changes: value.DictOf("diff", files.DiffText(have, want)),
	}), nil
}

func (m module) fetch(ctx context.Context, run *state.Run, a fileArgs) (string, error) {
	ref := source.Ref{URL: a.Name, Saltenv: run.Saltenv, Hash: a.SourceHash, HashName: a.SourceHashName}
	if a.Template == "" {
		data, err := m.sources.Read(ctx, run.Job, ref)
		return string(data), err
	}
	variables := value.DictOf("source", a.Name, "user", a.User)
	variables.Update(a.Extra)
	variables.Update(a.Defaults.Copy())
	variables.Merge(a.Context, false)
	return m.sources.Render(ctx, run.Job, ref, source.Template{Engine: a.Template, Variables: variables})
}
