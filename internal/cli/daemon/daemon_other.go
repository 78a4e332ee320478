//go:build !unix

package daemon

import (
	"errors"
	"os/exec"
	"runtime"
)

// Detached needs Unix.
func Detached([]string) (*exec.Cmd, error) {
	return nil, errors.New("--daemon is not supported on " + runtime.GOOS + ": use a service manager")
}

func become(string, []string, string) error {
	return errors.New("the option user is not supported on " + runtime.GOOS + ": start the daemon as that user")
}
