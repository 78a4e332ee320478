package file

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type prunedArgs struct {
	Name         string `arg:"name,required" doc:"Absolute path of the directory."`
	Recurse      bool   `arg:"recurse" doc:"Delete the empty directories inside it first."`
	IgnoreErrors bool   `arg:"ignore_errors" doc:"Recurse, and pass over directories that are not empty."`
	OlderThan    int    `arg:"older_than" doc:"Delete only directories that have not changed for this many days."`
}

// removeEmpty fails, rather than delete what has appeared in a directory since the plan.
type removeEmpty struct{ files.Remove }

func (r removeEmpty) Apply(context.Context) error {
	dir, err := r.FS.Lstat(r.Path)
	if err != nil {
		return err
	}
	defer r.FS.Forget()
	return os.Remove(dir.Path)
}

func (a prunedArgs) oldEnough(dir files.Info) bool {
	details, err := files.DetailsOf(dir)
	return a.OlderThan == 0 || err == nil && time.Since(details.Modified) > time.Duration(a.OlderThan)*24*time.Hour
}

// prunable lists what is to go of dir, which the state calls name, contents first.
func (m module) prunable(a prunedArgs, dir files.Info, name string) (doomed []string, _ error) {
	entries, err := m.fs.List(dir)
	if err != nil {
		return nil, err
	}
	left := len(entries)
	for _, entry := range entries {
		if entry.Kind != files.Dir || !a.Recurse && !a.IgnoreErrors {
			continue
		}
		path := filepath.Join(name, filepath.Base(entry.Path))
		inside, err := m.prunable(a, entry, path)
		if err != nil {
			return nil, err
		}
		if doomed = append(doomed, inside...); len(inside) > 0 && inside[len(inside)-1] == path {
			left--
		}
	}
	switch {
	case !a.oldEnough(dir) || a.OlderThan != 0 && left < len(entries): // losing an entry makes it new
	case left == 0:
		doomed = append(doomed, name)
	case !a.IgnoreErrors:
		return nil, fmt.Errorf("%s is not empty; set ignore_errors to True to prune around it", name)
	}
	return doomed, nil
}

func (m module) planPruned(ctx context.Context, _ *state.Run, a prunedArgs) (state.Plan, error) {
	name, dir, err := m.find(ctx, a.Name, false)
	if err != nil || dir.Kind != files.Dir {
		return state.Settled("Directory %s is not present", name), err
	}
	doomed, err := m.prunable(a, dir, name)
	if err != nil || len(doomed) == 0 {
		return state.Settled("There is nothing to prune in %s", name), err
	}
	var steps []state.Step
	for _, path := range doomed {
		steps = append(steps, state.Step{Effect: removeEmpty{files.Remove{FS: m.fs, Path: path}}})
	}
	changes := value.DictOf("deleted", name)
	if a.Recurse || a.IgnoreErrors {
		changes.Set("deleted", value.Strings(slices.Sorted(slices.Values(doomed))))
	}
	return state.Steps(append(steps, step("prune", "Pruned", name, nil, changes))...), nil
}
