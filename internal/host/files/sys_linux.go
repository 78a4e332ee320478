package files

import (
	"errors"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// searchOnly opens a directory that may be entered but not read.
const searchOnly = unix.O_PATH

// xattrMax is the kernel's limit on a value, and on the list of names.
const xattrMax = 64 << 10

// openResolved opens an absolute path, refusing a link anywhere in it.
func openResolved(path string, flags int) (fd int, err error) {
	how := unix.OpenHow{Flags: uint64(flags | unix.O_CLOEXEC), Resolve: unix.RESOLVE_NO_SYMLINKS}
	err = uninterrupted(func() error {
		fd, err = unix.Openat2(unix.AT_FDCWD, path, &how)
		return err
	})
	if errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EPERM) { // before Linux 5.6, or filtered out
		return openStepwise(path, flags)
	}
	return fd, err
}

// chmodAt changes a mode without following a link.
func chmodAt(dir int, name string, mode Mode) error {
	err := unix.Fchmodat(dir, name, uint32(mode), unix.AT_SYMLINK_NOFOLLOW)
	if !errors.Is(err, unix.EOPNOTSUPP) && !errors.Is(err, unix.EPERM) {
		return err
	}
	// Before Linux 6.6 the flag is refused, so pin the entry and name it by descriptor.
	fd, err := openAt(dir, name, unix.O_PATH, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	var st unix.Stat_t
	if err := unix.Fstat(fd, &st); err != nil {
		return err
	}
	if st.Mode&unix.S_IFMT == unix.S_IFLNK {
		return unix.ELOOP
	}
	return unix.Chmod("/proc/self/fd/"+strconv.Itoa(fd), uint32(mode))
}

// copyXattrs gives an open file the extended attributes of another, which
// include its access list and SELinux label.
func copyXattrs(from string, to int) error {
	source, _, err := openRegular(from)
	if err != nil {
		return err
	}
	defer unix.Close(source)
	if size, err := unix.Flistxattr(source, nil); size == 0 || errors.Is(err, unix.EOPNOTSUPP) {
		return nil
	}
	buffer := make([]byte, xattrMax)
	size, err := unix.Flistxattr(source, buffer)
	if err != nil {
		return err
	}
	for name := range strings.SplitSeq(string(buffer[:size]), "\x00") {
		switch name {
		case "", "security.capability", "security.ima", "security.evm":
			continue // they vouch for the old content
		}
		size, err := unix.Fgetxattr(source, name, buffer)
		if err == nil {
			err = unix.Fsetxattr(to, name, buffer[:size], 0)
		}
		if err != nil && !errors.Is(err, unix.EOPNOTSUPP) {
			return pathError("copy", name, err)
		}
	}
	return nil
}
