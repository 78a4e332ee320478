//go:build unix

package minion

import "syscall"

// detached gives a child its own session, out of reach of a signal to the daemon's process group.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
