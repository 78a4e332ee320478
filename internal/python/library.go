// Package python runs a tree's own modules, states, grains and other plug-ins in
// a python3 child, which is started only when one of them is used. Calls go both
// ways, so __salt__ reaches Brine's functions and Brine reaches the tree's.
package python

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// library holds the child's program, and the `salt` package that plug-ins import.
//
//go:embed lib/brine/*.py lib/brine/*/*.py lib/salt/*.py lib/salt/*/*.py lib/salt/utils/decorators/*.py
var library embed.FS

// unpack returns the folder under cachedir that holds the library. Its name
// comes from the content, so that two releases can run side by side.
func unpack(cachedir string) (string, error) {
	digest := sha256.New()
	err := fs.WalkDir(library, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var data []byte
			data, err = library.ReadFile(path)
			digest.Write(append([]byte(path), data...))
		}
		return err
	})
	parent := filepath.Join(cachedir, "python")
	dir := filepath.Join(parent, hex.EncodeToString(digest.Sum(nil)[:8]))
	if _, statErr := os.Stat(dir); err != nil || statErr == nil {
		return dir, err
	}
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	draft, err := os.MkdirTemp(parent, "draft-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(draft)
	if err := os.CopyFS(draft, library); err != nil {
		return "", err
	}
	if err := os.Rename(filepath.Join(draft, "lib"), dir); err != nil && !errors.Is(err, fs.ErrExist) { // another job was quicker
		return "", err
	}
	return dir, nil
}
