package jobs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// A Cache holds a minion's own copies of its returns, for the option cache_jobs. The layout is Salt's.
type Cache struct{ dir string }

// NewCache returns the cache of the minion that uses cacheDir.
func NewCache(cacheDir string) Cache { return Cache{filepath.Join(cacheDir, "minion_jobs")} }

func (c Cache) path(jid string) (string, error) {
	return filepath.Join(c.dir, jid, "return.p"), CheckID(jid)
}

// Keep stores a return.
func (c Cache) Keep(ret *value.Dict) error {
	path, pathErr := c.path(ret.Text("jid"))
	data, err := wire.Marshal(ret)
	if err := errors.Join(pathErr, err); err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600))
}

// Find returns a job's return, or an fs.ErrNotExist.
func (c Cache) Find(jid string) (*value.Dict, error) {
	path, err := c.path(jid)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return wire.UnmarshalDict(data)
}

// Prune removes the returns that were stored before a time.
func (c Cache) Prune(before time.Time) error {
	entries, err := os.ReadDir(c.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if info, gone := entry.Info(); gone == nil && info.ModTime().Before(before) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(c.dir, entry.Name())))
		}
	}
	return err
}
