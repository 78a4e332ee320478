package jobs

import (
	"fmt"
	"strconv"
	"syscall"

	"github.com/brine-project/brine/internal/host/proc"
)

// birthOf returns a text that no other process with this id has had, or "" if it is not alive.
func birthOf(pid int) string {
	if born := proc.Birth(pid); born != 0 {
		return strconv.FormatInt(born, 10)
	}
	return ""
}

// signalFamily ends a process and its descendants, which is all that a signal can mean here.
func signalFamily(pid, signal int) error {
	switch syscall.Signal(signal) {
	case syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL:
		return proc.KillTree(pid)
	}
	return fmt.Errorf("there is no signal %d on Windows; use saltutil.kill_job", signal)
}
