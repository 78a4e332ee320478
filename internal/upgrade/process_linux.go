package upgrade

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"syscall"
)

const supported = true

// runTied runs a child that cannot outlive this process, and says how it ended.
func runTied(child *exec.Cmd) error {
	runtime.LockOSThread() // the signal comes when the thread ends
	defer runtime.UnlockOSThread()
	child.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmp.Or(child.Run(), errors.New("exit status 0"))
}

func replaceProcess(program string) error { return syscall.Exec(program, os.Args, os.Environ()) }

// reap waits for a process, if it is a child of this one.
func reap(pid int) { _, _ = syscall.Wait4(pid, nil, 0, nil) }
