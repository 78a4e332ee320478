package file

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// claim is a path that a state of this job manages.
type claim struct {
	path string
	only []string // for file.recurse, the relative paths that it copies; nil for all that is there
}

// claims remembers which state manages what, so that `clean` can tell what its requisites name.
type claims struct {
	mu   sync.Mutex
	byID map[string][]claim
}

// add records a claim, in place of the one just made on the same path.
func (c *claims) add(id string, made claim) {
	c.mu.Lock()
	defer c.mu.Unlock()
	list := c.byID[id]
	if n := len(list); n > 0 && filepath.Clean(list[n-1].path) == filepath.Clean(made.path) {
		list = list[:n-1]
	}
	c.byID[id] = append(list, made)
}

// named returns the claims of the states that a requisite names: by ID, by name or by a glob.
func (c *claims) named(target string) []claim {
	c.mu.Lock()
	defer c.mu.Unlock()
	if list, ok := c.byID[target]; ok {
		return list
	}
	var found []claim
	for id, list := range c.byID {
		for _, made := range list {
			if pyre.Fnmatch(target, id) || pyre.Fnmatch(target, made.path) {
				found = append(found, made)
			}
		}
	}
	if found == nil && filepath.IsAbs(target) {
		return []claim{{path: target}}
	}
	return found
}

// cleaning is a request to empty a directory of what is not managed.
type cleaning struct {
	name    string // as the state gives it
	dir     files.Info
	require []value.Value
	keep    []string // relative paths
	spare   []string // patterns
}

// keepList holds relative paths; true for one that is kept with all that is in it.
type keepList map[string]bool

func (k keepList) add(relative string, whole bool) {
	if !filepath.IsLocal(relative) {
		return
	}
	k[relative] = k[relative] || whole
	if relative != "." {
		k.add(filepath.Dir(relative), false)
	}
}

func (m module) keepList(c cleaning) (keepList, error) {
	keep := keepList{}
	for _, relative := range c.keep {
		keep.add(relative, false)
	}
	for _, requisite := range c.require {
		entry, ok := value.Sole(requisite)
		if !ok || entry.Key != "file" {
			continue
		}
		found := m.claims.named(value.Str(entry.Value))
		if found == nil {
			return nil, fmt.Errorf("nothing was cleaned, since the required state '%v' was skipped and its path is unknown; require it by its path", entry.Value)
		}
		for _, made := range found {
			relative, _ := filepath.Rel(c.name, made.path) // both are absolute
			keep.add(relative, made.only == nil)
			for _, inside := range made.only {
				keep.add(filepath.Join(relative, inside), false)
			}
		}
	}
	return keep, nil
}

// clean plans the removals.
func (m module) clean(run *state.Run, c cleaning) ([]state.Step, error) {
	keep, err := m.keepList(c)
	if err != nil || keep["."] {
		return nil, err
	}
	var steps []state.Step
	var removed []value.Value
	err = m.fs.Walk(c.dir, func(relative string, entry files.Info) (enter bool, err error) {
		if whole, kept := keep[relative]; kept {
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
