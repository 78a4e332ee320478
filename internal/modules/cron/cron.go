// Package cron is the execution module for users' crontabs.
package cron

import (
	"context"
	"slices"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/value"
)

// New returns the module's functions.
func New(host *machine.View) []*fn.Function {
	c := Crontabs{host}
	doc := fn.Docs("cron")
	return []*fn.Function{
		fn.ReadOnly("raw_cron", c.rawCron, doc("Return a crontab's text.", "raw_cron root")),
		fn.ReadOnly("list_tab", c.listTab, doc("Return a crontab's jobs and variables.", "list_tab root")),
		fn.ReadOnly("ls", c.listTab, doc("Do as cron.list_tab does.", "ls root")),
		fn.ReadOnly("get_entry", c.getEntry, doc("Return one job, or False.", "get_entry root identifier=backup")),
		fn.Acting("set_job", editing(c, setJob), doc("Add or change a timed job.", "set_job root 0 3 '*' '*' '*' /usr/local/bin/backup")),
		fn.Acting("set_special", editing(c, setSpecial), doc("Add or change a job that has a word for its time.", "set_special root @daily /usr/local/bin/backup")),
		fn.Acting("rm_job", editing(c, removeJob), doc("Remove a timed job.", "rm_job root /usr/local/bin/backup")),
		fn.Acting("rm", editing(c, removeJob), doc("Do as cron.rm_job does.", "rm root /usr/local/bin/backup")),
		fn.Acting("rm_special", editing(c, removeSpecial), doc("Remove a job that has a word for its time.", "rm_special root /usr/local/bin/backup")),
		fn.Acting("set_env", editing(c, setEnv), doc("Set a variable for the jobs.", "set_env root MAILTO ops")),
		fn.Acting("rm_env", editing(c, removeEnv), doc("Remove a variable.", "rm_env root MAILTO")),
		fn.Acting("write_cron_file", c.writeFile, doc("Install a local file as a crontab.", "write_cron_file root /srv/crontab")),
	}
}

type userArg struct {
	User string `arg:"user,required" doc:"Whose crontab it is."`
}

func (a userArg) user() string { return a.User }

func editing[A interface{ user() string }](c Crontabs, edit func(*Tab, A) (Outcome, error)) fn.Body[A, string] {
	return func(ctx context.Context, _ *fn.Job, a A) (string, error) {
		tab, err := c.Tab(ctx, a.user())
		if err != nil {
			return "", err
		}
		outcome, err := edit(tab, a)
		if err == nil && outcome.Changed() {
			err = c.Install(a.user(), tab.String()).Apply(ctx)
		}
		return string(outcome), err
	}
}

func (c Crontabs) rawCron(ctx context.Context, _ *fn.Job, a userArg) (string, error) {
	return c.Text(ctx, a.User)
}

func (j job) describe() *value.Dict {
	about, names := &value.Dict{}, []string{"minute", "hour", "daymonth", "month", "dayweek"}
	if j.special() {
		names = []string{"spec"}
	}
	for i, name := range names {
		about.Set(name, j.when[i])
	}
	about.Update(value.DictOf("identifier", nil, "cmd", j.command, "comment", value.From(j.comment), "commented", j.disabled))
	if j.identifier != "" {
		about.Set("identifier", j.identifier)
	}
	return about
}

func (c Crontabs) listTab(ctx context.Context, _ *fn.Job, a userArg) (*value.Dict, error) {
	tab, err := c.Tab(ctx, a.User)
	timed, special, variables := value.NewList(), value.NewList(), value.NewList()
	for _, j := range tab.jobs {
		if j.special() {
			special.Append(j.describe())
		} else {
			timed.Append(j.describe())
		}
	}
	for _, v := range tab.variables {
		variables.Append(value.DictOf("name", v.name, "value", v.text))
	}
	return value.DictOf("pre", value.Strings(tab.above), "crons", timed, "special", special, "env", variables), err
}

type identifierArg struct {
	Identifier string `arg:"identifier" doc:"The job's label; without one it is known by its command."`
}

type entryArgs struct {
	userArg
	identifierArg
	Cmd string `arg:"cmd" doc:"The command."`
}

func (c Crontabs) getEntry(ctx context.Context, _ *fn.Job, a entryArgs) (value.Value, error) {
	tab, err := c.Tab(ctx, a.User)
	at := slices.IndexFunc(tab.jobs, func(j job) bool {
		return a.Identifier != "" && j.identifier == a.Identifier || a.Identifier == "" && j.command == a.Cmd
	})
	if at < 0 {
		return false, err
	}
	return tab.jobs[at].describe(), nil
}

type commandArg struct {
	Cmd string `arg:"cmd,required" doc:"The command."`
}

type jobArgs struct {
	commandArg
	Commented bool    `arg:"commented" doc:"Write it so that it does not run."`
	Comment   *string `arg:"comment" doc:"Text above it."`
	identifierArg
}

func (a jobArgs) at(when ...string) Job {
	return Job{when, a.Cmd, a.Identifier, a.Comment, a.Commented}
}

type setJobArgs struct {
	userArg
	Minute   string `arg:"minute,required" doc:"As in a crontab, or random."`
	Hour     string `arg:"hour,required" doc:"Likewise."`
	Daymonth string `arg:"daymonth,required" doc:"Likewise."`
	Month    string `arg:"month,required" doc:"Likewise."`
	Dayweek  string `arg:"dayweek,required" doc:"Likewise."`
	jobArgs
}

func setJob(t *Tab, a setJobArgs) (Outcome, error) {
	return t.SetJob(a.at(a.Minute, a.Hour, a.Daymonth, a.Month, a.Dayweek))
}

type setSpecialArgs struct {
	userArg
	Special string `arg:"special,required" doc:"A word such as @daily."`
	jobArgs
}

func setSpecial(t *Tab, a setSpecialArgs) (Outcome, error) { return t.SetJob(a.at(a.Special)) }

type removeJobArgs struct {
	userArg
	commandArg
	Minute   string `arg:"minute" doc:"Remove it only if it has this."`
	Hour     string `arg:"hour" doc:"Likewise."`
	Daymonth string `arg:"daymonth" doc:"Likewise."`
	Month    string `arg:"month" doc:"Likewise."`
	Dayweek  string `arg:"dayweek" doc:"Likewise."`
	identifierArg
}

func removeJob(t *Tab, a removeJobArgs) (Outcome, error) {
	return t.RemoveJob(a.Cmd, a.Identifier, []string{a.Minute, a.Hour, a.Daymonth, a.Month, a.Dayweek}), nil
}

type removeSpecialArgs struct {
	userArg
	commandArg
	Special string `arg:"special" doc:"Remove it only if it has this time."`
	identifierArg
}

func removeSpecial(t *Tab, a removeSpecialArgs) (Outcome, error) {
	return t.RemoveJob(a.Cmd, a.Identifier, []string{a.Special}), nil
}

type variableArgs struct {
	userArg
	Name string `arg:"name,required" doc:"The variable."`
}

type setEnvArgs struct {
	variableArgs
	Value string `arg:"value" doc:"Its value."`
}

func setEnv(t *Tab, a setEnvArgs) (Outcome, error)      { return t.SetVariable(a.Name, a.Value) }
func removeEnv(t *Tab, a variableArgs) (Outcome, error) { return t.RemoveVariable(a.Name), nil }

type fileArgs struct {
	userArg
	Path string `arg:"path,required" doc:"The file."`
}

func (c Crontabs) writeFile(ctx context.Context, _ *fn.Job, a fileArgs) (bool, error) {
	text, err := c.Host.FS.Read(a.Path)
	if err != nil {
		return false, err
	}
	return true, c.Install(a.User, string(text)).Apply(ctx)
}
