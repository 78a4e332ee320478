//go:build unix

package proc

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"github.com/brine-project/brine/internal/host/scope"
)

// UsualShell is the shell of a command that names none.
func UsualShell(ctx context.Context) string {
	usual, _ := scope.Of(ctx).Env.Lookup("SHELL")
	return cmp.Or(usual, "/bin/sh")
}

// ShellWords returns the words that have a shell run text.
func ShellWords(shell, text string) []string { return []string{shell, "-c", text} }

// Words cuts a command line as a program of this system would.
func Words(line string) ([]string, error) { return Split(line) }

// Word makes text one word for the usual shell.
func Word(text string) string { return Quote(text) }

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
