//go:build unix

package proc

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// configure sets what only the system can. A child without a timeout stays in
// our process group, so that an interrupt at the terminal reaches it too.
func (c Command) configure(child *exec.Cmd, detached bool) error {
	child.SysProcAttr = &syscall.SysProcAttr{Setsid: detached, Setpgid: !detached && c.Timeout > 0}
	if who := c.As; who != nil && (os.Geteuid() == 0 || who.UID != os.Geteuid() || who.GID != os.Getegid()) {
		credential := &syscall.Credential{Uid: uint32(who.UID), Gid: uint32(who.GID)}
		for _, gid := range who.Groups {
			credential.Groups = append(credential.Groups, uint32(gid))
		}
		child.SysProcAttr.Credential = credential
	}
	if c.Umask != nil {
		// All threads share one umask, so a shell sets the child's and then becomes the child.
		child.Args = append([]string{"sh", "-c", fmt.Sprintf(`umask %04o && exec "$0" "$@"`, uint32(*c.Umask)), child.Path}, child.Args[1:]...)
		child.Path = "/bin/sh"
	}
	return nil
}

// kill ends a child, or the process group that it leads. It may be gone already.
func kill(child *os.Process, group bool) {
	if group {
		_ = syscall.Kill(-child.Pid, syscall.SIGKILL)
	}
	_ = child.Kill()
}

func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return -int(status.Signal())
	}
	return state.ExitCode()
}
