//go:build !unix

package proc

import (
	"errors"
	"os"
	"os/exec"
)

func (c Command) configure(*exec.Cmd, bool) error {
	if c.As != nil || c.Umask != nil {
		return errors.New("runas and umask are not supported on this operating system")
	}
	return nil
}

// kill ends a child, which may be gone already.
func kill(child *os.Process, _ bool) { _ = child.Kill() }

func exitCode(state *os.ProcessState) int { return state.ExitCode() }
