// Package archive reads tar and zip files, and unpacks them without ever
// writing outside the chosen directory.
package archive

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/pyre"
)

// Limits bound what an archive may expand to.
type Limits struct {
	Bytes   int64 `arg:"max_archive_bytes" default:"34359738368"`
	Members int   `arg:"max_archive_members" default:"1000000"`
}

// Archive is a tar or zip file, and the part of it that is wanted.
type Archive struct {
	Content files.Content
	Limits  Limits
	Strip   int      // how many leading elements to drop from each name
	Only    []string // the members, or directories of them, to take; nil for all
	Exclude []string // globs of members to leave
}

// Member is one entry of an archive.
type Member struct {
	Name     string // as the archive has it
	Path     string // where it goes: relative, clean and without ..
	Kind     files.Kind
	Target   string // of a symbolic link
	SameAs   string // the Path of the member that this one is a hard link to
	Mode     fs.FileMode
	Size     int64
	Modified time.Time
	Owner    *tar.Header // nil in a zip file
}

// visitor is given a member, and a way to read it that lasts until it returns.
type visitor func(m Member, open func() (io.ReadCloser, error)) error

// List returns the members, having checked their names and the limits.
func (a Archive) List(ctx context.Context) (members []Member, err error) {
	err = a.each(ctx, func(m Member, _ func() (io.ReadCloser, error)) error {
		members = append(members, m)
		return nil
	})
	return members, err
}

// each visits the wanted members, and stops at the first that is unsafe.
func (a Archive) each(ctx context.Context, visit visitor) (err error) {
	data, done, err := a.Content.Reader()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, done()) }()
	room, links := a.Limits, map[string]bool{}
	checked := func(m Member, open func() (io.ReadCloser, error)) error {
		if room.Members--; room.Members < 0 {
			return fmt.Errorf("it has more than %d members; if that is right, raise the option max_archive_members", a.Limits.Members)
		}
		if room.Bytes -= m.Size; room.Bytes < 0 || m.Size < 0 {
			return fmt.Errorf("it expands to more than %d bytes; if that is right, raise the option max_archive_bytes", a.Limits.Bytes)
		}
		if wanted, err := a.place(&m, links); !wanted || err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		return visit(m, open)
	}
	magic := make([]byte, 6)
	_, _ = data.ReadAt(magic, 0) // a shorter file is no archive, as the reader will say
	if bytes.HasPrefix(magic, []byte("PK\x03\x04")) || bytes.HasPrefix(magic, []byte("PK\x05\x06")) {
		return eachInZip(data, checked)
	}
	return decompress(ctx, string(magic), data, func(plain io.Reader) error { return eachInTar(plain, checked) })
}

// place works out where a member goes, and whether it is wanted. links holds the symbolic links so far.
func (a Archive) place(m *Member, links map[string]bool) (wanted bool, err error) {
	if m.Path, err = a.relative(m.Name); err != nil || m.Path == "" || !a.selects(path.Clean(m.Name)) {
		return false, err
	}
	if m.SameAs != "" {
		if m.SameAs, err = a.relative(m.SameAs); err != nil || m.SameAs == "" {
			return false, cmp.Or(err, fmt.Errorf("the member '%s' is a link to one that is stripped away", m.Name))
		}
	}
	for dir := path.Dir(m.Path); dir != "."; dir = path.Dir(dir) {
		if links[dir] {
			return false, fmt.Errorf("the member '%s' would be written through the link '%s'", m.Name, dir)
		}
	}
	switch {
	case m.Kind == files.Special:
		return false, fmt.Errorf("the member '%s' is a device or a pipe, and those are never unpacked", m.Name)
	case m.Path == "." && m.Kind != files.Dir:
		return false, fmt.Errorf("the member '%s' would replace the directory itself", m.Name)
	case m.Kind == files.Link:
		links[m.Path] = true
	}
	return true, nil
}

// relative strips a name as tar does, leading slashes included. It gives "" if nothing is left.
func (a Archive) relative(name string) (string, error) {
	parts := strings.FieldsFunc(name, func(r rune) bool { return r == '/' || r == filepath.Separator })
	// On Windows, a drive's or a device's name is not local either.
	if slices.ContainsFunc(parts, func(part string) bool { return !filepath.IsLocal(part) }) {
		return "", fmt.Errorf("the name '%s' leads out of the directory", name)
	}
	return path.Join(parts[min(a.Strip, len(parts)):]...), nil
}

func (a Archive) selects(name string) bool {
	within := func(pattern string) bool {
		pattern = path.Clean(pattern)
		return pyre.Fnmatch(pattern, name) || pyre.Fnmatch(pattern+"/*", name)
	}
	anywhere := func(pattern string) bool { return within(pattern) || within("*/"+pattern) }
	return (a.Only == nil || slices.ContainsFunc(a.Only, within)) && !slices.ContainsFunc(a.Exclude, anywhere)
}
