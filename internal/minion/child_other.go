//go:build !unix

package minion

import "syscall"

// detached asks for nothing: here a child outlives its parent as it is.
func detached() *syscall.SysProcAttr { return nil }
