// Package lock lets one process at a time do something. The kernel releases a
// lock when its holder dies, so none is ever left stale.
package lock

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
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
	if err := take(file); err != nil {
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

// Peek returns a *HeldError if someone has the lock at path. It never causes a Try to be refused.
func Peek(path string) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	return peek(file)
}

// A kind of lock. Only peek takes a shared one, and for a moment.
type kind bool

const (
	exclusive kind = true
	shared    kind = false
)

func take(file *os.File) error {
	for {
		if taken, err := tryLock(file, exclusive); taken || err != nil {
			return err
		}
		if err := peek(file); err != nil {
			return err
		}
		time.Sleep(time.Millisecond)
	}
}

func peek(file *os.File) error {
	free, err := tryLock(file, shared)
	if free {
		unlock(file)
	} else if err == nil {
		holder, _ := io.ReadAll(file) // it only improves the message
		err = &HeldError{Holder: string(holder)}
	}
	return err
}
