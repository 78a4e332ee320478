package spool

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// version is in each file. A later one is left alone.
const version = 1

// writeSynced makes a whole file by one of package draft's functions.
func writeSynced(place func(string, func(*os.File) error) error, path string, data []byte) error {
	err := place(path, func(file *os.File) error {
		_, err := file.Write(data)
		return errors.Join(err, file.Sync())
	})
	if err != nil {
		return err
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	_ = folder.Sync() // Windows cannot, and has no need
	return folder.Close()
}

// readVersioned returns nil for an empty file.
func readVersioned(path string) (*value.Dict, error) {
	data, err := os.ReadFile(path)
	if err != nil || len(data) == 0 {
		return nil, err
	}
	fields, err := wire.UnmarshalDict(data)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged (%w): delete it", path, err)
	}
	if fields.Get("version") != version {
		return nil, fmt.Errorf("%s was written by a newer Brine: run that, or delete the file", path)
	}
	return fields, nil
}
