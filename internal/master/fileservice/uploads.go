package fileservice

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// Uploads takes the files that minions push. It is filled from a master's options.
type Uploads struct {
	Allowed   bool   `arg:"file_recv"`
	Megabytes int    `arg:"file_recv_max_size" default:"100"`
	CacheDir  string `arg:"cachedir,required"`
}

// Take writes one piece of a file. A piece that comes twice does no harm.
func (u *Uploads) Take(id string, load *value.Dict) error {
	name, piece := strings.Join(wire.Texts(load.Get("path")), "/"), wire.Binary(load.Get("data"))
	at, placed := load.Get("loc").(int)
	size, _ := load.Get("size").(int)
	switch most := u.Megabytes << 20; {
	case !u.Allowed:
		return errors.New("a file was pushed, and file_recv is not set on the master")
	case !placed || at < 0 || !filepath.IsLocal(name):
		return fmt.Errorf("%.200q is no place for a pushed file", name)
	case size > most || at > most-len(piece):
		return fmt.Errorf("%.200q is larger than file_recv_max_size, which is %d MB", name, u.Megabytes)
	}
	folder := fileserver.PushedFiles(u.CacheDir, id)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	mode := os.O_WRONLY
	if at == 0 {
		if mode |= os.O_CREATE | os.O_TRUNC; root.MkdirAll(filepath.Dir(name), 0o755) != nil {
			return fmt.Errorf("cannot make the folder of %.200q in %s", name, folder)
		}
	}
	file, err := root.OpenFile(name, mode, 0o644)
	if err != nil {
		return err
	}
	if _, err = file.WriteAt(piece, int64(at)); err == nil && at+len(piece) >= size {
		err = file.Sync() // the minion may now delete its own
	}
	return errors.Join(err, file.Close())
}
