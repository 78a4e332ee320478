package files

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"syscall"
)

// HardLink gives the file Target another name, atomically replacing any file there.
type HardLink struct {
	FS           *FS
	Path, Target string
}

// Apply makes the link.
func (h HardLink) Apply(context.Context) error {
	target, link, err := Rename{FS: h.FS, From: h.Target, To: h.Path}.ends()
	if err != nil {
		return err
	}
	return makeHardLink(target.Path, link.Path)
}

// Assume lets the view show a copy of the file.
func (h HardLink) Assume() {
	if target, err := h.FS.Lstat(h.Target); err == nil {
		if content, err := h.FS.Content(target); err == nil {
			Write{FS: h.FS, Path: h.Path, Content: content, Attrs: target.Attrs()}.Assume()
		}
	}
}

// Node describes a device or a named pipe.
type Node struct {
	Type         string // char, block or pipe
	Major, Minor uint32
}

// MakeNode creates a device or a named pipe.
type MakeNode struct {
	FS    *FS
	Path  string
	Node  Node
	Attrs Attrs
}

// Apply creates the node.
func (m MakeNode) Apply(context.Context) error {
	info, err := m.FS.Lstat(m.Path)
	if err == nil {
		err = makeNode(info.Path, m.Node)
	}
	if err != nil {
		return err
	}
	return setAttrs(info, m.Attrs)
}

// Assume lets the view show a special file.
func (m MakeNode) Assume() {
	if info, err := m.FS.Lstat(m.Path); err == nil {
		m.FS.assume(assumption{info: new(m.Attrs.over(newEntry(info.Path, Special)))})
	}
}

// Move is Rename that also crosses file systems, by copying and then deleting.
type Move struct{ Rename }

// Apply moves the entry.
func (m Move) Apply(ctx context.Context) error {
	if err := m.Rename.Apply(ctx); !errors.Is(err, syscall.EXDEV) {
		return err
	}
	from, to, err := m.ends()
	if err != nil {
		return err
	}
	copies, err := m.FS.Copies(from, to.Path, Attrs{})
	if err != nil {
		return err
	}
	times, err := m.timesOf(from, to.Path)
	if err != nil {
		return err
	}
	for _, effect := range slices.Concat(copies, times, []Effect{Remove{FS: m.FS, Path: from.Path}}) {
		if err := effect.Apply(ctx); err != nil {
			return err
		}
	}
	return nil
}

// timesOf returns the effects that give a copy the times of the original.
func (m Move) timesOf(from Info, to string) (effects []Effect, err error) {
	add := func(relative string, entry Info) (bool, error) {
		details, err := DetailsOf(entry)
		if entry.Kind != Link {
			effects = append(effects, SetTimes{FS: m.FS, Path: filepath.Join(to, relative), Accessed: details.Accessed, Modified: details.Modified})
		}
		return true, err
	}
	if _, err = add(".", from); err == nil && from.Kind == Dir {
		err = m.FS.Walk(from, add)
	}
	return effects, err
}

// Effect is any of this package's changes.
type Effect interface {
	Apply(context.Context) error
	Assume()
}

// Copies returns the effects that copy an entry and all that is in it. The copies keep their
// modes, and if root makes them their owners, unless attrs says otherwise; its mode is for the top alone.
func (f *FS) Copies(from Info, to string, attrs Attrs) ([]Effect, error) {
	var effects []Effect
	add := func(relative string, entry Info) (bool, error) {
		path, given := filepath.Join(to, relative), attrs.over(entry).Attrs()
		if f.self != 0 {
			given.UID, given.GID = attrs.UID, attrs.GID
		}
		attrs.Mode = nil
		switch entry.Kind {
		case Dir:
			effects = append(effects, MakeDir{FS: f, Path: path, Attrs: given})
		case Link:
			effects = append(effects, Symlink{FS: f, Path: path, Target: entry.Target, Attrs: given})
		default:
			content, err := f.Content(entry)
			if err != nil {
				return false, err
			}
			effects = append(effects, Write{FS: f, Path: path, Content: content, Attrs: given})
		}
		return true, nil
	}
	_, err := add(".", from)
	if err == nil && from.Kind == Dir {
		err = f.Walk(from, add)
	}
	return effects, err
}
