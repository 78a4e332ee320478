package libraries

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/modules/file/source"
)

// Call says whose salt:// files a command reads.
type Call struct {
	Job     *fn.Job
	Saltenv string
}

// ReadRequirements returns the lines of a requirements file, without comments.
func (p Pip) ReadRequirements(ctx context.Context, call Call, file string) (lines []string, err error) {
	if !strings.Contains(file, "://") && !filepath.IsAbs(file) {
		file = filepath.Join(cmp.Or(p.Env.Cwd, "/"), file)
	}
	data, err := p.Sources.Read(ctx, call.Job, source.Ref{URL: file, Saltenv: call.Saltenv, SkipVerify: true})
	if notFound, ok := errors.AsType[*source.NotFoundError](err); ok && notFound.Local {
		err = AbsentError{err}
	}
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\ufeff")) {
		if line, _, _ = strings.Cut(" "+line, " #"); strings.TrimSpace(line) != "" {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines, err
}

// Install runs pip install through run.
func (p Pip) Install(ctx context.Context, call Call, how PipInstall, packages []string, run func(proc.Command) error) error {
	return p.withRequirements(ctx, call, how.Requirements, how.flags(), packages, func(command proc.Command) error {
		command.Env = append(command.Env, how.env()...)
		return run(command)
	})
}

// Uninstall runs pip uninstall through run.
func (p Pip) Uninstall(ctx context.Context, call Call, requirements, packages []string, run func(proc.Command) error) error {
	return p.withRequirements(ctx, call, requirements, flags{"uninstall", "--yes"}, packages, run)
}

// withRequirements copies salt:// files to where pip's user can read them, for as long as it runs.
func (p Pip) withRequirements(ctx context.Context, call Call, requirements []string, f flags, packages []string, run func(proc.Command) error) error {
	command, err := p.command(ctx, f...)
	if err = errors.Join(err, checkOperands(packages...)); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "brine-pip-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	for _, file := range splitCommas(requirements...) {
		if path, ok := strings.CutPrefix(file, "salt://"); ok {
			if file, err = p.stage(ctx, call, dir, path); err != nil {
				return err
			}
		}
		command.Args = append(command.Args, "--requirement="+file)
	}
	if command.As != nil { // only now, so that the user cannot plant links in it
		if err := os.Chown(dir, command.As.UID, command.As.GID); err != nil {
			return err
		}
	}
	command.Args = append(command.Args, packages...)
	return run(command)
}

// stage copies a file of the file server into dir, with those that it includes.
func (p Pip) stage(ctx context.Context, call Call, dir, path string) (string, error) {
	copied := filepath.Join(dir, filepath.Clean("/"+path))
	if _, err := os.Stat(copied); err == nil {
		return copied, nil
	}
	lines, err := p.ReadRequirements(ctx, call, "salt://"+path)
	if err == nil {
		err = machine.Effects{
			files.MakeDir{FS: p.FS, Path: filepath.Dir(copied), Attrs: files.Attrs{Mode: new(files.Mode(0o755))}},
			files.Write{FS: p.FS, Path: copied, Content: files.Text(machine.Text(lines)), Attrs: files.Attrs{Mode: new(files.Mode(0o644))}},
		}.Apply(ctx)
	}
	for i := 0; i < len(lines) && err == nil; i++ {
		words := strings.Fields(strings.Replace(lines[i], "=", " ", 1))
		includes := len(words) == 2 && slices.Contains([]string{"-r", "--requirement", "-c", "--constraint"}, words[0])
		if includes && !filepath.IsAbs(words[1]) && !strings.Contains(words[1], "://") {
			_, err = p.stage(ctx, call, dir, filepath.Join(filepath.Dir(path), words[1]))
		}
	}
	return copied, err
}
