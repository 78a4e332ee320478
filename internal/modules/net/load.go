package net

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/napalm"
	"github.com/brine-project/brine/internal/value"
)

// Loading says what becomes of configuration.
type Loading struct {
	Test     bool   `arg:"test" doc:"Only show the diff."`
	Commit   bool   `arg:"commit" default:"true" doc:"With False, hold the change for net.commit."`
	Debug    bool   `arg:"debug" doc:"Return the text that was loaded."`
	Replace  bool   `arg:"replace" doc:"Make it the whole configuration, instead of merging it."`
	CommitIn Delay  `arg:"commit_in" doc:"Commit after so many minutes, or a time such as 1h30m."`
	CommitAt Moment `arg:"commit_at" doc:"Commit at a time of day, such as 13h20 or 1am."`
	RevertIn Delay  `arg:"revert_in" doc:"Undo the commit after this time, unless it is confirmed."`
	RevertAt Moment `arg:"revert_at" doc:"Undo it at this time of day, unless it is confirmed."`
}

// Check refuses arguments that contradict each other.
func (l Loading) Check() error {
	timings := 0
	for _, given := range []bool{l.CommitIn != 0, !l.CommitAt.IsZero(), l.RevertIn != 0, !l.RevertAt.IsZero(), !l.Commit} {
		if given {
			timings++
		}
	}
	if timings > 1 {
		return diag.Errorf(diag.Argument, diag.Pos{}, "give only one of commit=False, commit_in, commit_at, revert_in and revert_at")
	}
	return nil
}

// Load sends text to the device, and returns Salt's result. A failure is in that, and leaves the exit status to the caller.
func (l Loading) Load(ctx context.Context, job *fn.Job, d *napalm.Device, text string) *value.Dict {
	load := napalm.Load{Text: text, Replace: l.Replace, DryRun: l.Test, Hold: !l.Commit, JobID: job.ID,
		CommitAt: l.CommitIn.or(l.CommitAt), RevertAt: l.RevertIn.or(l.RevertAt)}
	loaded, err := d.Load(ctx, load)
	comment := commentOn(load, loaded, job.Opts().Text("id"))
	if err != nil && loaded.ID == "" {
		comment = err.Error()
	} else if err != nil {
		comment = err.Error() + "\n" + comment
	}
	result := value.DictOf("result", err == nil, "comment", comment, "already_configured", err == nil && loaded.Diff == "", "loaded_config", "", "diff", loaded.Diff)
	if l.Debug {
		result.Set("loaded_config", text)
	}
	if loaded.ID != "" {
		result.Set("commit_id", loaded.ID)
	}
	return result
}

func commentOn(load napalm.Load, loaded napalm.Loaded, minion string) string {
	const layout = "2006-01-02T15:04:05"
	switch {
	case load.DryRun:
		return "Configuration discarded."
	case loaded.ID != "" && !load.CommitAt.IsZero():
		return fmt.Sprintf("Changes discarded for now, and scheduled commit at: %s.\nThe commit ID is: %s.\nTo call it off: salt %s net.cancel_commit %[2]s",
			load.CommitAt.Format(layout), loaded.ID, minion)
	case loaded.ID != "":
		return fmt.Sprintf("The commit ID is: %[2]s.\nThis commit will be reverted at: %[1]s, unless confirmed.\nTo keep it: salt %[3]s net.confirm_commit %[2]s",
			load.RevertAt.Format(layout), loaded.ID, minion)
	case loaded.Diff == "" && !load.Hold:
		return "Already configured."
	}
	return ""
}

// finish loads text, unless there was trouble in getting it.
func (m module) finish(ctx context.Context, job *fn.Job, l Loading, text string, trouble error) (*value.Dict, error) {
	if err := l.Check(); err != nil {
		return nil, err
	}
	var result *value.Dict
	if trouble != nil {
		result = value.DictOf("result", false, "comment", trouble.Error(), "out", nil)
	} else {
		result = l.Load(ctx, job, m.device, text)
	}
	if !value.Truthy(result.Get("result")) {
		job.SetRetcode(1)
	}
	return result, nil
}

type loadConfigArgs struct {
	Filename string `arg:"filename" doc:"A path on the proxy's host, or a URL."`
	Text     string `arg:"text" doc:"The configuration itself."`
	Loading
	CommitJID string `arg:"commit_jid,unsupported"`
	Saltenv   string `arg:"saltenv,keyword" default:"base" doc:"The environment of the file."`
}

func (m module) loadConfig(ctx context.Context, job *fn.Job, a loadConfigArgs) (*value.Dict, error) {
	if (a.Filename == "") == (a.Text == "") {
		return nil, diag.Errorf(diag.Argument, diag.Pos{}, "net.load_config needs either filename or text")
	} else if a.Text != "" {
		return m.finish(ctx, job, a.Loading, a.Text, nil)
	}
	file, err := Fetch(ctx, job, m.sources, source.Ref{URL: a.Filename, Saltenv: a.Saltenv})
	if err != nil {
		return m.finish(ctx, job, a.Loading, "", fmt.Errorf("cannot read %s: %w", source.Ref{URL: a.Filename}, err))
	}
	return m.finish(ctx, job, a.Loading, file.Text, nil)
}

// A Template is configuration that has yet to be rendered.
type Template struct {
	Names      []string    `arg:"template_name" doc:"A path on the proxy's host or a URL, or a list of them."`
	Source     string      `arg:"template_source" doc:"The template itself, which outranks template_name."`
	Context    *value.Dict `arg:"context" doc:"Variables for the template."`
	Defaults   *value.Dict `arg:"defaults" doc:"Variables that context outranks."`
	Engine     string      `arg:"template_engine" default:"jinja" doc:"The template's language."`
	Saltenv    string      `arg:"saltenv" doc:"The environment of the templates."`
	Hashes     []string    `arg:"template_hash" doc:"The digest of each template on the web, or the URL of a list of them."`
	HashNames  []string    `arg:"template_hash_name" doc:"The entry to take from such a list."`
	SkipVerify bool        `arg:"skip_verify" doc:"Allow a template on the web without a digest."`
	Variables  *value.Dict `arg:",extra" doc:"More variables, which outrank context."`
}

// Render returns the configuration. saltenv is for a Template that names none.
func (t Template) Render(ctx context.Context, job *fn.Job, sources *source.Fetcher, saltenv string) (string, error) {
	how := source.Template{Engine: t.Engine, Variables: t.Defaults.Clone()}
	how.Variables.Update(t.Context)
	how.Variables.Update(t.Variables)
	saltenv = cmp.Or(t.Saltenv, saltenv)
	if t.Source != "" {
		return sources.RenderText(ctx, job, &diag.Source{Name: "template_source", Text: t.Source}, saltenv, how)
	} else if len(t.Names) == 0 {
		return "", diag.Errorf(diag.Argument, diag.Pos{}, "there is no template").WithHint("give template_name or template_source")
	}
	var whole strings.Builder
	for i, name := range t.Names {
		ref := source.Ref{URL: name, Saltenv: saltenv, Hash: nthOrLast(t.Hashes, i), HashName: nthOrLast(t.HashNames, i), SkipVerify: t.SkipVerify}
		text, err := sources.Render(ctx, job, ref, how)
		if err != nil {
			return "", err
		}
		whole.WriteString(strings.TrimSuffix(text, "\n") + "\n")
	}
	return whole.String(), nil
}

func nthOrLast(texts []string, n int) string {
	if len(texts) == 0 {
		return ""
	}
	return texts[min(n, len(texts)-1)]
}

type loadTemplateArgs struct {
	Template
	Loading
}

func (m module) loadTemplate(ctx context.Context, job *fn.Job, a loadTemplateArgs) (*value.Dict, error) {
	if err := a.RefuseSlips(); err != nil {
		return nil, err
	}
	text, err := a.Render(ctx, job, m.sources, "base")
	return m.finish(ctx, job, a.Loading, text, err)
}

// RefuseSlips keeps a mistyped safeguard from passing as a variable, which would commit for good.
func (t Template) RefuseSlips() error {
	if t.Variables.Has("dry_run") {
		return diag.Errorf(diag.Argument, t.Variables.Pos("dry_run"), "there is no argument 'dry_run'").
			WithHint("a dry run is test=True. A variable of that name goes in context")
	}
	for _, name := range t.Variables.Names() {
		if meant := diag.Nearest(name, []string{"commit_in", "commit_at", "revert_in", "revert_at"}); meant != "" && name != "commit_id" {
			return diag.Errorf(diag.Argument, t.Variables.Pos(name), "there is no argument '%s'", name).
				WithHint("did you mean '%s'? A variable of that name goes in context", meant)
		}
	}
	return nil
}
