// Package lock lets one process at a time do something. The kernel releases a
// lock when its holder dies, so none is ever left stale.
package lock

import (
	"io"
	"os"
	"path/filepath"
)

// HeldError says that another has the lock.
type HeldError struct{ Holder string }

func (e *HeldError) Error() string { return e.Holder }

// Try takes the lock at path without waiting, and returns the function that
// releases it. Whoever is refused meanwhile is told holder.
func Try(path, holder string) (release func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	taken, err := tryLock(file)
	if err == nil && !taken {
		other, _ := io.ReadAll(file) // it only improves the message
		err = &HeldError{Holder: string(other)}
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	// A full disk must not stop the run that would clear it.
	if _, err := file.WriteString(holder); err == nil {
		_ = file.Truncate(int64(len(holder)))
	}
	return func() {
		unlock(file) // closing alone would leave it with a child that is between fork and exec
		_ = file.Close()
	}, nil
}
