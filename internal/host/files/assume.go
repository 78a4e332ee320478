package files

import (
	"path/filepath"
	"runtime"
	"strings"
)

// assumption is what a dry run has laid over one path.
type assumption struct {
	info     *Info    // nil when only children are assumed
	content  *Content // of a file that would have been written
	origin   string   // where the content or entries lie on disk; "" for nowhere
	children []string // names that have assumptions of their own
}

// entry describes a resolved path. The caller holds f.mu.
func (f *FS) entry(path string) (Info, error) {
	if runtime.GOOS == "windows" {
		path = f.asAssumed(path)
	}
	if info := f.assumed[path].info; info != nil {
		return *info, nil
	}
	onDisk := f.origin(path)
	if onDisk == "" {
		return Info{Path: path}, nil
	}
	info, err := lstat(onDisk)
	if info.Path == "" || onDisk != path { // else the disk has its own spelling
		info.Path = path
	}
	return info, err
}

// asAssumed spells a path's last element as an assumption does, if one has it in another case.
func (f *FS) asAssumed(path string) string {
	dir, base := filepath.Dir(path), filepath.Base(path)
	for _, name := range f.assumed[dir].children {
		if strings.EqualFold(name, base) {
			return filepath.Join(dir, name)
		}
	}
	return path
}

// origin returns where the view's path lies on disk, or "" if a dry run has
// removed or newly made it or a folder above it. The caller holds f.mu.
func (f *FS) origin(path string) string {
	if len(f.assumed) == 0 {
		return path
	}
	for above := path; !IsRoot(above); above = filepath.Dir(above) {
		if a := f.assumed[above]; a.info != nil {
			if a.origin == "" {
				return ""
			}
			return a.origin + path[len(above):]
		}
	}
	return path
}

// assume replaces whatever the view has at and below a.info.Path.
func (f *FS) assume(a assumption) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.drop(a.info.Path)
	f.put(a)
}

func (f *FS) put(a assumption) {
	if f.assumed == nil {
		f.assumed = map[string]assumption{}
	}
	path := a.info.Path
	_, listed := f.assumed[path]
	f.assumed[path] = a
	for ; !listed && !IsRoot(path); path = filepath.Dir(path) {
		var parent assumption
		parent, listed = f.assumed[filepath.Dir(path)]
		parent.children = append(parent.children, filepath.Base(path))
		f.assumed[filepath.Dir(path)] = parent
	}
}

// drop forgets what is known and assumed below path.
func (f *FS) drop(path string) {
	if f.dirs[path] {
		clear(f.dirs)
	}
	for _, name := range f.assumed[path].children {
		child := filepath.Join(path, name)
		f.drop(child)
		delete(f.assumed, child)
	}
}

// assumeAttrs changes an entry's owner and mode, and nothing else about it.
func (f *FS) assumeAttrs(info Info) {
	f.mu.Lock()
	defer f.mu.Unlock()
	a := f.assumed[info.Path]
	a.origin, a.info = f.origin(info.Path), &info
	f.put(a)
}

// assumeMoved makes what the view has at from appear at the resolved path to.
func (f *FS) assumeMoved(from Info, to string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	root := f.assumed[from.Path]
	root.info, root.origin = &from, f.origin(from.Path)
	moved := []assumption{root}
	for path, a := range f.assumed {
		if a.info != nil && strings.HasPrefix(path, from.Path+separator) {
			moved = append(moved, a)
		}
	}
	f.drop(from.Path)
	f.drop(to)
	f.put(assumption{info: &Info{Path: from.Path}})
	for _, a := range moved {
		info := *a.info
		info.Path = to + info.Path[len(from.Path):]
		a.info, a.children = &info, f.assumed[info.Path].children
		f.put(a)
	}
}
