//go:build unix

package lock

import (
	"errors"
	"os"
	"syscall"
)

func tryLock(file *os.File, k kind) (bool, error) {
	how := syscall.LOCK_SH
	if k == exclusive {
		how = syscall.LOCK_EX
	}
	err := syscall.Flock(int(file.Fd()), how|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return false, nil
	}
	return err == nil, os.NewSyscallError("flock", err)
}

func unlock(file *os.File) { _ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN) }
