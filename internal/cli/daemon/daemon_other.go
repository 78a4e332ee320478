//go:build !unix

package daemon

import (
	"errors"
	"runtime"
)

// Detach needs Unix.
func Detach([]string) error {
	return errors.New("--daemon is not supported on " + runtime.GOOS + ": use a service manager")
}

func become(string, []string, string) error {
	return errors.New("the option user is not supported on " + runtime.GOOS + ": start the daemon as that user")
}
