package cmd

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/value"
)

// Runner runs users' commands, for this module and for the cmd states.
type Runner struct {
	Accounts *accounts.DB
	Sources  *source.Fetcher
	// Forget is called after each command, which may have changed anything on the host.
	Forget func()
}

// Result is how a command ended. Code is 0 for whatever counts as success.
type Result struct {
	proc.Result
	Background bool
}

// Dict gives the result in Salt's shape.
func (r Result) Dict() *value.Dict {
	var code value.Value = r.Code
	if r.Background {
		code = nil
	}
	return value.DictOf("pid", r.PID, "retcode", code, "stdout", r.Stdout, "stderr", r.Stderr)
}

// Run runs a command. An exit status other than 0 is no error.
func (r *Runner) Run(ctx context.Context, job *fn.Job, line Line, o Options) (Result, error) {
	if err := r.render(ctx, job, &line, &o); err != nil {
		return Result{}, err
	}
	command, err := r.command(ctx, job, line, o)
	if err != nil {
		return Result{}, err
	}
	program, _, _ := strings.Cut(strings.TrimSpace(line.String()), " ") // the rest may hold secrets
	if o.OutputLoglevel != "quiet" {
		job.Log.InfoContext(ctx, fmt.Sprintf("Executing command '%s' in directory '%s'", program, command.Dir))
	}
	defer r.Forget()
	if o.Background {
		pid, err := command.Start(ctx)
		return Result{Result: proc.Result{PID: pid}, Background: true}, err
	}
	ran, err := command.Run(ctx)
	if err != nil {
		return Result{}, err
	}
	result := o.judge(line, ran)
	o.log(ctx, job.Log, program, result)
	if o.HideOutput {
		result.Stdout, result.Stderr = "", ""
	}
	return result, nil
}

// render applies o.Template to the command and its directory, and clears it so that nothing is rendered twice.
func (r *Runner) render(ctx context.Context, job *fn.Job, line *Line, o *Options) (err error) {
	if o.Template == "" {
		return nil
	}
	texts := []*string{&line.Text, &o.Cwd}
	line.Words = slices.Clone(line.Words)
	for i := range line.Words {
		texts = append(texts, &line.Words[i])
	}
	for _, text := range texts {
		template := &diag.Source{Name: "<command>", Text: *text}
		if *text, err = r.Sources.RenderText(ctx, job, template, o.saltenv(job), source.Template{Engine: o.Template}); err != nil {
			return err
		}
	}
	o.Template = ""
	return nil
}

func (o Options) saltenv(job *fn.Job) string {
	return cmp.Or(o.Saltenv, job.Opts().Text("saltenv"), "base")
}

func (o Options) shell(ctx context.Context) string {
	return cmp.Or(o.Shell, proc.UsualShell(ctx))
}

// command turns the options into a description of a process.
func (r *Runner) command(ctx context.Context, job *fn.Job, line Line, o Options) (proc.Command, error) {
	c := proc.Command{
		Args: line.Words, Dir: o.Cwd, CleanEnv: o.CleanEnv, Stdin: o.Stdin, Umask: (*fs.FileMode)(o.Umask),
		Timeout: o.Timeout, MergeStderr: o.RedirectStderr != nil && *o.RedirectStderr,
	}
	if err := o.check(ctx, job.Log); err != nil {
		return c, err
	}
	if !o.StdinRawNewlines {
		c.Stdin = strings.ReplaceAll(c.Stdin, `\n`, "\n")
	}
	var err error
	if c.Args == nil && o.PythonShell != nil && *o.PythonShell {
		c.Args = proc.ShellWords(o.shell(ctx), line.Text)
	} else if c.Args == nil {
		if c.Args, err = proc.Words(line.Text); err != nil {
			return c, err
		}
	}
	login, err := r.login(ctx, o)
	if err != nil {
		return c, err
	}
	c.As, c.Env = login.identity, o.environment(ctx, login.environment(ctx, job.Log, o.shell(ctx)))
	if c.Dir == "" {
		if c.Dir = login.home; !isDirectory(c.Dir) || !files.Accessible(c.Dir, 0o1) {
			c.Dir = "/"
		}
	} else if !isDirectory(c.Dir) {
		return c, fmt.Errorf("the cwd '%s' is not the absolute path of an existing directory", c.Dir)
	}
	return c, nil
}

func (o Options) check(ctx context.Context, log *slog.Logger) error {
	if name := strings.ToLower(o.OutputEncoding); name != "" && name != "utf-8" && name != "utf8" {
		return fmt.Errorf("the output_encoding '%s' is not supported; pipe the command through iconv to get UTF-8", o.OutputEncoding)
	}
	for _, code := range o.SuccessRetcodes {
		if _, err := strconv.Atoi(code); err != nil {
			return fmt.Errorf("success_retcodes must be whole numbers, and '%s' is not", code)
		}
	}
	if o.UseVT {
		log.WarnContext(ctx, "use_vt has no effect: the command gets no terminal, and its output is shown when it ends")
	}
	return nil
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir() && filepath.IsAbs(path)
}

// environment returns the variables to lay over the job's, weakest first.
func (o Options) environment(ctx context.Context, login []string) []string {
	var env []string
	if o.ResetSystemLocale && !onWindows {
		env = []string{
			"LC_CTYPE=C", "LC_NUMERIC=C", "LC_TIME=C", "LC_COLLATE=C", "LC_MONETARY=C", "LC_MESSAGES=C", "LC_PAPER=C",
			"LC_NAME=C", "LC_ADDRESS=C", "LC_TELEPHONE=C", "LC_MEASUREMENT=C", "LC_IDENTIFICATION=C", "LANGUAGE=C",
		}
	}
	env = slices.Concat(env, login, o.Env)
	if o.PrependPath != "" {
		inherited, _ := scope.Of(ctx).Env.Lookup("PATH")
		env = append(env, "PATH="+o.PrependPath+string(filepath.ListSeparator)+cmp.Or(proc.Getenv(env, "PATH"), inherited))
	}
	return env
}

// judge tidies the output and applies the success_ options.
func (o Options) judge(line Line, ran proc.Result) Result {
	if ran.TimedOut {
		ran.Code, ran.Stderr = 1, ""
		ran.Stdout = fmt.Sprintf("%s : Timed out after %v seconds", line, o.Timeout.Seconds())
		return Result{Result: ran}
	}
	for _, stream := range []*string{&ran.Stdout, &ran.Stderr} {
		if *stream = strings.ToValidUTF8(*stream, "\uFFFD"); o.Rstrip {
			*stream = strings.TrimRightFunc(*stream, unicode.IsSpace)
		}
	}
	if slices.Contains(o.SuccessRetcodes, strconv.Itoa(ran.Code)) || o.SuccessStdout.foundIn(ran.Stdout) || o.SuccessStderr.foundIn(ran.Stderr) {
		ran.Code = 0
	}
	return Result{Result: ran}
}

func (l commaList) foundIn(text string) bool {
	return slices.ContainsFunc(l, func(item string) bool { return strings.Contains(text, item) })
}

func (o Options) log(ctx context.Context, log *slog.Logger, program string, result Result) {
	level := slog.LevelDebug
	switch o.OutputLoglevel {
	case "quiet":
		return
	case "info":
		level = slog.LevelInfo
	case "warning":
		level = slog.LevelWarn
	case "error", "critical":
		level = slog.LevelError
	}
	if result.Code != 0 && !o.IgnoreRetcode {
		level = slog.LevelError
		log.ErrorContext(ctx, fmt.Sprintf("Command '%s' failed with return code: %d", program, result.Code))
	}
	if o.HideOutput {
		return
	}
	if result.Stdout != "" {
		log.Log(ctx, level, "stdout: "+result.Stdout)
	}
	if result.Stderr != "" {
		log.Log(ctx, level, "stderr: "+result.Stderr)
	}
}
