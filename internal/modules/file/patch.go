package file

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

// Patch is a diff to apply to a file or directory with the patch program.
type Patch struct {
	Target  files.Info
	Diff    string
	Options []string
}

// Run runs the program, which asks no questions, with some more options.
func (p Patch) Run(ctx context.Context, more ...string) (proc.Result, error) {
	where := []string{"--", p.Target.Path}
	if p.Target.Kind == files.Dir {
		where = []string{"--directory", p.Target.Path}
	}
	command := proc.Tool(slices.Concat([]string{"patch", "--batch"}, p.Options, more, where)...)
	command.Stdin = p.Diff
	return command.Run(ctx)
}

// Ran describes a program's run as cmd.run_all does.
func Ran(result proc.Result) *value.Dict {
	tidy := func(output string) string { return strings.ToValidUTF8(strings.TrimRight(output, " \t\r\n"), "\uFFFD") }
	return value.DictOf("pid", result.PID, "retcode", result.Code, "stdout", tidy(result.Stdout), "stderr", tidy(result.Stderr))
}

type patchArgs struct {
	Original  string `arg:"originalfile,required" doc:"The file or directory."`
	PatchFile string `arg:"patchfile,required" doc:"The patch."`
	Options   string `arg:"options" doc:"More options for the patch program."`
	DryRun    bool   `arg:"dry_run" doc:"Only try it."`
}

func (m module) patch(ctx context.Context, _ *fn.Job, a patchArgs) (*value.Dict, error) {
	target, targetErr := m.existing(ctx, a.Original, true)
	_, diff, diffErr := m.text(ctx, a.PatchFile, false)
	options, err := proc.Split(a.Options)
	if err = errors.Join(targetErr, diffErr, err); err != nil {
		return nil, err
	}
	if a.DryRun {
		options = append(options, "--dry-run")
	}
	result, err := Patch{Target: target, Diff: diff, Options: options}.Run(ctx, "--forward", "--reject-file=-")
	return Ran(result), err
}
