package python

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// installedMark is in each package that Install wrote. It holds the path of the program that did.
const installedMark = "program.txt"

// Install writes the packages salt and brine into dir, for scripts that will start program. It replaces only its own.
func Install(dir, program string) error {
	packages := []string{"salt", "brine"}
	for _, name := range packages {
		_, folderErr := os.Lstat(filepath.Join(dir, name))
		if _, markErr := os.Stat(filepath.Join(dir, name, installedMark)); folderErr == nil && markErr != nil {
			return fmt.Errorf("%s is there already, and Brine did not write it: remove it, or choose another folder", filepath.Join(dir, name))
		}
	}
	for _, name := range packages {
		folder := filepath.Join(dir, name)
		files, err := fs.Sub(library, "lib/"+name)
		if err = errors.Join(err, os.RemoveAll(folder), os.MkdirAll(folder, 0o755)); err != nil {
			return err
		}
		if err := errors.Join(
			os.WriteFile(filepath.Join(folder, installedMark), []byte(program), 0o644),
			os.WriteFile(filepath.Join(folder, "py.typed"), nil, 0o644),
			os.CopyFS(folder, files),
		); err != nil {
			return err
		}
	}
	return nil
}
