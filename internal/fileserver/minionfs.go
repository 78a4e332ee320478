package fileserver

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// PushedFiles is the folder in a master's cacheDir for what a minion sends with cp.push.
func PushedFiles(cacheDir, id string) string { return filepath.Join(cacheDir, "minions", id, "files") }

// minionFS is the layer that serves pushed files, each under its minion's id.
type minionFS struct {
	CacheDir   string   `arg:"cachedir,required"`
	Env        string   `arg:"minionfs_env" default:"base"`
	Mountpoint string   `arg:"minionfs_mountpoint"`
	Allow      []string `arg:"minionfs_whitelist"`
	Deny       []string `arg:"minionfs_blacklist"`
}

func (m *minionFS) at() string { return asPrefix(strings.TrimPrefix(m.Mountpoint, Scheme)) }

func (m *minionFS) exposes(id string) bool { return passes(id, m.Allow, m.Deny) }

func (m *minionFS) find(_ context.Context, saltenv, name string) (*File, error) {
	inside, mounted := strings.CutPrefix(name, m.at())
	id, rest, _ := strings.Cut(inside, "/")
	if !mounted || saltenv != m.Env || !m.exposes(id) {
		return nil, nil
	}
	local := filepath.Join(PushedFiles(m.CacheDir, id), rest)
	if info, err := os.Lstat(local); err == nil && info.Mode().IsRegular() {
		return &File{Mode: info.Mode(), Size: info.Size(), local: local}, nil
	}
	return nil, nil
}

// addTo passes over what cannot be read, as the roots do.
func (m *minionFS) addTo(_ context.Context, l *Listing, saltenv string) error {
	minions, _ := os.ReadDir(filepath.Join(m.CacheDir, "minions"))
	for _, minion := range minions {
		if saltenv != m.Env || !m.exposes(minion.Name()) {
			continue
		}
		l.Hides = true // a job may ask for a file that was pushed since its listing
		_ = fs.WalkDir(os.DirFS(PushedFiles(m.CacheDir, minion.Name())), ".", func(name string, entry fs.DirEntry, err error) error {
			switch name = path.Join(m.at(), minion.Name(), name); {
			case l.Cut():
				return fs.SkipAll
			case err != nil || !strings.HasPrefix(name, l.prefix):
			case entry.IsDir():
				l.Dirs = append(l.Dirs, name)
			case entry.Type().IsRegular():
				l.Files = append(l.Files, name)
			}
			return nil
		})
	}
	return nil
}
