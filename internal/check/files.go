package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fileserver"
)

const (
	mostEntries = 500_000 // links can make a small folder look endless
	largestFile = 32 << 20
)

// errOpaque is the cause of failing to learn something that a real run would know.
var errOpaque = errors.New("brine check cannot see this")

// files is a fileserver.Client over roots. It lists them once, and opens nothing that is not in that list.
type files struct {
	envs    map[string]*listing
	skipped []string
	entries int
}

type listing struct {
	byPath      map[string]entry
	paths, dirs []string
	// outside holds the links that cannot be followed, each of which may be a file or a folder.
	outside []string
}

type entry struct {
	root *Root
	name string
}

func newFiles(roots []Root) (*files, error) {
	f := &files{envs: map[string]*listing{}}
	for _, root := range roots {
		env := cmp.Or(root.Env, "base")
		if f.envs[env] == nil {
			f.envs[env] = &listing{byPath: map[string]entry{}}
		}
		if err := f.walk(f.envs[env], &root, ".", nil); err != nil {
			return nil, err
		}
	}
	for _, l := range f.envs {
		slices.Sort(l.dirs)
		l.paths, l.dirs = slices.Sorted(maps.Keys(l.byPath)), slices.Compact(l.dirs)
	}
	return f, nil
}

func (f *files) walk(l *listing, root *Root, dir string, above []fs.FileInfo) error {
	own, err := fs.Stat(root.FS, dir)
	if err != nil || slices.ContainsFunc(above, func(other fs.FileInfo) bool { return os.SameFile(own, other) }) {
		return err
	}
	children, err := fs.ReadDir(root.FS, dir)
	if err != nil {
		return fmt.Errorf("reading %s: %w", root.Name, err)
	}
	if f.entries += len(children); f.entries > mostEntries {
		return fmt.Errorf("%s holds more than %d files: name the folder of the states alone", root.Name, mostEntries)
	}
	l.dirs = append(l.dirs, path.Join(root.Mount, dir))
	for _, child := range children {
		name, mode := path.Join(dir, child.Name()), child.Type()
		served := path.Join(root.Mount, name)
		if mode&fs.ModeSymlink != 0 {
			target, err := fs.Stat(root.FS, name)
			if err != nil {
				l.outside = append(l.outside, served)
				f.skipped = append(f.skipped, path.Join(root.Name, name)+": the link leads out of the tree, or nowhere")
				continue
			}
			mode = target.Mode()
		}
		if _, hidden := l.byPath[served]; mode.IsRegular() && !hidden {
			l.byPath[served] = entry{root, name}
		} else if mode.IsDir() && child.Name() != ".git" {
			if err := f.walk(l, root, name, append(above, own)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *files) in(saltenv string) *listing { return cmp.Or(f.envs[saltenv], &listing{}) }

// hides reports whether a path may exist where the check cannot look.
func (f *files) hides(saltenv, name string) bool {
	return f.envs[saltenv] == nil || slices.ContainsFunc(f.envs[saltenv].outside, func(link string) bool { return strings.HasPrefix(name+"/", link+"/") })
}

// mayHaveSLS reports whether any environment has an SLS file of this name, or may have it behind a link.
func (f *files) mayHaveSLS(name string) bool {
	stem := strings.ReplaceAll(name, ".", "/")
	for env, l := range f.envs {
		for _, file := range []string{stem + ".sls", stem + "/init.sls"} {
			if _, ok := l.byPath[file]; ok || f.hides(env, file) {
				return true
			}
		}
	}
	return false
}

// shown returns the name that the user knows a file by. Of several environments, the first that has it counts.
func (f *files) shown(name string, envs ...string) string {
	for _, env := range append(envs, slices.Sorted(maps.Keys(f.envs))...) {
		if e, ok := f.in(env).byPath[name]; ok {
			return path.Join(e.root.Name, e.name)
		}
	}
	return name
}

func (f *files) Read(ctx context.Context, saltenv, name string) ([]byte, error) {
	if ctx.Err() != nil { // parsing cannot be stopped
		return nil, context.Cause(ctx)
	}
	e, ok := f.in(saltenv).byPath[path.Clean(name)]
	if !ok && f.hides(saltenv, name) {
		return nil, errOpaque
	} else if !ok {
		return nil, fileserver.NotFound(saltenv, name)
	}
	return ReadFile(e.root.FS, e.name)
}

// ReadFile reads a regular file, unless it is too large to be a template.
func ReadFile(root fs.FS, name string) ([]byte, error) {
	if info, err := fs.Stat(root, name); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	file, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, largestFile+1))
	if len(data) > largestFile {
		return nil, diag.Errorf(diag.Limit, diag.Pos{Source: &diag.Source{Name: name}}, "the file has more than %d bytes, which is the most that is checked", largestFile)
	}
	return data, err
}

func (f *files) Envs(context.Context) ([]string, error) { return slices.Sorted(maps.Keys(f.envs)), nil }

func (f *files) Files(_ context.Context, saltenv, prefix string) ([]string, error) {
	return slices.Clone(beginning(f.in(saltenv).paths, prefix)), nil
}

func (f *files) Dirs(_ context.Context, saltenv, prefix string) ([]string, error) {
	return slices.Clone(beginning(f.in(saltenv).dirs, prefix)), nil
}

func beginning(sorted []string, prefix string) []string {
	first, _ := slices.BinarySearch(sorted, prefix)
	end := first
	for end < len(sorted) && strings.HasPrefix(sorted[end], prefix) {
		end++
	}
	return sorted[first:end]
}

// The rest of a fileserver.Client serves only the states' own code, which a check never runs.

func (*files) EmptyDirs(context.Context, string, string) ([]string, error) { return nil, errOpaque }
func (*files) Fetch(context.Context, string, string) (string, error)       { return "", errOpaque }
func (*files) Mode(context.Context, string, string) (fs.FileMode, error)   { return 0, errOpaque }
func (*files) Symlinks(context.Context, string, string) (map[string]string, error) {
	return nil, errOpaque
}
