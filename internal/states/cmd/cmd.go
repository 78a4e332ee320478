// Package cmd holds the states that run commands and scripts.
package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/cmd"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ runner *cmd.Runner }

// New returns the module's states.
func New(runner *cmd.Runner) []*state.Function {
	m := module{runner}
	const watching = "\n    - watch:\n      - file: /etc/aliases"
	return []*state.Function{
		state.Watchable("run", m.planRun, m.planRun, fn.Doc{
			Summary: "Run a command. Limit it with creates, unless, onlyif or onchanges.",
			Example: "make install:\n  cmd.run:\n    - cwd: /usr/src/tool\n    - creates: /usr/local/bin/tool",
		}),
		state.Watchable("wait", planWait[runArgs], m.planRun, fn.Doc{
			Summary: "Run a command only when a watched state changes.",
			Example: "newaliases:\n  cmd.wait:" + watching,
		}),
		state.Watchable("watch", planWait[runArgs], m.planRun, fn.Doc{
			Summary: "Another name for cmd.wait.",
			Example: "newaliases:\n  cmd.watch:" + watching,
		}),
		state.Watchable("script", m.planScript, m.planScript, fn.Doc{
			Summary: "Fetch a script and run it.",
			Example: "salt://scripts/seed.sh:\n  cmd.script:\n    - args: --quiet",
		}),
		state.Watchable("wait_script", planWait[scriptArgs], m.planScript, fn.Doc{
			Summary: "Fetch a script and run it only when a watched state changes.",
			Example: "salt://scripts/rebuild.sh:\n  cmd.wait_script:" + watching,
		}),
	}
}

type commonArgs struct {
	cmd.Options
	Stateful      stateful    `arg:"stateful" doc:"The output says what changed, as JSON or as a last line of key=value words. A list may give test_name, a command for dry runs."`
	IgnoreTimeout bool        `arg:"ignore_timeout" doc:"Count a timeout as success."`
	Extra         *value.Dict `arg:",extra"`
}

type runArgs struct {
	Name cmd.Line `arg:"name,required" doc:"The command, which a shell reads."`
	Root string   `arg:"root" doc:"Run it under this root directory."`
	commonArgs
}

type scriptArgs struct {
	Name     string      `arg:"name,required" doc:"The script's source, or with source any name; words after the first are its arguments."`
	Source   string      `arg:"source" doc:"A salt:// or web URL, or a local path."`
	Args     cmd.Line    `arg:"args" doc:"The script's arguments, as text or as a list."`
	Defaults *value.Dict `arg:"defaults" doc:"Variables for the template."`
	Context  *value.Dict `arg:"context" doc:"Variables that override the defaults."`
	commonArgs
}

func planWait[A any](context.Context, *state.Run, A) (state.Plan, error) {
	return state.Settled("Nothing that it watches has changed"), nil
}

func (m module) planRun(ctx context.Context, run *state.Run, a runArgs) (state.Plan, error) {
	options := a.options(run)
	preview := value.DictOf("cmd", a.Name.String())
	return a.plan(ctx, run, a.Name, preview, func(ctx context.Context, line cmd.Line) (cmd.Result, error) {
		if a.Root != "" {
			return m.runner.RunInside(ctx, run.Job, cmd.Chroot{Root: a.Root}, line, options)
		}
		return m.runner.Run(ctx, run.Job, line, options)
	})
}

func (m module) planScript(ctx context.Context, run *state.Run, a scriptArgs) (state.Plan, error) {
	variables := a.Extra.Clone()
	variables.Update(a.Defaults)
	variables.Update(a.Context)
	return a.plan(ctx, run, cmd.Line{Text: a.Name}, nil, func(ctx context.Context, line cmd.Line) (cmd.Result, error) {
		first, rest, _ := strings.Cut(line.Text, " ")
		script := cmd.Script{Source: cmp.Or(a.Source, first), Args: a.Args, Variables: variables}
		if script.Args.String() == "" {
			script.Args.Text = rest
		}
		return m.runner.RunScript(ctx, run.Job, script, a.options(run))
	})
}

func (a commonArgs) options(run *state.Run) cmd.Options {
	o := a.Options
	o.PythonShell, o.Saltenv = cmp.Or(o.PythonShell, new(true)), run.Saltenv
	return o
}

// plan is the one opaque step that runs line.
func (a commonArgs) plan(ctx context.Context, run *state.Run, line cmd.Line, preview *value.Dict, execute func(context.Context, cmd.Line) (cmd.Result, error)) (state.Plan, error) {
	perform := func(ctx context.Context, line cmd.Line) (state.Outcome, error) {
		result, err := execute(ctx, line)
		if _, missing := errors.AsType[*source.NotFoundError](err); missing {
			return state.Outcome{Changes: cmd.NoScript()}, err
		} else if err != nil {
			return state.Outcome{}, err
		}
		return a.outcome(line, result)
	}
	step := state.Opaque(`Command "`+line.String()+`" would be run`, preview, func(ctx context.Context) (state.Outcome, error) {
		return perform(ctx, line)
	})
	if a.Stateful.on {
		step.Preview = nil
	}
	// test_name is the user's own dry run, and so the one thing here that must know of test=True.
	if a.Stateful.testName != "" && value.Truthy(run.Job.Opts().Get("test")) {
		outcome, err := perform(ctx, cmd.Line{Text: a.Stateful.testName})
		if err != nil || outcome.Changes.Len() == 0 {
			return state.Plan{Comment: outcome.Comment, Changes: outcome.Changes}, err
		}
		step.Would, step.Preview = outcome.Comment, outcome.Changes
	}
	return state.Steps(step), nil
}

func (a commonArgs) outcome(line cmd.Line, result cmd.Result) (outcome state.Outcome, err error) {
	if result.TimedOut && a.IgnoreTimeout {
		result.Code = 0
	}
	outcome.Changes = result.Dict()
	if a.Stateful.on {
		outcome, err = interpret(result)
	}
	switch {
	case result.TimedOut && result.Code != 0:
		return outcome, fmt.Errorf(`the command "%s" was killed after %v`, line, a.Timeout)
	case result.Code != 0:
		return outcome, errors.Join(fmt.Errorf(`the command "%s" exited with status %d`, line, result.Code), err)
	}
	outcome.Comment = cmp.Or(outcome.Comment, `Command "`+line.String()+`" run`)
	return outcome, err
}
