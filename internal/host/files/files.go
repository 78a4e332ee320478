// Package files reads and changes a host's files as root should: a file is
// replaced atomically, and an unprivileged user's link is followed only to
// something that the same user owns.
//
// Every path is first resolved to one that holds no link, and is then opened
// in a way that refuses links, so a link planted in between is never followed.
package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// maxLinks is how many links one path may pass through, as on Linux.
const maxLinks = 40

// ErrUnsafeLink is the cause of a refusal to follow a user's link.
var ErrUnsafeLink = errors.New("unsafe symbolic link")

// Kind is what lies at a path.
type Kind uint8

// The kinds of entry.
const (
	Missing Kind = iota
	File
	Dir
	Link
	Special // a device, socket or pipe
)

// String names the kind for a message.
func (k Kind) String() string {
	return [...]string{"nothing", "a file", "a directory", "a symbolic link", "a special file"}[k]
}

// Info describes what lies at a path.
type Info struct {
	Path     string // absolute, and with no link before its last element
	Kind     Kind
	Mode     Mode
	UID, GID int
	Size     int64
	Target   string // of a link
}

// Exists reports whether anything is there.
func (i Info) Exists() bool { return i.Kind != Missing }

// FS is one job's view of the host's files: what is on disk, under whatever a
// dry run has assumed. It is safe for concurrent use.
type FS struct {
	self int // this process's user, whose links are trusted like root's

	mu      sync.Mutex
	dirs    map[string]bool // known to be directories, with no link on the way
	assumed map[string]assumption
}

// New returns a view of the host's files.
func New() *FS { return &FS{self: os.Geteuid()} }

// Forget drops what was learnt from the disk. Assumptions stay.
func (f *FS) Forget() {
	f.mu.Lock()
	defer f.mu.Unlock()
	clear(f.dirs)
}

// Reset drops the assumptions too.
func (f *FS) Reset() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.dirs, f.assumed = nil, nil
}

// Stat describes what path leads to. That nothing is there is no error.
func (f *FS) Stat(path string) (Info, error) { return f.Lookup(path, true) }

// Lstat is Stat, but describes a final link itself.
func (f *FS) Lstat(path string) (Info, error) { return f.Lookup(path, false) }

// Lookup is Stat if follow is set, and otherwise Lstat.
func (f *FS) Lookup(path string, follow bool) (Info, error) {
	if !filepath.IsAbs(path) {
		return Info{}, fmt.Errorf("%s is not an absolute path", path)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	links := 0
	return f.walk(separator, path, follow, &links)
}

const separator = string(filepath.Separator)

// IsRoot reports whether a resolved path is the root directory, or that of a drive.
func IsRoot(path string) bool { return path[len(filepath.VolumeName(path)):] == separator }

// Key gives the same text for all the spellings of a clean path, of which Windows has many.
func Key(path string) string {
	if runtime.GOOS == "windows" {
		return strings.ToUpper(filepath.FromSlash(path))
	}
	return path
}

// Within reports whether one resolved path is another, or lies below it.
func Within(path, dir string) bool {
	return strings.HasPrefix(path+separator, strings.TrimSuffix(dir, separator)+separator)
}

// walk resolves path from the directory at, one element at a time.
func (f *FS) walk(at, path string, follow bool, links *int) (Info, error) {
	path = filepath.FromSlash(path)
	if volume := filepath.VolumeName(path); volume != "" {
		at, path = strings.ToUpper(volume)+separator, path[len(volume):]
	} else if strings.HasPrefix(path, separator) {
		at = filepath.VolumeName(at) + separator
		if cut := strings.LastIndexByte(path, filepath.Separator); f.dirs[path[:cut]] {
			at, path = path[:cut], path[cut:]
		}
	}
	for {
		var name string
		name, path, _ = strings.Cut(strings.TrimLeft(path, separator), separator)
		last := strings.TrimLeft(path, separator) == ""
		at = filepath.Join(at, name)
		if !last && f.dirs[at] {
			continue
		}
		info, err := f.entry(at)
		if err == nil && info.Kind == Link && (follow || !last) {
			info, err = f.follow(info, links)
		}
		if err != nil {
			return Info{}, err
		}
		if info.Kind == Dir {
			f.rememberDir(info.Path)
		}
		if last {
			return info, nil
		}
		if info.Kind != Dir {
			return f.beyond(info, path, follow, links)
		}
		at = info.Path
	}
}

// beyond describes a path below something that is no directory. If it leads back out by "..", to
// something that exists, it is refused: a caller who was told that nothing is there would replace that.
func (f *FS) beyond(end Info, rest string, follow bool, links *int) (Info, error) {
	path := filepath.Join(end.Path, rest)
	if !slices.Contains(strings.Split(rest, separator), "..") {
		return Info{Path: path}, nil
	}
	info, err := f.walk(separator, path, follow, links)
	if err == nil && info.Exists() {
		return Info{}, fmt.Errorf("%s%s%s leads nowhere, as there is no directory %[1]s", end.Path, separator, rest)
	}
	return info, err
}

func (f *FS) rememberDir(path string) {
	if f.dirs == nil {
		f.dirs = map[string]bool{}
	}
	f.dirs[path] = true
}

// follow resolves a link, unless its owner could be using it to aim us at
// another's file. A missing target counts as the folder's that would hold it.
func (f *FS) follow(link Info, links *int) (Info, error) {
	if *links++; *links > maxLinks {
		return Info{}, &fs.PathError{Op: "follow", Path: link.Path, Err: syscall.ELOOP}
	}
	target, err := f.walk(filepath.Dir(link.Path), link.Target, true, links)
	if err != nil || link.UID == 0 || link.UID == f.self {
		return target, err
	}
	holder := target
	for !holder.Exists() {
		if holder, err = f.entry(filepath.Dir(holder.Path)); err != nil {
			return Info{}, err
		}
	}
	if holder.UID != link.UID {
		return Info{}, fmt.Errorf("%w: %s belongs to user %d but leads to %s, which does not; remove the link, or give it to root",
			ErrUnsafeLink, link.Path, link.UID, target.Path)
	}
	return target, nil
}

// List describes the entries of a directory, sorted by name.
func (f *FS) List(dir Info) ([]Info, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var names []string
	if onDisk := f.origin(dir.Path); onDisk != "" {
		file, err := openDir(onDisk)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, nil // it has gone since it was seen, as happens on a walk through /tmp
		} else if err != nil {
			return nil, err
		}
		defer file.Close()
		if names, err = file.Readdirnames(0); err != nil {
			return nil, err
		}
	}
	names = append(names, f.assumed[dir.Path].children...)
	slices.Sort(names)
	entries := make([]Info, 0, len(names))
	for _, name := range slices.Compact(names) {
		info, err := f.entry(filepath.Join(dir.Path, name))
		if err != nil {
			return nil, err
		}
		if info.Exists() {
			entries = append(entries, info)
		}
	}
	return entries, nil
}

// Walk calls visit for everything below dir, parents first, with its path from
// dir. It enters a directory if visit says so, and never follows a link.
func (f *FS) Walk(dir Info, visit func(relative string, entry Info) (enter bool, err error)) error {
	return f.walkBelow(dir, "", visit)
}

func (f *FS) walkBelow(dir Info, prefix string, visit func(string, Info) (bool, error)) error {
	entries, err := f.List(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		relative := prefix + filepath.Base(entry.Path)
		enter, err := visit(relative, entry)
		if err == nil && enter && entry.Kind == Dir {
			err = f.walkBelow(entry, relative+"/", visit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Content returns what a file holds, without reading it yet.
func (f *FS) Content(file Info) (Content, error) {
	switch file.Kind {
	case File:
	case Missing:
		return Content{}, &fs.PathError{Op: "read", Path: file.Path, Err: syscall.ENOENT}
	default:
		return Content{}, fmt.Errorf("%s is %s, not a regular file", file.Path, file.Kind)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if written := f.assumed[file.Path].content; written != nil {
		return *written, nil
	}
	return Content{path: f.origin(file.Path), size: file.Size}, nil
}

// Open returns the content of the file that path leads to.
func (f *FS) Open(path string) (Content, error) {
	info, err := f.Stat(path)
	if err != nil {
		return Content{}, err
	}
	return f.Content(info)
}

// Read returns the bytes of the file that path leads to.
func (f *FS) Read(path string) ([]byte, error) {
	content, err := f.Open(path)
	if err != nil {
		return nil, err
	}
	return content.Bytes()
}
