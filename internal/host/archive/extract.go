package archive

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/host/files"
)

// assumedBytes is how much of an archive's content a dry run holds in memory. Other files show as empty.
const assumedBytes = 16 << 20

// Extract unpacks an archive into an existing directory.
type Extract struct {
	FS      *files.FS
	Archive Archive
	Dir     string
	// Attrs gives a member's owner and mode. Without a mode, the job's umask decides.
	Attrs        func(Member) files.Attrs
	KeepExisting bool // leave the files that are there
}

// Apply unpacks the archive. Each file appears whole or not at all.
func (e Extract) Apply(ctx context.Context) error {
	dir, err := e.FS.Stat(e.Dir)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dir.Path) // which follows no link out of the directory
	if err != nil {
		return err
	}
	defer root.Close()
	defer e.FS.Forget()
	var made []Member
	implied := map[string]bool{}
	err = e.Archive.each(ctx, func(m Member, open func() (io.ReadCloser, error)) error {
		if err := e.noteMissingParents(m, implied); err != nil {
			return err
		}
		if m.Kind == files.Dir && implied[m.Path] {
			made = append(made, m)
			return nil
		}
		_, absent := root.Lstat(m.Path)
		if absent == nil && (m.Kind == files.Dir || e.KeepExisting) {
			return nil // a directory such as /usr keeps its owner and mode
		}
		if err := root.MkdirAll(path.Dir(m.Path), fs.FileMode(files.DefaultMode(ctx, files.Dir))); err != nil {
			return err
		}
		if m.Kind == files.Dir {
			made = append(made, m)
			return root.Mkdir(m.Path, 0o700)
		}
		return e.replace(ctx, root, m, open)
	})
	// Directories come last, as a mode may forbid writing and writing changes the time.
	slices.SortStableFunc(made, func(a, b Member) int { return strings.Compare(b.Path, a.Path) })
	for _, m := range made {
		err = cmp.Or(err, e.finish(ctx, root, m.Path, m))
	}
	return err
}

// noteMissingParents records the directories that a member implies, as the archive may describe them after it.
// Asking the view also refuses a user's link to another's directory, which os.Root would follow.
func (e Extract) noteMissingParents(m Member, implied map[string]bool) error {
	for dir := path.Dir(m.Path); dir != "."; dir = path.Dir(dir) {
		if info, err := e.FS.Stat(filepath.Join(e.Dir, dir)); err != nil || info.Exists() {
			return err
		}
		implied[dir] = true
	}
	return nil
}

func (e Extract) replace(ctx context.Context, root *os.Root, m Member, open func() (io.ReadCloser, error)) (err error) {
	temp := path.Join(path.Dir(m.Path), ".brine-"+rand.Text()[:12])
	switch {
	case m.Kind == files.Link:
		err = root.Symlink(m.Target, temp)
	case m.SameAs != "":
		err = root.Link(m.SameAs, temp)
	default:
		err = fill(root, temp, open)
	}
	if err == nil && m.SameAs == "" {
		err = e.finish(ctx, root, temp, m)
	}
	if err == nil {
		err = root.Rename(temp, m.Path)
	}
	if err != nil || m.SameAs != "" {
		_ = root.Remove(temp) // also left by a rename onto another name of the same file
	}
	if err != nil {
		return fmt.Errorf("unpacking '%s': %w", m.Name, err)
	}
	return nil
}

func fill(root *os.Root, name string, open func() (io.ReadCloser, error)) error {
	content, err := open()
	if err != nil {
		return err
	}
	defer content.Close()
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// finish gives the entry at name a member's owner, mode and time.
func (e Extract) finish(ctx context.Context, root *os.Root, name string, m Member) error {
	attrs := e.Attrs(m)
	if attrs.UID != nil || attrs.GID != nil {
		if err := root.Lchown(name, *cmp.Or(attrs.UID, new(-1)), *cmp.Or(attrs.GID, new(-1))); err != nil {
			return err
		}
	}
	if m.Kind == files.Link {
		return nil
	}
	mode := *cmp.Or(attrs.Mode, new(files.DefaultMode(ctx, m.Kind)))
	return errors.Join(root.Chmod(name, mode.FileMode()), root.Chtimes(name, time.Time{}, m.Modified))
}

// Assume lets the view show the members.
func (e Extract) Assume() {
	room, implied := int64(assumedBytes), map[string]bool{}
	// The planner has read the archive already, and reported any fault in it.
	_ = e.Archive.each(context.Background(), func(m Member, open func() (io.ReadCloser, error)) error {
		dest, attrs := filepath.Join(e.Dir, m.Path), e.Attrs(m)
		if err := e.noteMissingParents(m, implied); err != nil {
			return err
		}
		if m.Kind == files.Dir && implied[m.Path] {
			files.SetAttrs{FS: e.FS, Path: dest, Attrs: attrs}.Assume()
		}
		if old, _ := e.FS.Lstat(dest); old.Exists() && e.KeepExisting {
			return nil
		}
		files.MakeDir{FS: e.FS, Path: filepath.Dir(dest)}.Assume()
		switch {
		case m.Kind == files.Dir:
			files.MakeDir{FS: e.FS, Path: dest, Attrs: attrs}.Assume()
		case m.Kind == files.Link:
			files.Symlink{FS: e.FS, Path: dest, Target: m.Target, Attrs: attrs}.Assume()
		case m.SameAs != "":
			files.HardLink{FS: e.FS, Path: dest, Target: filepath.Join(e.Dir, m.SameAs)}.Assume()
		default:
			var data []byte
			if content, err := open(); err == nil && m.Size <= room {
				room -= m.Size
				data, _ = io.ReadAll(content)
			}
			files.Write{FS: e.FS, Path: dest, Content: files.Data(data), Attrs: attrs}.Assume()
		}
		return nil
	})
}
