package fileserver

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Files implements Client.
func (r *Roots) Files(_ context.Context, saltenv, prefix string) ([]string, error) {
	return sortedSet(r.list(saltenv, prefix).files), nil
}

// Dirs implements Client.
func (r *Roots) Dirs(_ context.Context, saltenv, prefix string) ([]string, error) {
	return sortedSet(r.list(saltenv, prefix).dirs), nil
}

// EmptyDirs implements Client.
func (r *Roots) EmptyDirs(_ context.Context, saltenv, prefix string) ([]string, error) {
	return sortedSet(r.list(saltenv, prefix).emptyDirs), nil
}

// Symlinks implements Client. A link that is followed out of its root counts as what it leads to.
func (r *Roots) Symlinks(_ context.Context, saltenv, prefix string) (map[string]string, error) {
	return r.list(saltenv, prefix).links, nil
}

func sortedSet(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}

// listing walks only the folders that can hold its prefix.
type listing struct {
	*Roots
	prefix, root string

	files, dirs, emptyDirs []string
	links                  map[string]string
}

func (r *Roots) list(saltenv, prefix string) *listing {
	l := &listing{Roots: r, prefix: strings.Trim(prefix, "/"), links: map[string]string{}}
	for _, l.root = range r.Folders(saltenv) {
		if info, err := os.Stat(l.root); err == nil {
			l.walk("", []fs.FileInfo{info})
		}
	}
	return l
}

// walk lists dir, and passes over what cannot be read, as Salt does. Its parents let it notice a loop of links.
func (l *listing) walk(dir string, parents []fs.FileInfo) {
	entries, err := os.ReadDir(filepath.Join(l.root, dir))
	if err == nil && len(entries) == 0 && dir != "" && l.wanted(dir) {
		l.emptyDirs = append(l.emptyDirs, dir)
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if strings.HasPrefix(name, l.prefix) || strings.HasPrefix(l.prefix, name+"/") {
			l.visit(name, entry, parents)
		}
	}
}

func (l *listing) visit(name string, entry fs.DirEntry, parents []fs.FileInfo) {
	isLink := entry.Type()&fs.ModeSymlink != 0
	if isLink && l.options.IgnoreSymlinks {
		return
	}
	var info fs.FileInfo
	if isLink || entry.IsDir() {
		info, _ = os.Stat(filepath.Join(l.root, name))
	}
	isDir := info != nil && info.IsDir()
	if l.wanted(name) {
		if isDir {
			l.dirs = append(l.dirs, name)
		} else {
			l.files = append(l.files, name)
		}
		if isLink {
			l.addLink(name)
		}
	}
	loops := func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }
	if isDir && (!isLink || l.options.FollowSymlinks) && !slices.ContainsFunc(parents, loops) {
		l.walk(name, append(parents, info))
	}
}

func (l *listing) wanted(name string) bool {
	return strings.HasPrefix(name, l.prefix) && !l.ignores(name)
}

func (l *listing) addLink(name string) {
	target, err := os.Readlink(filepath.Join(l.root, name))
	if err != nil {
		return
	}
	reached := filepath.Join(filepath.Dir(name), target)
	if filepath.IsAbs(target) {
		reached, _ = filepath.Rel(l.root, target)
	}
	if _, shadowed := l.links[name]; !shadowed && (filepath.IsLocal(reached) || !l.options.FollowSymlinks) {
		l.links[name] = target
	}
}
