package files

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/brine-project/brine/internal/host/dacl"
)

// Windows has no modes, and no numbers for owners. Every entry shows the fullest mode and the
// owner 0, but for an ordinary user's link, which shows ordinaryUser and so is never followed.
const ordinaryUser = 1

func lstat(path string) (Info, error) {
	st, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Info{}, nil
	} else if err != nil {
		return Info{}, err
	}
	info := Info{Path: asStored(path), Kind: File, Size: st.Size()}
	if st.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 { // a junction is irregular, and so is a deduplicated file
		info.Target, _ = os.Readlink(path)
	}
	switch {
	case info.Target != "":
		if info.Kind = Link; !trustedLink(path) {
			info.UID = ordinaryUser
		}
	case st.IsDir():
		info.Kind = Dir
	case st.Mode()&(fs.ModeDevice|fs.ModeNamedPipe|fs.ModeSocket) != 0:
		info.Kind = Special
	}
	info.Mode = fullMode(info.Kind)
	return info, nil
}

// asStored spells a path's last element as the disk does, so that one entry has one path.
func asStored(path string) string {
	var found windows.Win32finddata
	name, err := windows.UTF16PtrFromString(path)
	if err != nil || IsRoot(path) {
		return path
	}
	search, err := windows.FindFirstFile(name, &found)
	if err != nil {
		return path
	}
	_ = windows.FindClose(search) // it is open
	return filepath.Join(filepath.Dir(path), windows.UTF16ToString(found.FileName[:]))
}

func trustedLink(path string) bool {
	link, err := windows.CreateFile(windows.StringToUTF16Ptr(path), windows.READ_CONTROL, windows.FILE_SHARE_READ|windows.FILE_SHARE_WRITE|windows.FILE_SHARE_DELETE,
		nil, windows.OPEN_EXISTING, windows.FILE_FLAG_OPEN_REPARSE_POINT|windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return false
	}
	defer func() { _ = windows.CloseHandle(link) }() // it is open
	descriptor, err := windows.GetSecurityInfo(link, windows.SE_FILE_OBJECT, windows.OWNER_SECURITY_INFORMATION)
	if err != nil {
		return false
	}
	owner, _, _ := descriptor.Owner()
	return owner != nil && dacl.Trusted(owner.String())
}

func openFile(path string) (*os.File, error) { return os.Open(path) }
func openDir(path string) (*os.File, error)  { return os.Open(path) }
func readFile(path string) ([]byte, error)   { return os.ReadFile(path) }
func rename(from, to string) error           { return os.Rename(from, to) }
func removeAll(path string) error            { return os.RemoveAll(path) }
func processUmask() Mode                     { return 0 }

func openToAppend(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
}

func setTimes(path string, accessed, modified time.Time) error {
	return os.Chtimes(path, accessed, modified)
}

// replaceWith has create make an entry beside path, which then takes path's place.
func replaceWith(path string, create func(temp string) error) error {
	temp := filepath.Join(filepath.Dir(path), ".brine-"+rand.Text()[:12])
	defer os.Remove(temp)
	if err := create(temp); err != nil {
		return err
	}
	return os.Rename(temp, path)
}

// replaceFile keeps an old file's owner and access list. A new one whose mode shuts others out is private.
func replaceFile(old Info, content Content, attrs Attrs) (err error) {
	var security dacl.Security
	if old.Kind == File {
		if security, err = dacl.Read(old.Path); err != nil {
			return err
		}
	} else if *attrs.Mode&0o077 == 0 {
		security = dacl.Private()
	}
	return replaceWith(old.Path, func(temp string) error {
		file, err := create(temp, security)
		if err != nil {
			return &fs.PathError{Op: "write", Path: old.Path, Err: err}
		}
		_, err = content.WriteTo(file)
		if err = errors.Join(err, file.Sync(), file.Close()); err != nil || security.Owner == "" {
			return err
		}
		if made, err := dacl.Read(temp); err != nil || made.Owner == security.Owner {
			return err
		}
		return dacl.SetOwner(temp, security.Owner)
	})
}

// create makes a file that has its access list from the first moment, so that nobody else can hold it open.
func create(path string, security dacl.Security) (*os.File, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return nil, err
	}
	attributes := &windows.SecurityAttributes{Length: uint32(unsafe.Sizeof(windows.SecurityAttributes{}))}
	own := security.Protected
	for _, entry := range security.Entries {
		own = own || !entry.Inherited()
	}
	if own {
		if attributes.SecurityDescriptor, err = security.Descriptor(); err != nil {
			return nil, err
		}
	}
	handle, err := windows.CreateFile(name, windows.GENERIC_WRITE, 0, attributes, windows.CREATE_NEW, windows.FILE_ATTRIBUTE_NORMAL, 0)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(handle), path)
	if own && !security.Protected {
		if err := security.Write(path); err != nil { // which adds what the folder passes on
			return nil, errors.Join(err, file.Close())
		}
	}
	return file, nil
}

func setAttrs(info Info, attrs Attrs) error {
	if attrs.Unmet(info).Empty() {
		return nil
	}
	return fmt.Errorf("%s cannot be given a mode or a numbered owner on Windows; use win_owner and win_perms", info.Path)
}

func makeDir(path string, _ Attrs, _ Mode) error {
	if err := os.Mkdir(path, 0o777); !errors.Is(err, fs.ErrExist) { // a parallel state may be first
		return err
	}
	return nil
}

func makeLink(old Info, target string, _ Attrs) error {
	return replaceWith(old.Path, func(temp string) error {
		if err := os.Symlink(target, temp); err != nil || old.Kind != Link {
			return err
		}
		return os.Remove(old.Path) // no rename replaces a link to a folder
	})
}

func makeHardLink(target, path string) error {
	return replaceWith(path, func(temp string) error { return os.Link(target, temp) })
}

func details(path string) (Details, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return Details{}, err
	}
	var st windows.ByHandleFileInformation
	handle, err := windows.CreateFile(name, 0, 0, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_OPEN_REPARSE_POINT|windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err == nil {
		err = errors.Join(windows.GetFileInformationByHandle(handle, &st), windows.CloseHandle(handle))
	}
	if err != nil {
		return Details{}, &fs.PathError{Op: "inspect", Path: path, Err: err}
	}
	info, err := lstat(path)
	return Details{
		Node:   Node{Type: map[Kind]string{File: "file", Dir: "dir", Link: "link", Special: "unknown"}[info.Kind]},
		Device: uint64(st.VolumeSerialNumber), Inode: uint64(st.FileIndexHigh)<<32 | uint64(st.FileIndexLow), Links: uint64(st.NumberOfLinks),
		Accessed: time.Unix(0, st.LastAccessTime.Nanoseconds()), Modified: time.Unix(0, st.LastWriteTime.Nanoseconds()),
		Changed: time.Unix(0, st.CreationTime.Nanoseconds()), // as in Python
	}, err
}

// accessible heeds the read-only attribute, and not the access list, as Python does.
func accessible(path string, bits Mode) bool {
	st, err := os.Stat(path)
	return err == nil && (bits&0o2 == 0 || st.IsDir() || st.Mode()&0o200 != 0)
}
