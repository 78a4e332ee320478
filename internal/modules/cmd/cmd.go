// Package cmd is the execution module that runs commands and scripts.
package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

const onWindows = runtime.GOOS == "windows"

type module struct{ runner *Runner }

// New returns the module's functions.
func New(runner *Runner) []*fn.Function {
	m := module{runner}
	stdout := func(r Result) value.Value { return r.Stdout }
	stderr := func(r Result) value.Value { return r.Stderr }
	code := func(r Result) value.Value { return r.Code }
	all := func(r Result) value.Value { return r.Dict() }
	pid := func(r Result) value.Value { return value.DictOf("pid", r.PID) }
	merged := Options{RedirectStderr: new(true)}
	return []*fn.Function{
		m.declare("run", merged, stdout, "Run a command and return its output, errors included."),
		m.declare("shell", Options{RedirectStderr: new(true), PythonShell: new(true)}, stdout, "Run a command through a shell and return its output."),
		m.declare("run_stdout", Options{}, stdout, "Run a command and return its standard output."),
		m.declare("run_stderr", Options{}, stderr, "Run a command and return its standard error."),
		m.declare("run_all", Options{}, all, "Run a command and return its process id, exit status and both outputs."),
		m.declare("retcode", merged, code, "Run a command and return its exit status."),
		m.declare("run_bg", Options{Background: true}, pid, "Start a command and return its process id without waiting."),
		fn.Acting("run_chroot", m.runChroot, fn.Doc{Summary: "Run a command under another root directory.", Example: "salt '*' cmd.run_chroot /srv/image 'apt-get update'"}),
		fn.Acting("script", m.script, fn.Doc{Summary: "Fetch a script and run it.", Example: "salt '*' cmd.script salt://scripts/report.sh 'daily --short'"}),
		fn.Acting("script_retcode", m.scriptRetcode, fn.Doc{Summary: "Fetch a script, render it with Jinja, run it and return its exit status.", Example: "salt '*' cmd.script_retcode salt://scripts/check.sh"}),
		fn.Acting("exec_code", m.execCode, fn.Doc{Summary: "Run a piece of code with an interpreter and return its standard output.", Example: "salt '*' cmd.exec_code perl 'print 6 * 7'"}),
		fn.Acting("exec_code_all", m.execCodeAll, fn.Doc{Summary: "Run a piece of code with an interpreter and return all that cmd.run_all does.", Example: "salt '*' cmd.exec_code_all perl 'print 6 * 7'"}),
		fn.Acting("powershell", m.powershell, fn.Doc{Summary: "Run commands in PowerShell and return their output as data.", Example: "salt '*' cmd.powershell 'Get-Service W32Time | Select-Object Name, Status'"}),
		fn.ReadOnly("which", which, fn.Doc{Summary: "Return the path of a program, or None.", Example: "salt '*' cmd.which git"}),
		fn.ReadOnly("which_bin", whichBin, fn.Doc{Summary: "Return the path of the first of several programs that is installed.", Example: "salt '*' cmd.which_bin '[pip3, pip]'"}),
		fn.ReadOnly("has_exec", hasExec, fn.Doc{Summary: "Report whether a program is installed.", Example: "salt '*' cmd.has_exec git"}),
		fn.ReadOnly("shells", shells, fn.Doc{Summary: "List the login shells in /etc/shells.", Example: "salt '*' cmd.shells"}),
	}
}

type runArgs struct {
	Cmd Line `arg:"cmd,required" doc:"The command, as text or as a list of words."`
	Options
	RaiseErr bool        `arg:"raise_err,keyword" doc:"Fail, instead of returning, when the command does."`
	Extra    *value.Dict `arg:",extra"`
}

// declare makes one of the functions that differ only in their defaults and in
// which part of the result they return.
func (m module) declare(name string, defaults Options, pick func(Result) value.Value, summary string) *fn.Function {
	body := func(ctx context.Context, job *fn.Job, a runArgs) (value.Value, error) {
		a.RedirectStderr = cmp.Or(a.RedirectStderr, defaults.RedirectStderr)
		a.PythonShell = cmp.Or(a.PythonShell, defaults.PythonShell)
		a.Background = a.Background || defaults.Background
		result, err := call(ctx, job, name, a.Cmd, a.Options, func(o Options) (Result, error) {
			return m.runner.Run(ctx, job, a.Cmd, o)
		})
		if err == nil && a.RaiseErr && result.Code != 0 {
			err = fmt.Errorf("the command exited with status %d: %s", result.Code, cmp.Or(result.Stderr, result.Stdout))
		}
		return pick(result), err
	}
	return fn.Acting(name, body, fn.Doc{Summary: summary, Example: "salt '*' cmd." + name + " 'df -h /'"})
}

// call surrounds a run with what concerns the job: a command that an operator
// published gets a shell and must be permitted, and its status becomes the job's.
func call(ctx context.Context, job *fn.Job, function string, line Line, o Options, run func(Options) (Result, error)) (Result, error) {
	published := slices.Contains(value.Listed(job.Publication.Get("fun")), value.Value("cmd."+function))
	if published {
		if err := permit(ctx, job, line.String()); err != nil {
			return Result{}, err
		}
	}
	o.PythonShell = cmp.Or(o.PythonShell, new(published || onWindows || job.Opts().Get("cmd_safe") == false))
	result, err := run(o)
	if o.IgnoreRetcode {
		job.SetRetcode(0)
	} else if err == nil {
		job.SetRetcode(result.Code)
	}
	return result, err
}

// permit applies cmd_blacklist_glob and cmd_whitelist_glob, which grains and pillar may set too.
func permit(ctx context.Context, job *fn.Job, command string) error {
	for _, option := range []string{"cmd_blacklist_glob", "cmd_whitelist_glob"} {
		globs, err := job.Call(ctx, "config.get", bind.Positional(option))
		if err != nil {
			return err
		}
		matched := slices.ContainsFunc(value.Listed(globs), func(glob value.Value) bool { return pyre.Fnmatch(value.Str(glob), command) })
		if value.Truthy(globs) && matched == (option == "cmd_blacklist_glob") {
			return fmt.Errorf(`the shell command "%s" is not permitted by %s`, command, option)
		}
	}
	return nil
}

type chrootArgs struct {
	Root string `arg:"root,required" doc:"The new root directory."`
	Cmd  Line   `arg:"cmd,required" doc:"The command, which a shell inside reads."`
	Options
	Binds []string    `arg:"binds,keyword" doc:"Host directories to show at the same place inside."`
	Extra *value.Dict `arg:",extra"`
}

func (m module) runChroot(ctx context.Context, job *fn.Job, a chrootArgs) (*value.Dict, error) {
	result, err := call(ctx, job, "run_chroot", a.Cmd, a.Options, func(o Options) (Result, error) {
		return m.runner.RunInside(ctx, job, Chroot{Root: a.Root, Binds: a.Binds}, a.Cmd, o)
	})
	return result.Dict(), err
}

type scriptArgs struct {
	Source string `arg:"source,required" doc:"A salt:// or web URL, or a local path."`
	Args   Line   `arg:"args" doc:"The script's arguments, as text or as a list."`
	Options
	Context *value.Dict `arg:"context,keyword" doc:"Variables for the template."`
	Extra   *value.Dict `arg:",extra" doc:"More variables for the template."`
}

func (m module) script(ctx context.Context, job *fn.Job, a scriptArgs) (*value.Dict, error) {
	return m.runScript(ctx, job, "script", a)
}

func (m module) scriptRetcode(ctx context.Context, job *fn.Job, a scriptArgs) (value.Value, error) {
	a.Template = cmp.Or(a.Template, "jinja")
	result, err := m.runScript(ctx, job, "script_retcode", a)
	return result.Get("retcode"), err
}

func (m module) runScript(ctx context.Context, job *fn.Job, function string, a scriptArgs) (*value.Dict, error) {
	variables := a.Extra.Clone()
	variables.Update(a.Context)
	result, err := call(ctx, job, function, Line{Text: a.Source + " " + a.Args.String()}, a.Options, func(o Options) (Result, error) {
		return m.runner.RunScript(ctx, job, Script{Source: a.Source, Args: a.Args, Variables: variables}, o)
	})
	if _, missing := errors.AsType[*source.NotFoundError](err); missing {
		job.Log.ErrorContext(ctx, err.Error())
		return NoScript(), nil
	}
	return result.Dict(), err
}

type codeArgs struct {
	Lang string `arg:"lang,required" doc:"The interpreter, such as python3."`
	Code string `arg:"code,required" doc:"The program's text."`
	Options
	Args  []string    `arg:"args,keyword" doc:"Arguments for the program."`
	Extra *value.Dict `arg:",extra"`
}

func (m module) execCode(ctx context.Context, job *fn.Job, a codeArgs) (value.Value, error) {
	result, err := m.runCode(ctx, job, "exec_code", a)
	return result.Stdout, err
}

func (m module) execCodeAll(ctx context.Context, job *fn.Job, a codeArgs) (*value.Dict, error) {
	result, err := m.runCode(ctx, job, "exec_code_all", a)
	return result.Dict(), err
}

func (m module) runCode(ctx context.Context, job *fn.Job, function string, a codeArgs) (Result, error) {
	return call(ctx, job, function, Line{Text: a.Lang + " " + a.Code}, a.Options, func(o Options) (Result, error) {
		return m.runner.runFile(ctx, job, files.Text(a.Code), "", o, func(file string) Line {
			words := append([]string{a.Lang, file}, a.Args...)
			for i, word := range words {
				words[i] = proc.Word(word)
			}
			return Line{Text: strings.Join(words, " ")}
		})
	})
}

type programArgs struct {
	Cmd string `arg:"cmd,required" doc:"The program's name."`
}

type programsArgs struct {
	Cmds []string `arg:"cmds,required" doc:"Names of programs, in order of preference."`
}

func which(ctx context.Context, job *fn.Job, a programArgs) (value.Value, error) {
	return whichBin(ctx, job, programsArgs{Cmds: []string{a.Cmd}})
}

func whichBin(ctx context.Context, _ *fn.Job, a programsArgs) (value.Value, error) {
	for _, program := range a.Cmds {
		if path := proc.Which(ctx, program); path != "" {
			return path, nil
		}
	}
	return nil, nil
}

func hasExec(ctx context.Context, _ *fn.Job, a programArgs) (bool, error) {
	return proc.Which(ctx, a.Cmd) != "", nil
}

func shells(context.Context, *fn.Job, fn.NoArgs) ([]string, error) {
	data, err := os.ReadFile("/etc/shells")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var paths []string
	for line := range strings.Lines(string(data)) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			paths = append(paths, line)
		}
	}
	return paths, nil
}
