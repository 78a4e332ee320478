package nr

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/device/terminal"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/nornir"
	"github.com/brine-project/brine/internal/value"
)

// pushing says how configuration is applied, with any plugin.
type pushing struct {
	pacing
	DryRun     bool          `arg:"dry_run,keyword" doc:"Return the diff, and change nothing."`
	Replace    bool          `arg:"replace,keyword" doc:"Make it the whole configuration."`
	Comment    string        `arg:"commit_message,keyword" doc:"The commit's comment."`
	RevertIn   time.Duration `arg:"revert_in,keyword" doc:"Seconds after which the device undoes a commit that is not confirmed."`
	Commit     value.Value   `arg:"commit,keyword" default:"true" doc:"Netmiko's options for the commit: comment, confirm, and confirm_delay in minutes."`
	FinalDelay time.Duration `arg:"commit_final_delay,keyword" doc:"Seconds after which to confirm the commit."`

	Batch       value.Value `arg:"batch,keyword" doc:"Has no effect: each line waits for its answer."`
	StopOnFail  value.Value `arg:"stop_on_failed,keyword" doc:"Has no effect: a push stops at the first line rejected."`
	StripPrompt value.Value `arg:"strip_prompt,keyword" doc:"Has no effect."`
	ExitMode    value.Value `arg:"exit_config_mode,keyword" doc:"Has no effect: a push always leaves configuration mode."`
}

type commitArgs struct {
	Comment string `arg:"comment"`
	Confirm bool   `arg:"confirm"`
	Minutes int    `arg:"confirm_delay" default:"10"`
}

func (p pushing) change() (terminal.Change, error) {
	var commit commitArgs
	given, _ := p.Commit.(*value.Dict)
	err := device.ReadOptions("commit", given, &commit)
	c := terminal.Change{Replace: p.Replace, DryRun: p.DryRun, Timeout: p.timeout()}
	if c.Comment, c.RevertIn = cmp.Or(p.Comment, commit.Comment), p.RevertIn; commit.Confirm {
		c.RevertIn = time.Duration(commit.Minutes) * time.Minute
	}
	return c, err
}

// work pushes the templates, one after another. As in Nornir, changed is true in a dry run that would change something.
func (p pushing) work(plugin, path, key string, templates *value.Dict) (work, error) {
	change, err := p.change()
	w := work{path: path, key: key, templates: templates}
	w.do = func(ctx context.Context, v *nornir.Visit, rendered *value.Dict) error {
		var pushed terminal.Result
		err := nornir.Change(ctx, v, plugin, openTerminal(v), func(ctx context.Context, s *terminal.Session) (err error) {
			c := change
			c.Text = configuration(rendered)
			pushed, err = p.push(ctx, s, c)
			return err
		})
		r := nornir.Result{Name: key, Changed: pushed.Changed || p.DryRun && pushed.Diff != "", Diff: pushed.Diff, Foreseen: p.DryRun, Err: err}
		if plugin != "napalm" && err == nil {
			r.Value = pushed.Output
		}
		v.Add(r)
		return nil
	}
	return w, err
}

func (p pushing) push(ctx context.Context, s *terminal.Session, c terminal.Change) (terminal.Result, error) {
	if value.Equal(p.Commit, false) && s.Platform().HasCandidate() {
		return terminal.Result{}, unsupported("commit=False on "+s.Platform().Name, "it would leave a candidate behind; use dry_run=True to see the diff")
	} else if c.DryRun && s.Platform().Running == "" {
		return terminal.Result{}, mistake("the platform %s has no configuration to compare with, %w", s.Platform().Name, device.ErrNoDryRun)
	}
	pushed, err := s.Push(ctx, c)
	if err == nil && pushed.Changed && c.RevertIn > 0 && p.FinalDelay > 0 {
		if err = pause(ctx, p.FinalDelay); err == nil {
			err = s.Confirm(ctx)
		}
	}
	return pushed, err
}

func configuration(rendered *value.Dict) string {
	var parts []string
	for _, texts := range rendered.All() {
		for _, text := range value.Listed(texts) {
			parts = append(parts, value.Str(text))
		}
	}
	return strings.Join(parts, "\n")
}

// oneTemplate returns the one of some arguments that was given.
func oneTemplate(function string, arguments *value.Dict) (*value.Dict, error) {
	given := &value.Dict{}
	for name, v := range arguments.All() {
		if value.Truthy(v) {
			given.Set(name, v)
		}
	}
	if given.Len() != 1 {
		return nil, mistake("%s needs exactly one of %s", function, strings.Join(arguments.Names(), ", "))
	}
	return given, nil
}

type cfgArgs struct {
	Args     []string    `arg:",rest" doc:"The lines."`
	Commands []string    `arg:"commands" doc:"The same."`
	Config   value.Value `arg:"config" doc:"The configuration, or a mapping of hosts to theirs."`
	Filename string      `arg:"filename" doc:"A file that holds it."`
	Plugin   string      `arg:"plugin" default:"napalm" doc:"Whose connection_options and result key to use: napalm, netmiko or scrapli."`
	pushing
	common
}

func (a cfgArgs) templates(function string) (*value.Dict, error) {
	return oneTemplate(function, value.DictOf("commands", value.Strings(slices.Concat(a.Args, a.Commands)), "config", a.Config, "filename", a.Filename))
}

func (m module) cfg(ctx context.Context, job *fn.Job, a cfgArgs) (value.Value, error) {
	key := a.Plugin + "_send_config"
	if a.Plugin == "napalm" {
		key = "napalm_configure"
	}
	templates, missing := a.templates("nr.cfg")
	w, err := a.work(a.Plugin, saltTasks+key, key, templates)
	if err := cmp.Or(checkPlugin(a.Plugin), missing, err); err != nil {
		return nil, err
	}
	w.details = true
	return m.run(ctx, job, a.common, w)
}

func (m module) cfgGen(ctx context.Context, job *fn.Job, a cfgArgs) (value.Value, error) {
	const key = "salt_cfg_gen"
	templates, err := a.templates("nr.cfg_gen")
	if err != nil {
		return nil, err
	}
	return m.run(ctx, job, a.common, work{path: saltTasks + key, key: key, templates: templates, do: func(_ context.Context, v *nornir.Visit, rendered *value.Dict) error {
		v.Add(nornir.Result{Name: key, Value: configuration(rendered)})
		return nil
	}})
}
