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
	return r.list(saltenv, prefix).Files, nil
}

// Dirs implements Client.
func (r *Roots) Dirs(_ context.Context, saltenv, prefix string) ([]string, error) {
	return r.list(saltenv, prefix).Dirs, nil
}

// EmptyDirs implements Client.
func (r *Roots) EmptyDirs(_ context.Context, saltenv, prefix string) ([]string, error) {
	return r.list(saltenv, prefix).EmptyDirs, nil
}

// Symlinks implements Client. A link that is followed out of its root counts as what it leads to.
func (r *Roots) Symlinks(_ context.Context, saltenv, prefix string) (map[string]string, error) {
	return r.list(saltenv, prefix).Links, nil
}

func sortedSet(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}

// Listing is what an environment has under some prefix.
type Listing struct {
	Files, Dirs, EmptyDirs []string
	Links                  map[string]string
	// Hides says that there may be files which are served but not listed, such as those behind a link.
	Hides bool

	prefix string
	limit  int
}

func newListing(prefix string, limit int) *Listing {
	return &Listing{prefix: prefix, limit: limit, Links: map[string]string{}}
}

// Cut reports that the listing reached its limit, and so is incomplete.
func (l *Listing) Cut() bool { return l.limit > 0 && len(l.Files)+len(l.Dirs) > l.limit }

func (l *Listing) sorted() *Listing {
	if !l.Cut() {
		l.Files, l.Dirs, l.EmptyDirs = sortedSet(l.Files), sortedSet(l.Dirs), sortedSet(l.EmptyDirs)
	}
	return l
}

// walker visits only the folders that can hold its prefix.
type walker struct {
	*Listing
	roots *Roots
	root  string
}

func (r *Roots) list(saltenv, prefix string) *Listing {
	l := newListing(prefix, 0)
	r.walk(l, saltenv)
	return l.sorted()
}

func (r *Roots) addTo(_ context.Context, l *Listing, saltenv string) error {
	r.walk(l, saltenv)
	return nil
}

func (r *Roots) walk(l *Listing, saltenv string) {
	for _, root := range r.Folders(saltenv) {
		if info, err := os.Stat(root); err == nil {
			(&walker{l, r, root}).walk("", []fs.FileInfo{info})
		}
	}
}

// walk lists dir, and passes over what cannot be read, as Salt does. Its parents let it notice a loop of links.
func (l *walker) walk(dir string, parents []fs.FileInfo) {
	if name, ok := l.onlyWayOn(dir); ok {
		if info, err := os.Lstat(filepath.Join(l.root, name)); err == nil {
			l.visit(name, fs.FileInfoToDirEntry(info), parents)
		}
		return
	}
	entries, err := os.ReadDir(filepath.Join(l.root, dir))
	l.Hides = l.Hides || err != nil
	if err == nil && len(entries) == 0 && dir != "" && l.wanted(dir) {
		l.EmptyDirs = append(l.EmptyDirs, dir)
	}
	for _, entry := range entries {
		if l.Cut() {
			return
		}
		name := path.Join(dir, entry.Name())
		if strings.HasPrefix(name, l.prefix) || strings.HasPrefix(l.prefix, name+"/") {
			l.visit(name, entry, parents)
		}
	}
}

// onlyWayOn returns the folder in dir that the prefix passes through, so that its siblings need not be read.
func (l *walker) onlyWayOn(dir string) (string, bool) {
	if dir != "" {
		dir += "/"
	}
	rest, above := strings.CutPrefix(l.prefix, dir)
	next, _, whole := strings.Cut(rest, "/")
	return dir + next, above && whole && filepath.IsLocal(next) && next != "."
}

func (l *walker) visit(name string, entry fs.DirEntry, parents []fs.FileInfo) {
	isLink := entry.Type()&fs.ModeSymlink != 0
	if isLink && l.roots.options.IgnoreSymlinks {
		l.Hides = true
		return
	}
	var info fs.FileInfo
	if isLink || entry.IsDir() {
		info, _ = os.Stat(filepath.Join(l.root, name))
	}
	isDir := info != nil && info.IsDir()
	if l.wanted(name) {
		if isDir {
			l.Dirs = append(l.Dirs, name)
		} else {
			l.Files = append(l.Files, name)
		}
		if isLink {
			l.addLink(name)
		}
	} else if !l.roots.ignores(filepath.Join(l.root, name)) {
		l.Hides = true
	}
	loops := func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }
	if isDir && (!isLink || l.roots.options.FollowSymlinks) && !slices.ContainsFunc(parents, loops) {
		l.walk(name, append(parents, info))
	} else if isDir {
		l.Hides = true
	}
}

func (l *walker) wanted(name string) bool {
	return strings.HasPrefix(name, l.prefix) && !l.roots.ignores(name)
}

func (l *walker) addLink(name string) {
	target, err := os.Readlink(filepath.Join(l.root, name))
	if err != nil {
		return
	}
	reached := filepath.Join(filepath.Dir(name), target)
	if filepath.IsAbs(target) {
		reached, _ = filepath.Rel(l.root, target)
	}
	if _, shadowed := l.Links[name]; !shadowed && (filepath.IsLocal(reached) || !l.roots.options.FollowSymlinks) {
		l.Links[name] = target
	}
}
