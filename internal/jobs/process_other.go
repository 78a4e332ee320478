//go:build !linux && !windows

package jobs

import (
	"errors"
	"os"
	"runtime"
	"syscall"
)

// birthOf returns "" if the process is not alive. Here it cannot tell a process
// from an earlier one with the same id.
func birthOf(pid int) string {
	process, err := os.FindProcess(pid)
	if pid <= 0 || err != nil || errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone) {
		return ""
	}
	return "alive"
}

func signalFamily(int, int) error {
	return errors.New("signalling a job is not supported on " + runtime.GOOS)
}
