package files

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/brine-project/brine/internal/host/scope"
)

// Every effect acts on the last element of its path itself, even if that is a
// link. To act on what a link leads to, give the Path that Stat returned.

// Write creates a file, or replaces it atomically. An existing file keeps its
// extended attributes, and the owner and mode that Attrs does not set.
type Write struct {
	FS      *FS
	Path    string
	Content Content
	Attrs   Attrs
}

// Apply writes the file.
func (w Write) Apply(ctx context.Context) error {
	old, err := w.FS.Lstat(w.Path)
	if err != nil {
		return err
	}
	attrs := w.Attrs
	switch old.Kind {
	case File:
		attrs = attrs.over(old).Attrs()
	case Dir, Special:
		return fmt.Errorf("%s is %s, so it is not replaced by a file", w.Path, old.Kind)
	}
	if attrs.Mode == nil {
		attrs.Mode = new(DefaultMode(ctx, File))
	}
	return replaceFile(old, w.Content, attrs)
}

// Assume lets the view show the file as written.
func (w Write) Assume() {
	info, err := w.FS.Lstat(w.Path)
	if err != nil {
		return
	}
	if info.Kind != File {
		info = newEntry(info.Path, File)
	}
	info = w.Attrs.over(info)
	info.Size = w.Content.size
	w.FS.assume(assumption{info: &info, content: &w.Content})
}

// Append adds to a file in place, so that a program which has it open, as a daemon has its log, loses nothing.
func Append(file Info, data []byte) error {
	if file.Kind != File {
		return fmt.Errorf("%s cannot be added to, as %s is there", file.Path, file.Kind)
	}
	opened, err := openToAppend(file.Path)
	if err != nil {
		return err
	}
	return errors.Join(writeAndSync(opened, data), opened.Close())
}

func writeAndSync(file *os.File, data []byte) error {
	if _, err := file.Write(data); err != nil {
		return err
	}
	if err := file.Sync(); !errors.Is(err, syscall.EINVAL) { // the kernel's own files cannot be synced
		return err
	}
	return nil
}

// Save gives content to the file that path leads to, as opening it for writing would, but atomically.
func (f *FS) Save(ctx context.Context, path string, content Content, attrs Attrs) error {
	file, err := f.Stat(path)
	if err != nil {
		return err
	}
	return Write{FS: f, Path: file.Path, Content: content, Attrs: attrs}.Apply(ctx)
}

// DefaultMode returns the mode that the job's umask gives a new file or folder.
func DefaultMode(ctx context.Context, kind Kind) Mode {
	if umask := scope.Of(ctx).Umask; umask != nil {
		return fullMode(kind) &^ Mode(*umask)
	}
	return fullMode(kind) &^ processUmask()
}

func fullMode(kind Kind) Mode {
	if kind == File {
		return 0o666
	}
	return 0o777
}

// newEntry describes an entry that this process would make.
func newEntry(path string, kind Kind) Info {
	return Info{Path: path, Kind: kind, UID: os.Geteuid(), GID: os.Getegid(), Mode: fullMode(kind) &^ processUmask()}
}

// MakeDir creates a directory and any that are missing above it, all with Attrs.
type MakeDir struct {
	FS    *FS
	Path  string
	Attrs Attrs
}

// Apply creates the directories.
func (m MakeDir) Apply(ctx context.Context) error {
	return m.each(m.Path, func(path string) error {
		return makeDir(path, m.Attrs, DefaultMode(ctx, Dir))
	})
}

// Assume lets the view show the directories.
func (m MakeDir) Assume() {
	_ = m.each(m.Path, func(path string) error { // a later planner meets the same error
		m.FS.assume(assumption{info: new(m.Attrs.over(newEntry(path, Dir)))})
		return nil
	})
}

// each calls create for every missing directory down to path.
func (m MakeDir) each(path string, create func(resolved string) error) error {
	info, err := m.FS.Stat(path)
	switch {
	case err != nil || info.Kind == Dir:
		return err
	case info.Exists():
		return fmt.Errorf("%s is %s, not a directory", path, info.Kind)
	case IsRoot(info.Path):
		return fmt.Errorf("there is no drive %s", info.Path)
	}
	if err := m.each(filepath.Dir(info.Path), create); err != nil {
		return err
	}
	return create(info.Path)
}

// SetAttrs changes the owner and mode of an existing entry.
type SetAttrs struct {
	FS    *FS
	Path  string
	Attrs Attrs
}

// Apply changes the entry.
func (s SetAttrs) Apply(context.Context) error {
	info, err := s.FS.Lstat(s.Path)
	if err != nil {
		return err
	}
	return setAttrs(info, s.Attrs)
}

// Assume lets the view show the new owner and mode.
func (s SetAttrs) Assume() {
	if info, err := s.FS.Lstat(s.Path); err == nil && info.Exists() {
		s.FS.assumeAttrs(s.Attrs.over(info))
	}
}

// Remove deletes an entry, and everything in it. It never follows a link.
type Remove struct {
	FS   *FS
	Path string
}

// Apply deletes the entry, if it is there.
func (r Remove) Apply(context.Context) error {
	info, err := r.FS.Lstat(r.Path)
	switch {
	case err != nil || !info.Exists():
		return err
	case IsRoot(info.Path):
		return errors.New("the root directory is never removed")
	case info.Kind == Dir:
		defer r.FS.Forget()
	}
	return removeAll(info.Path)
}

// Assume hides the entry from the view.
func (r Remove) Assume() {
	if info, err := r.FS.Lstat(r.Path); err == nil {
		r.FS.assume(assumption{info: &Info{Path: info.Path}})
	}
}

// Symlink creates a link, atomically replacing anything but a directory.
type Symlink struct {
	FS           *FS
	Path, Target string
	Attrs        Attrs // only the owner counts
}

// Apply creates the link.
func (s Symlink) Apply(context.Context) error {
	old, err := s.FS.Lstat(s.Path)
	if err != nil {
		return err
	}
	return makeLink(old, s.Target, s.Attrs)
}

// Assume lets the view show the link.
func (s Symlink) Assume() {
	if old, err := s.FS.Lstat(s.Path); err == nil {
		info := s.Attrs.over(newEntry(old.Path, Link))
		info.Target = s.Target
		s.FS.assume(assumption{info: &info})
	}
}

// Rename moves an entry within one file system.
type Rename struct {
	FS       *FS
	From, To string
}

// Apply moves the entry.
func (r Rename) Apply(context.Context) error {
	from, to, err := r.ends()
	if err != nil {
		return err
	}
	defer r.FS.Forget()
	return rename(from.Path, to.Path)
}

// Assume lets the view show the entry under its new name.
func (r Rename) Assume() {
	if from, to, err := r.ends(); err == nil {
		r.FS.assumeMoved(from, to.Path)
	}
}

func (r Rename) ends() (from, to Info, err error) {
	if from, err = r.FS.Lstat(r.From); err == nil {
		to, err = r.FS.Lstat(r.To)
	}
	return from, to, err
}

// SetTimes changes when an entry was last read and written. A zero time is now.
type SetTimes struct {
	FS                 *FS
	Path               string
	Accessed, Modified time.Time
}

// Apply changes the times.
func (s SetTimes) Apply(context.Context) error {
	info, err := s.FS.Lstat(s.Path)
	if err != nil {
		return err
	}
	now := time.Now()
	if s.Accessed.IsZero() {
		s.Accessed = now
	}
	if s.Modified.IsZero() {
		s.Modified = now
	}
	return setTimes(info.Path, s.Accessed, s.Modified)
}

// Assume does nothing, as the view holds no times.
func (SetTimes) Assume() {}
