//go:build unix

package files

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// processUmask reads the umask, which a program sets before its first job, if at all.
var processUmask = sync.OnceValue(func() Mode {
	status, _ := os.ReadFile("/proc/self/status") // Linux alone has it
	if _, rest, ok := strings.Cut(string(status), "\nUmask:\t"); ok {
		digits, _, _ := strings.Cut(rest, "\n")
		if umask, err := ParseMode(digits); err == nil {
			return umask
		}
	}
	umask := unix.Umask(0o077)
	unix.Umask(umask)
	return Mode(umask)
})

// tempName is hidden and has no extension, so that programs which read every
// file in a folder pass over it.
func tempName() string { return ".brine-" + rand.Text()[:12] }

// replaceFile gives old.Path new content, and attrs, whose Mode is set.
func replaceFile(old Info, content Content, attrs Attrs) error {
	return inParent("write", old.Path, func(dir int, name string) error {
		temp := tempName()
		fd, err := openAt(dir, temp, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, 0o600)
		if err != nil {
			if old.Kind == File && admitsNoFiles(err) {
				return writeInPlace(dir, name, old, content, attrs)
			}
			return err
		}
		if err = fill(os.NewFile(uintptr(fd), old.Path), old, content, attrs); err == nil {
			if err = unix.Renameat(dir, temp, dir, name); err == nil {
				return nil
			}
		}
		_ = unix.Unlinkat(dir, temp, 0) // the first error says more
		if old.Kind == File && errors.Is(err, unix.EBUSY) {
			return writeInPlace(dir, name, old, content, attrs) // a mount point
		}
		return err
	})
}

// admitsNoFiles recognises a folder whose files may be writable though nothing
// can be created there: a read-only one with a file mounted in, /proc or /sys.
func admitsNoFiles(err error) bool {
	return errors.Is(err, unix.EROFS) || errors.Is(err, unix.ENOENT) || errors.Is(err, unix.EACCES) && os.Geteuid() == 0
}

// fill completes a temporary file, and closes it.
func fill(file *os.File, old Info, content Content, attrs Attrs) (err error) {
	defer func() { err = errors.Join(err, file.Close()) }()
	if _, err := content.WriteTo(file); err != nil {
		return err
	}
	fd := int(file.Fd())
	if err := chown(fd, attrs); err != nil {
		return err
	}
	if old.Kind == File {
		if err := copyXattrs(old.Path, fd); err != nil {
			return fmt.Errorf("keeping extended attributes: %w", err)
		}
	}
	if err := chmod(fd, attrs); err != nil {
		return err
	}
	return file.Sync()
}

func writeInPlace(dir int, name string, old Info, content Content, attrs Attrs) (err error) {
	data, err := content.Bytes() // first, as it may be this very file's
	if err != nil {
		return err
	}
	fd, err := openAt(dir, name, unix.O_WRONLY|unix.O_TRUNC|unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(fd), old.Path)
	defer func() { err = errors.Join(err, file.Close()) }()
	if err := setOpenAttrs(fd, attrs.Unmet(old)); err != nil {
		return err
	}
	return writeAndSync(file, data)
}

func openToAppend(path string) (*os.File, error) {
	fd, err := openResolved(path, unix.O_WRONLY|unix.O_APPEND|unix.O_NONBLOCK)
	if err != nil {
		return nil, pathError("write", path, err)
	}
	return os.NewFile(uintptr(fd), path), nil
}

// setOpenAttrs changes the owner first, because that clears the set-id bits.
func setOpenAttrs(fd int, attrs Attrs) error {
	if err := chown(fd, attrs); err != nil {
		return err
	}
	return chmod(fd, attrs)
}

func chown(fd int, attrs Attrs) error {
	if attrs.UID == nil && attrs.GID == nil {
		return nil
	}
	uid, gid := attrs.owner()
	return os.NewSyscallError("chown", unix.Fchown(fd, uid, gid))
}

func chmod(fd int, attrs Attrs) error {
	if attrs.Mode == nil {
		return nil
	}
	return os.NewSyscallError("chmod", unix.Fchmod(fd, uint32(*attrs.Mode)))
}

func setAttrs(info Info, attrs Attrs) error {
	return inParent("change", info.Path, func(dir int, name string) error {
		if attrs.UID != nil || attrs.GID != nil {
			uid, gid := attrs.owner()
			if err := unix.Fchownat(dir, name, uid, gid, unix.AT_SYMLINK_NOFOLLOW); err != nil {
				return os.NewSyscallError("chown", err)
			}
		}
		if attrs.Mode == nil || info.Kind == Link {
			return nil
		}
		return os.NewSyscallError("chmod", chmodAt(dir, name, *attrs.Mode))
	})
}

func makeDir(path string, attrs Attrs, defaultMode Mode) error {
	return inParent("create", path, func(dir int, name string) error {
		first := defaultMode
		if attrs.Mode != nil {
			first = 0o700 // nobody else enters before it has its owner
		}
		if err := unix.Mkdirat(dir, name, uint32(first)); errors.Is(err, unix.EEXIST) {
			return nil // a parallel state was first
		} else if err != nil {
			return err
		}
		fd, err := openAt(dir, name, unix.O_RDONLY|unix.O_DIRECTORY, 0)
		if err != nil {
			return err
		}
		defer unix.Close(fd)
		var st unix.Stat_t
		if attrs.Mode == nil && unix.Fstat(fd, &st) == nil && Mode(st.Mode)&defaultMode != defaultMode {
			// The process's umask is stricter than the job's.
			attrs.Mode = new(defaultMode | Mode(st.Mode)&unix.S_ISGID)
		}
		return setOpenAttrs(fd, attrs)
	})
}

func makeLink(old Info, target string, attrs Attrs) error {
	return inParent("link", old.Path, func(dir int, name string) error {
		temp := tempName()
		if err := unix.Symlinkat(target, dir, temp); err != nil {
			return err
		}
		uid, gid := attrs.owner()
		err := unix.Fchownat(dir, temp, uid, gid, unix.AT_SYMLINK_NOFOLLOW)
		if err == nil {
			err = unix.Renameat(dir, temp, dir, name)
		}
		if err != nil {
			_ = unix.Unlinkat(dir, temp, 0) // the first error says more
		}
		return err
	})
}

func rename(from, to string) error {
	return inParent("move", from, func(fromDir int, fromName string) error {
		return inParent("to", to, func(toDir int, toName string) error {
			return unix.Renameat(fromDir, fromName, toDir, toName)
		})
	})
}

func setTimes(path string, accessed, modified time.Time) error {
	return inParent("touch", path, func(dir int, name string) error {
		times := []unix.Timespec{unix.NsecToTimespec(accessed.UnixNano()), unix.NsecToTimespec(modified.UnixNano())}
		return unix.UtimesNanoAt(dir, name, times, unix.AT_SYMLINK_NOFOLLOW)
	})
}

func removeAll(path string) error {
	return inParent("remove", path, removeAt)
}

// removeAt descends by descriptor, so that a folder swapped for a link on the
// way is not entered.
func removeAt(dir int, name string) error {
	unlinkErr := unix.Unlinkat(dir, name, 0)
	if unlinkErr == nil || errors.Is(unlinkErr, unix.ENOENT) {
		return nil
	}
	fd, err := openAt(dir, name, unix.O_RDONLY|unix.O_DIRECTORY, 0)
	if errors.Is(err, unix.ENOTDIR) {
		return unlinkErr
	} else if err != nil {
		return err
	}
	folder := os.NewFile(uintptr(fd), name)
	defer folder.Close()
	children, err := folder.Readdirnames(0)
	if err != nil {
		return err
	}
	for _, child := range children {
		if err := removeAt(fd, child); err != nil {
			return fmt.Errorf("%s: %w", filepath.Join(name, child), err)
		}
	}
	return unix.Unlinkat(dir, name, unix.AT_REMOVEDIR)
}

func makeHardLink(target, path string) error {
	return inParent("link", target, func(fromDir int, fromName string) error {
		return inParent("as", path, func(dir int, name string) error {
			temp := tempName()
			if err := unix.Linkat(fromDir, fromName, dir, temp, 0); err != nil {
				return err
			}
			defer func() { _ = unix.Unlinkat(dir, temp, 0) }() // it stays if the rename fails, or has nothing to do
			return unix.Renameat(dir, temp, dir, name)
		})
	})
}

// owner returns the ids as chown takes them.
func (a Attrs) owner() (uid, gid int) {
	ids := a.over(Info{UID: -1, GID: -1})
	return ids.UID, ids.GID
}
