package fileserver

import (
	"context"
	"io/fs"
	"path"
	"strings"

	"github.com/brine-project/brine/internal/fileserver/git"
)

// Mount is a folder of one commit, as it appears at some place in an environment.
type Mount struct {
	label, commit string
	tree          *git.Tree
	root, at      string // each is empty, or ends in a slash
}

// NewMount shows the folder root of a commit at mountpoint. It returns nil if the commit has no such folder.
func NewMount(ctx context.Context, remote *git.Remote, commit, root, mountpoint string) (*Mount, error) {
	tree, err := remote.Tree(ctx, commit)
	if err != nil {
		return nil, err
	}
	folder, ok, err := tree.Find(ctx, root)
	if !ok || !folder.Mode.IsDir() {
		return nil, err
	}
	return &Mount{remote.Label(), commit, tree, asPrefix(folder.Path), asPrefix(strings.TrimPrefix(mountpoint, Scheme))}, nil
}

func asPrefix(folder string) string { return strings.TrimLeft(path.Clean("/"+folder)+"/", "/") }

func (m *Mount) find(ctx context.Context, _, name string) (*File, error) {
	inside, ok := strings.CutPrefix(name, m.at)
	if !ok {
		return nil, nil
	}
	e, ok, err := m.tree.Find(ctx, m.root+inside)
	if !ok || !e.Mode.IsRegular() {
		return nil, err
	}
	return &File{Mode: e.Mode, Size: e.Size, Blob: e.ID, local: e.Path, tree: m.tree}, nil
}

// addTo lists a link as a file, whatever it leads to, as Salt does.
func (m *Mount) addTo(ctx context.Context, l *Listing, _ string) error {
	for dir := path.Dir(m.at); dir != "."; dir = path.Dir(dir) {
		if strings.HasPrefix(dir, l.prefix) {
			l.Dirs = append(l.Dirs, dir)
		}
	}
	inside, ok := strings.CutPrefix(l.prefix, m.at)
	if !ok {
		if inside = ""; !strings.HasPrefix(m.at, l.prefix) {
			return nil
		}
	}
	for e := range m.tree.From(m.root + inside) {
		name := m.at + e.Path[len(m.root):]
		if l.Cut() {
			break
		}
		if e.Mode.IsDir() {
			l.Dirs = append(l.Dirs, name)
			continue
		}
		l.Files = append(l.Files, name)
		if _, shadowed := l.Links[name]; e.Mode == fs.ModeSymlink && !shadowed {
			var err error
			if l.Links[name], err = m.tree.Target(ctx, e); err != nil {
				return err
			}
			reached, _, err := m.tree.Find(ctx, e.Path)
			l.Hides = l.Hides || err != nil || reached.Mode.IsDir()
		}
	}
	return nil
}
