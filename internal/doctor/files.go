package doctor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/brine-project/brine/internal/pki"
)

// Permissions is the subject of findings about who may read and write what.
const Permissions = "permissions"

// Files checks what the daemon writes to, as the user that this process runs as.
func (e *Exam) Files(dataDir string) {
	folders := []string{e.Opts.Text("pki_dir"), e.Opts.Text("cachedir"), e.Opts.Text("sock_dir"), dataDir}
	for _, folder := range folders {
		e.folder(folder)
	}
	if log := e.Opts.Text("log_file"); log != "" {
		folders = append(folders, log)
	}
	for _, path := range []string{e.Opts.Text("conf_file"), e.Opts.Text("conf_file") + ".d"} {
		e.guarded(path)
	}
	if !hasModes {
		e.Skip(Permissions, "they are not checked on this system")
	}
	e.PassUnlessNoted(Permissions, "%s can write to the daemon's folders, and strangers cannot", pki.CurrentUser())
	e.disks(folders)
}

func (e *Exam) folder(path string) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && (e.Opts.Text("user") != "root" || mayWrite(nearest(path)) == nil): // it is made before root is given up
	case err == nil && !info.IsDir():
		e.Note(Failed, Permissions, "move it away", "%s is not a folder", path)
	default:
		e.Writable(nearest(path))
		e.guarded(path)
	}
}

// Writable reports whether the daemon's user can change path, and fails if not.
func (e *Exam) Writable(path string) bool {
	err := mayWrite(path)
	if err != nil {
		e.Note(Failed, Permissions, e.accessCure(path, err), "%s cannot write to %s: %v", pki.CurrentUser(), path, err)
	}
	return err == nil
}

func (e *Exam) accessCure(path string, err error) string {
	switch user := e.Opts.Text("user"); {
	case !errors.Is(err, fs.ErrPermission):
		return "repair its file system, or mount that for writing"
	case user != pki.CurrentUser():
		return "run this as " + user + ", as the daemon runs"
	default:
		return fmt.Sprintf("chown -R %s %s, and let %[1]s search the folders above", user, path)
	}
}

// guarded fails if anyone at all can change path, and so take over the daemon.
func (e *Exam) guarded(path string) {
	if info, err := os.Stat(path); err == nil && hasModes && info.Mode()&0o002 != 0 {
		e.Note(Failed, Permissions, "chmod o-w "+path, "every user can write to %s", path)
	}
}

// nearest returns path, or the closest folder above it that can be found.
func nearest(path string) string {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := os.Stat(path); err == nil {
			break
		}
	}
	return path
}

// space is what a file system has left for this user.
type space struct {
	device      uint64
	free, total uint64
	outOfInodes bool
}

func (e *Exam) disks(paths []string) {
	const (
		least = 64 << 20
		ample = 2 << 30
	)
	var seen []uint64
	for _, path := range paths {
		path = nearest(path)
		s, err := spaceAt(path)
		if err != nil {
			e.Skip("disk", "%s: %v", path, err)
			continue
		}
		if slices.Contains(seen, s.device) {
			continue
		}
		seen = append(seen, s.device)
		cure := "free some space there, or enlarge it; " + e.Opts.Text("cachedir") + " is safe to empty while the daemon is stopped, but for the files that minions have pushed to a master"
		switch detail := fmt.Sprintf("%s has %d MB free of %d MB", path, s.free>>20, s.total>>20); {
		case s.outOfInodes:
			e.Note(Failed, "disk", "delete files there: du --inodes finds them", "%s has no inodes left", path)
		case s.free < least && s.free < s.total/10: // /run is small, and may be nearly empty
			e.Note(Failed, "disk", cure, "%s", detail)
		case s.free < ample && s.free < s.total/10:
			e.Note(Warned, "disk", cure, "%s", detail)
		default:
			e.Pass("disk", "%s", detail)
		}
	}
}
