package file

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/modules/file"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// cleaning is a request to empty a directory of what is not managed.
type cleaning struct {
	name  string // as the state gives it
	dir   files.Info
	keep  []string // relative paths
	spare []string // patterns
}

// keepList holds relative paths; true for one that is kept with all that is in it.
type keepList map[string]bool

func (k keepList) add(relative string, whole bool) {
	if !filepath.IsLocal(relative) {
		return
	}
	key := files.Key(relative)
	k[key] = k[key] || whole
	if relative != "." {
		k.add(filepath.Dir(relative), false)
	}
}

// keepList names what the required file states manage: all that is at their
// paths, or for a file.recurse that has run, what it copies.
func (m module) keepList(ctx context.Context, run *state.Run, c cleaning) keepList {
	keep := keepList{}
	for _, relative := range c.keep {
		keep.add(relative, false)
	}
	for _, name := range requiredFiles(run) {
		path := filepath.Clean(file.ExpandHome(ctx, m.accounts, name))
		relative, err := filepath.Rel(c.name, path)
		if err != nil {
			continue // the name is no path, like an accumulator's
		}
		copied, partly := m.copied.Load(files.Key(path))
		keep.add(relative, !partly)
		if partly {
			for _, inside := range copied.([]string) {
				keep.add(filepath.Join(relative, inside), false)
			}
		}
	}
	return keep
}

func requiredFiles(run *state.Run) []string {
	if run.Required == nil {
		return nil
	}
	return run.Required("file")
}

// clean plans the removals.
func (m module) clean(ctx context.Context, run *state.Run, c cleaning) ([]state.Step, error) {
	keep := m.keepList(ctx, run, c)
	if keep["."] {
		return nil, nil
	}
	var steps []state.Step
	var removed []value.Value
	err := m.fs.Walk(c.dir, func(relative string, entry files.Info) (enter bool, err error) {
		if whole, kept := keep[files.Key(relative)]; kept {
			return !whole, nil
		}
		if spared, err := m.matchesAny(run, c.spare, relative); spared || err != nil {
			return true, err
		}
		name := filepath.Join(c.name, relative)
		removed = append(removed, name)
		soFar := value.DictOf("removed", value.NewList(slices.Clip(removed)...)) // true even if a later step fails
		steps = append(steps, step("remove", "Removed", name, files.Remove{FS: m.fs, Path: entry.Path}, soFar))
		return false, nil
	})
	return steps, err
}

// matchesAny tries globs, and regular expressions that are marked by "E@".
func (m module) matchesAny(run *state.Run, patterns []string, text string) (bool, error) {
	for _, pattern := range patterns {
		expression, regular := strings.CutPrefix(pattern, "E@")
		if !regular {
			if pyre.Fnmatch(pattern, text) {
				return true, nil
			}
			continue
		}
		re, err := m.patterns.Compile(run.Job, expression, 0)
		if err != nil {
			return false, err
		}
		if match, err := re.Search(text); match != nil || err != nil {
			return match != nil, err
		}
	}
	return false, nil
}
