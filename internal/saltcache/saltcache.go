// Package saltcache reads and writes what a Salt 3006 or 3007 master keeps in its cachedir: each
// minion's grains, pillar and mine (the cache localfs), and the job history (the returner local_cache).
package saltcache

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/brine-project/brine/internal/host/draft"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// The files in a minion's folder.
const (
	Data = "data.p" // a dict of grains and pillar
	Mine = "mine.p" // results by function
)

// A Cache is a master's cachedir.
type Cache struct {
	Dir string
	// Limit is the size of the largest file that is read.
	Limit int
	// Damaged is told of each file or folder that is passed over because it cannot be read.
	Damaged func(error)
}

// Of returns the cache that a master's options name.
func Of(opts *value.Dict, damaged func(error)) Cache {
	limit, _ := opts.Get("max_message_size").(int)
	return Cache{Dir: opts.Text("cachedir"), Limit: limit, Damaged: damaged}
}

// Minions returns the ids that have a folder.
func (c Cache) Minions() (ids []string) {
	for _, id := range c.folders(filepath.Join(c.Dir, "minions")) {
		if pki.CheckID(id) == nil {
			ids = append(ids, id)
		}
	}
	return ids
}

// Changed returns when one of a minion's files was last written, or else when it may have been removed.
func (c Cache) Changed(id, file string) time.Time {
	if at := changed(c.minionPath(id, file)); !at.IsZero() {
		return at
	}
	if !changed(c.minionPath(id, "files")).IsZero() { // cp.push changes the folder too, and removes nothing
		return time.Time{}
	}
	return changed(c.minionPath(id, ""))
}

// Read returns one of a minion's files, empty if it is missing, or nil if it is damaged.
func (c Cache) Read(id, file string) *value.Dict {
	dict, err := c.readDict(c.minionPath(id, file))
	if errors.Is(err, fs.ErrNotExist) {
		return value.NewDict(0)
	}
	c.note(err)
	return dict
}

// Write replaces one of a minion's files.
func (c Cache) Write(id, file string, content *value.Dict) error {
	if err := pki.CheckID(id); err != nil {
		return err
	}
	path := c.minionPath(id, file)
	packed, err := wire.Marshal(content)
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755)); err != nil {
		return err
	}
	return draft.Replace(path, func(file *os.File) error {
		_, err := file.Write(packed)
		return errors.Join(err, file.Chmod(0o600))
	})
}

func (c Cache) minionPath(id, file string) string { return filepath.Join(c.Dir, "minions", id, file) }

func (c Cache) note(err error) {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		c.Damaged(err)
	}
}

func (c Cache) folders(dir string) (names []string) {
	entries, err := os.ReadDir(dir)
	c.note(err)
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names
}

// changed returns the zero time for what is not there.
func changed(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

func (c Cache) read(path string) (value.Value, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file", path)
	case info.Size() > int64(c.Limit):
		return nil, fmt.Errorf("%s has %d bytes, and max_message_size is %d", path, info.Size(), c.Limit)
	}
	packed, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	v, err := wire.Unmarshal(packed)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return v, nil
}

func (c Cache) readDict(path string) (*value.Dict, error) {
	v, err := c.read(path)
	dict, ok := v.(*value.Dict)
	if err == nil && !ok {
		err = fmt.Errorf("%s holds %s, not a dict", path, value.Describe(v))
	}
	return dict, err
}
