package fileserver

import (
	"context"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fileserver/mirror"
)

// consoleFS is the layer that serves the files of the console's database, from the master's mirror of them.
type consoleFS struct{ *mirror.Mirror }

func (c *consoleFS) find(_ context.Context, saltenv, name string) (*File, error) {
	content, err := c.Current()
	if err != nil || content.Files[saltenv][name] == "" {
		return nil, err
	}
	local := c.Path(content.Files[saltenv][name])
	info, err := os.Stat(local)
	if err != nil {
		return nil, err
	}
	return &File{Mode: info.Mode(), Size: info.Size(), local: local}, nil
}

func (c *consoleFS) addTo(_ context.Context, l *Listing, saltenv string) error {
	content, err := c.Current()
	if err != nil {
		return err
	}
	listed := map[string]bool{".": true}
	for name := range content.Files[saltenv] {
		if !strings.HasPrefix(name, l.prefix) {
			continue
		}
		l.Files = append(l.Files, name)
		for dir := path.Dir(name); !listed[dir] && strings.HasPrefix(dir, l.prefix); dir = path.Dir(dir) {
			l.Dirs, listed[dir] = append(l.Dirs, dir), true
		}
	}
	return nil
}

func (c *consoleFS) envs() ([]string, error) {
	content, err := c.Current()
	if err != nil {
		return nil, err
	}
	return slices.Collect(maps.Keys(content.Files)), nil
}
