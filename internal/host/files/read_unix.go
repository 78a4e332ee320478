//go:build unix

package files

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// errNotRegular refuses to read what took a file's place after it was checked.
var errNotRegular = errors.New("not a regular file")

func lstat(path string) (Info, error) {
	var st unix.Stat_t
	err := uninterrupted(func() error { return unix.Lstat(path, &st) })
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) {
		return Info{}, nil
	} else if err != nil {
		return Info{}, pathError("inspect", path, err)
	}
	info := Info{Kind: Special, Mode: Mode(st.Mode) & 0o7777, UID: int(st.Uid), GID: int(st.Gid), Size: st.Size}
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		info.Kind = File
	case unix.S_IFDIR:
		info.Kind = Dir
	case unix.S_IFLNK:
		info.Kind = Link
		info.Target, err = os.Readlink(path)
	}
	return info, err
}

// openRegular opens a regular file for reading, and returns its size.
func openRegular(path string) (fd int, size int64, err error) {
	if fd, err = openResolved(path, unix.O_RDONLY|unix.O_NONBLOCK); err != nil {
		return -1, 0, pathError("read", path, err)
	}
	var st unix.Stat_t
	if err = unix.Fstat(fd, &st); err == nil && st.Mode&unix.S_IFMT != unix.S_IFREG {
		err = errNotRegular
	}
	if err != nil {
		unix.Close(fd)
		return -1, 0, pathError("read", path, err)
	}
	return fd, st.Size, nil
}

func openFile(path string) (*os.File, error) {
	fd, _, err := openRegular(path)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), path), nil
}

// readFile uses the bare descriptor: an os.File would double the system calls
// of a run that finds nothing to change.
func readFile(path string) ([]byte, error) {
	fd, size, err := openRegular(path)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	data := make([]byte, 0, size+1)
	for {
		n, err := unix.Read(fd, data[len(data):cap(data)])
		if errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil {
			return nil, pathError("read", path, err)
		}
		data = data[:len(data)+n]
		if n == 0 || int64(len(data)) == size {
			return data, nil
		}
		if len(data) == cap(data) { // it grew, or is one of the kernel's files, which have no size
			data = slices.Grow(data, max(4096, len(data)))
		}
	}
}

func openDir(path string) (*os.File, error) {
	fd, err := openResolved(path, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return nil, pathError("list", path, err)
	}
	return os.NewFile(uintptr(fd), path), nil
}

// inParent calls do with the directory that holds path, and path's name in it.
func inParent(op, path string, do func(dir int, name string) error) error {
	dir, err := openResolved(filepath.Dir(path), searchOnly|unix.O_DIRECTORY)
	if err == nil {
		defer unix.Close(dir)
		err = do(dir, filepath.Base(path))
	}
	return pathError(op, path, err)
}

// openStepwise opens an absolute path one element at a time, refusing links.
func openStepwise(path string, flags int) (int, error) {
	if path == "/" {
		return openAt(unix.AT_FDCWD, path, flags, 0)
	}
	cut := strings.LastIndexByte(path, '/')
	dir, err := openStepwise(path[:max(cut, 1)], searchOnly|unix.O_DIRECTORY)
	if err != nil {
		return -1, err
	}
	defer unix.Close(dir)
	return openAt(dir, path[cut+1:], flags, 0)
}

func openAt(dir int, name string, flags int, mode Mode) (fd int, err error) {
	err = uninterrupted(func() error {
		fd, err = unix.Openat(dir, name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, uint32(mode))
		return err
	})
	return fd, err
}

// uninterrupted repeats a call that a signal cut short, as happens on network file systems.
func uninterrupted(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

func pathError(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}

func details(path string) (Details, error) {
	var st unix.Stat_t
	if err := uninterrupted(func() error { return unix.Lstat(path, &st) }); err != nil {
		return Details{}, pathError("inspect", path, err)
	}
	types := map[uint32]string{
		unix.S_IFREG: "file", unix.S_IFDIR: "dir", unix.S_IFLNK: "link", unix.S_IFCHR: "char",
		unix.S_IFBLK: "block", unix.S_IFIFO: "pipe", unix.S_IFSOCK: "socket",
	}
	return Details{

		Node:   Node{Type: cmp.Or(types[uint32(Mode(st.Mode)&unix.S_IFMT)], "unknown"), Major: unix.Major(uint64(st.Rdev)), Minor: unix.Minor(uint64(st.Rdev))}, //nolint:unconvert // the widths differ between systems
		Device: uint64(st.Dev), Links: uint64(st.Nlink),                                                                                                         //nolint:unconvert // likewise
		Inode:    st.Ino,
		Accessed: time.Unix(st.Atim.Unix()), Modified: time.Unix(st.Mtim.Unix()), Changed: time.Unix(st.Ctim.Unix()),
	}, nil
}

func accessible(path string, bits Mode) bool { return unix.Access(path, uint32(bits)) == nil }
