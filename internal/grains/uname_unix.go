//go:build unix

package grains

import "golang.org/x/sys/unix"

func currentKernel() kernel {
	var u unix.Utsname
	_ = unix.Uname(&u) // fails only for a bad pointer
	text := unix.ByteSliceToString
	return kernel{text(u.Sysname[:]), text(u.Nodename[:]), text(u.Release[:]), text(u.Version[:]), text(u.Machine[:])}
}
