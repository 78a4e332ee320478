// Package draft writes Brine's own files, such as keys and cached copies, so that
// no reader sees a part of one. Managed files need more care, and get it from package files.
package draft

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Replace has fill write a private, hidden file beside path, and then gives that the name.
// If fill fails, path stays as it was.
func Replace(path string, fill func(*os.File) error) error { return place(path, fill, os.Rename) }

// Write is Replace with these bytes.
func Write(path string, data []byte) error {
	return Replace(path, func(file *os.File) error {
		_, err := file.Write(data)
		return err
	})
}

// Create is Replace for a path that must be new: one that exists is an fs.ErrExist.
func Create(path string, fill func(*os.File) error) error { return place(path, fill, os.Link) }

func place(path string, fill func(*os.File) error, name func(from, to string) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".draft-")
	if err != nil {
		return &fs.PathError{Op: "create", Path: path, Err: errors.Unwrap(err)} // the draft's name would mean nothing to the reader
	}
	defer os.Remove(file.Name())
	if err := errors.Join(fill(file), file.Close()); err != nil {
		return err
	}
	return name(file.Name(), path)
}
