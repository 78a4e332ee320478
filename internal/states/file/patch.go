package file

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/modules/file"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type patchArgs struct {
	Name string `arg:"name,required" doc:"Absolute path of the file or directory."`
	sourceArgs
	templateArgs
	Options    string      `arg:"options" doc:"More options for the patch program."`
	RejectFile string      `arg:"reject_file" doc:"Where to keep the parts that do not fit, for a single file."`
	Strip      *int        `arg:"strip" doc:"How many leading directories to drop from the paths in a patch for a directory."`
	Extra      *value.Dict `arg:",extra"`
}

// patchCommand returns the run of patch that applies the state's patch.
func (m module) patchCommand(ctx context.Context, run *state.Run, a patchArgs, target files.Info) (file.Patch, error) {
	options, err := proc.Split(a.Options)
	if err != nil {
		return file.Patch{}, err
	}
	for _, option := range options {
		for _, own := range []string{"-N", "--forward", "-r", "--reject-file", "-o", "--output"} {
			if strings.HasPrefix(option, own) {
				return file.Patch{}, fmt.Errorf("the option %s is the state's own to give; take it out of options", option)
			}
		}
	}
	if a.Strip != nil {
		options = slices.Insert(options, 0, "-p"+strconv.Itoa(*a.Strip))
	}
	if len(a.Source) == 0 {
		return file.Patch{}, errors.New("give the patch as source")
	}
	want, err := m.wanted(ctx, run, &managedArgs{Name: a.Name, sourceArgs: a.sourceArgs, templateArgs: a.templateArgs}, files.Info{})
	if err != nil {
		return file.Patch{}, err
	}
	diff, err := want.content.Bytes()
	return file.Patch{Target: target, Diff: string(diff), Options: options}, err
}

func (m module) planPatch(ctx context.Context, run *state.Run, a patchArgs) (state.Plan, error) {
	path, target, err := m.find(ctx, a.Name, true)
	switch {
	case err != nil:
		return state.Plan{}, err
	case proc.Which(ctx, "patch") == "":
		return state.Plan{}, state.Missing("the program 'patch' is not installed")
	case !target.Exists() || !files.Accessible(target.Path, 0): // patch cannot see what a dry run has assumed
		return state.Plan{}, state.Missing("%s cannot be patched, as it does not exist", path)
	}
	patch, err := m.patchCommand(ctx, run, a, target)
	if err != nil {
		return state.Plan{}, err
	}
	trial, err := patch.Run(ctx, "--forward", "--dry-run")
	if err != nil {
		return state.Plan{}, err
	}
	if trial.Code != 0 {
		if undo, err := patch.Run(ctx, "--reverse", "--force", "--dry-run"); err != nil || undo.Code == 0 {
			return state.Settled("%s is patched already", path), err
		}
		misfit := fmt.Errorf("the patch does not fit, so %s is unchanged: %w", path, &proc.ExitError{Program: "patch", Result: trial})
		if a.RejectFile == "" || target.Kind == files.Dir {
			return state.Plan{}, misfit
		}
		return state.Steps(state.Opaque(misfit.Error(), nil, func(ctx context.Context) (state.Outcome, error) {
			_, err := patch.Run(ctx, "--forward", "--output="+os.DevNull, "--reject-file="+a.RejectFile)
			return state.Outcome{}, errors.Join(misfit, err)
		})), nil
	}
	return state.Steps(state.Opaque("Would patch "+path, file.Ran(trial), func(ctx context.Context) (state.Outcome, error) {
		result, err := patch.Run(ctx, "--forward")
		if err == nil && result.Code != 0 {
			err = &proc.ExitError{Program: "patch", Result: result}
		}
		return state.Outcome{Changes: file.Ran(result), Comment: "Patched " + path}, err
	})), nil
}
