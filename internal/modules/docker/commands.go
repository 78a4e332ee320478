package docker

import (
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/brine-project/brine/internal/docker"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/draft"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/value"
)

func commands(d *Daemon) []*fn.Function {
	const example = "web 'ls -l /etc'"
	return []*fn.Function{
		acting(d, "run", runner("output"), "Run a command in a container, and return all that it wrote.", example),
		acting(d, "run_stdout", runner("stdout"), "Run a command in a container, and return its standard output.", example),
		acting(d, "run_stderr", runner("stderr"), "Run a command in a container, and return its standard error.", example),
		acting(d, "retcode", runner("retcode"), "Run a command in a container, and return its exit status.", example),
		acting(d, "run_all", runner(""), "Run a command in a container, and return its output and exit status.", example),
		acting(d, "copy_to", Session.copyTo, "Copy a file into a container.", "web salt://site/index.html /srv/index.html"),
		acting(d, "copy_from", Session.copyFrom, "Copy a file out of a container.", "web /etc/hosts /tmp/hosts"),
	}
}

type runArgs struct {
	nameArgs
	Command       string      `arg:"cmd,required" doc:"The command. It is split into words; for pipes and the like, use sh -c."`
	Driver        string      `arg:"exec_driver,unsupported" default:"docker-exec"`
	Stdin         string      `arg:"stdin" doc:"Its standard input."`
	Shell         bool        `arg:"python_shell" default:"true" doc:"Refuse the operators of a shell, which Salt would run on the host. When false, they are plain words."`
	LogLevel      string      `arg:"output_loglevel" default:"debug" doc:"Needs no effect: the output is never logged."`
	Terminal      bool        `arg:"use_vt,unsupported"`
	IgnoreRetcode bool        `arg:"ignore_retcode" doc:"Do not fail the job for its exit status."`
	KeepEnv       value.Value `arg:"keep_env" doc:"Variables of the minion to pass on. The container's own are always there."`
}

// runner makes the function that returns one part of a command's result, or for "" all of it.
func runner(part string) func(Session, context.Context, runArgs) (value.Value, error) {
	return func(s Session, ctx context.Context, a runArgs) (value.Value, error) {
		words, err := a.words()
		if err != nil {
			return nil, err
		}
		out, err := s.Exec(ctx, a.Name, docker.Exec{Args: words, Env: a.environment(ctx), Stdin: a.Stdin})
		if !a.IgnoreRetcode {
			s.Job.SetRetcode(out.Status)
		}
		trim := func(text string) string { return strings.TrimRight(text, " \t\r\n") }
		all := value.DictOf("pid", out.PID, "retcode", out.Status, "stdout", trim(out.Stdout), "stderr", trim(out.Stderr))
		switch part {
		case "":
			return all, err
		case "output":
			return trim(out.Both), err
		}
		return all.Get(part), err
	}
}

func (a runArgs) words() ([]string, error) {
	if operator := unquotedOperator(a.Command); operator != 0 && a.Shell {
		return nil, fmt.Errorf("the command has an unquoted %c, which Salt gives to the host's shell: write sh -c '...' to run it in the container", operator)
	}
	return proc.Split(a.Command)
}

func unquotedOperator(command string) rune {
	var quote, previous rune
	for _, r := range command {
		switch {
		case previous == '\\' && quote != '\'':
			r = 0
		case r == quote:
			quote = 0
		case quote == 0 && (r == '\'' || r == '"'):
			quote = r
		case quote == 0 && strings.ContainsRune("|&;<>$`", r):
			return r
		}
		previous = r
	}
	return 0
}

func (a runArgs) environment(ctx context.Context) (pairs []string) {
	for _, pair := range scope.Of(ctx).Env.Pairs() {
		if name, _, _ := strings.Cut(pair, "="); a.KeepEnv == true || value.Contains(docker.Items(a.KeepEnv), name) {
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

type copyArgs struct {
	nameArgs
	Source string `arg:"source,required" doc:"The file to copy."`
	Dest   string `arg:"dest,required" doc:"The absolute path of the copy, or of a folder for it."`
}

type placingArgs struct {
	Overwrite bool `arg:"overwrite" doc:"Replace a file that is there."`
	MakeDirs  bool `arg:"makedirs" doc:"Make the folders above it."`
}

// place returns the path of the copy. has reports whether something is at a path, which ends in "/." if that must be a folder.
func (p placingArgs) place(a copyArgs, has func(string) (bool, error)) (string, error) {
	dest := a.Dest
	if !path.IsAbs(dest) {
		return "", fmt.Errorf("dest must be an absolute path, not %s", dest)
	}
	if folder, _ := has(dest + "/."); folder { // a file is an error here
		dest = path.Join(dest, path.Base(a.Source))
	}
	if taken, err := has(dest); err != nil {
		return "", err
	} else if taken && !p.Overwrite {
		return "", fmt.Errorf("%s exists: use overwrite=True to replace it", dest)
	}
	if above, _ := has(path.Dir(dest) + "/."); !above && !p.MakeDirs {
		return "", fmt.Errorf("there is no folder %s: use makedirs=True to make it", path.Dir(dest))
	}
	return dest, nil
}

type copyToArgs struct {
	copyArgs
	Driver string `arg:"exec_driver,unsupported" default:"docker-exec"`
	placingArgs
}

func (s Session) copyTo(ctx context.Context, a copyToArgs) (bool, error) {
	if _, err := s.Inspect(ctx, docker.Container, a.Name); err != nil {
		return false, err
	}
	dest, err := a.place(a.copyArgs, func(path string) (bool, error) { return s.Has(ctx, a.Name, path) })
	if err != nil {
		return false, err
	}
	return true, s.Reading(ctx, a.Source, "", func(content *io.SectionReader) error { return s.PutFile(ctx, a.Name, dest, content) })
}

type copyFromArgs struct {
	copyArgs
	placingArgs
}

func (s Session) copyFrom(ctx context.Context, a copyFromArgs) (bool, error) {
	dest, err := a.place(a.copyArgs, func(path string) (bool, error) {
		_, err := os.Lstat(path)
		return err == nil, nil
	})
	if err == nil {
		err = os.MkdirAll(filepath.Dir(dest), 0o755)
	}
	if err != nil {
		return false, err
	}
	return true, draft.Replace(dest, func(file *os.File) error {
		mode, err := s.GetFile(ctx, a.Name, a.Source, file)
		if err != nil {
			return err
		}
		return file.Chmod(mode)
	})
}
