// Package rsync holds the state that keeps a directory like another, with rsync.
package rsync

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/modules/rsync"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ fs *files.FS }

// New returns the module's states.
func New(view *files.FS) []*state.Function {
	return []*state.Function{state.Declare("synchronized", module{view}.plan, fn.Doc{
		Summary: "Keep a directory like a source, with rsync.",
		Example: "/backup/shop:\n  rsync.synchronized:\n    - source: /srv/shop/\n    - delete: true",
	})}
}

type synchronizedArgs struct {
	Name   string `arg:"name,required" doc:"Absolute path of the directory."`
	Source string `arg:"source,required" doc:"The source, as rsync takes it."`
	rsync.Options
	Prepare bool `arg:"prepare" doc:"Create the directory if it is missing."`
}

// marker sets the names of changed files apart from all else that rsync prints.
const marker = "brine:"

// changes runs rsync, and returns what it copied and deleted; nil if that is nothing.
func (a synchronizedArgs) changes(ctx context.Context, more ...string) (*value.Dict, error) {
	a.Additional = slices.DeleteFunc(slices.Clone(a.Additional), func(option string) bool { return option == "-q" || option == "--quiet" }) // it would hide them
	command, err := a.Command(a.Source, a.Name, append(more, "--out-format="+marker+"%i:%n%L")...)
	if err != nil {
		return nil, err
	}
	output, err := command.Output(ctx)
	var copied, deleted []string
	for line := range strings.Lines(output) {
		item, marked := strings.CutPrefix(strings.TrimSuffix(line, "\n"), marker)
		if kind, name, _ := strings.Cut(item, ":"); marked && strings.HasPrefix(kind, "*deleting") {
			deleted = append(deleted, name)
		} else if marked {
			copied = append(copied, name)
		}
	}
	if copied == nil && deleted == nil {
		return nil, err
	}
	listed := func(names []string) string {
		return cmp.Or(strings.Join(slices.Sorted(slices.Values(names)), "\n"), "N/A")
	}
	return value.DictOf("copied", listed(copied), "deleted", listed(deleted)), err
}

func (m module) plan(ctx context.Context, _ *state.Run, a synchronizedArgs) (state.Plan, error) {
	dir, err := m.fs.Stat(a.Name)
	switch {
	case err != nil:
		return state.Plan{}, err
	case proc.Which(ctx, "rsync") == "":
		return state.Plan{}, state.Missing("the program 'rsync' is not installed")
	case !dir.Exists() && !a.Prepare && !a.Force:
		return state.Plan{}, state.Missing("there is no directory %s; set prepare to True to make it", a.Name)
	}
	var steps []state.Step
	var preview *value.Dict
	if !dir.Exists() && a.Prepare && !a.DryRun {
		steps = append(steps, state.Step{Effect: files.MakeDir{FS: m.fs, Path: a.Name}})
	} else if preview, err = a.changes(ctx, "--dry-run"); err != nil || preview == nil {
		return state.Settled("%s is like its source", a.Name), err
	} else if a.DryRun {
		return state.Settled("Without dryrun, rsync would copy:\n%s\nand delete:\n%s", preview.Text("copied"), preview.Text("deleted")), nil
	}
	return state.Steps(append(steps, state.Opaque("Would synchronize "+a.Name, preview, func(ctx context.Context) (state.Outcome, error) {
		changes, err := a.changes(ctx)
		return state.Outcome{Changes: changes, Comment: "Synchronized " + a.Name}, err
	}))...), nil
}
