//go:build unix && !linux

package files

import "golang.org/x/sys/unix"

const searchOnly = unix.O_RDONLY

func openResolved(path string, flags int) (int, error) { return openStepwise(path, flags) }

func chmodAt(dir int, name string, mode Mode) error {
	return unix.Fchmodat(dir, name, uint32(mode), unix.AT_SYMLINK_NOFOLLOW)
}

// copyXattrs does nothing: extended attributes are kept on Linux alone.
func copyXattrs(string, int) error { return nil }
