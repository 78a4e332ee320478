// Package backup saves and restores all that a master cannot make again: its keys, its store and its console's database.
//
// A backup is a tar file under gzip, whose checksum covers all of it. It begins with brine-backup.json.
// Then come pki/, which is pki_dir; data/, the data folder; and for a store in PostgreSQL, postgres/.
package backup

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/store/open"
	"github.com/brine-project/brine/internal/store/postgres"
	"github.com/brine-project/brine/internal/store/sqlite"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/version"
)

const (
	format    = 1
	labelName = "brine-backup.json"

	keysPart, dataPart, postgresPart = "pki", "data", "postgres"

	// Folders that begin so are this package's own, and are left out of a backup.
	scratchPrefix, asidePrefix = ".backup-", ".before-restore-"
)

// A Label says what made a backup.
type Label struct {
	Format   int       `json:"format"`
	Release  string    `json:"release"`
	Made     time.Time `json:"made"`
	Postgres bool      `json:"postgres"`
}

// Write writes a backup of the master with these options, which may be running.
func Write(ctx context.Context, opts *value.Dict, to io.Writer) error {
	keys, data, connection := opts.Text("pki_dir"), open.DataDir(opts), opts.Text(open.Option)
	if _, err := os.Stat(filepath.Join(keys, "master.pem")); err != nil {
		return fmt.Errorf("there is no master to back up: %w", err)
	}
	scratch, err := os.MkdirTemp(data, scratchPrefix) // not in /tmp, which may be too small
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	compressed := gzip.NewWriter(to)
	w := writer{tar.NewWriter(compressed), scratch, connection != ""}
	if err := w.addLabel(); err != nil {
		return err
	}
	if connection != "" {
		if err := postgres.Dump(ctx, connection, scratch); err != nil {
			return fmt.Errorf("the store in PostgreSQL: %w", err)
		}
		if err := w.addFolder(ctx, postgresPart, scratch); err != nil {
			return err
		}
	}
	if err := errors.Join(w.addFolder(ctx, dataPart, data), w.addFolder(ctx, keysPart, keys)); err != nil {
		return err // the archive stays unfinished, so that a restore refuses it
	}
	return errors.Join(w.Close(), compressed.Close())
}

type writer struct {
	*tar.Writer
	scratch  string
	postgres bool
}

func (w writer) addLabel() error {
	now := time.Now().UTC().Truncate(time.Second)
	text, err := json.Marshal(Label{format, version.Brine, now, w.postgres})
	if err == nil {
		err = w.WriteHeader(&tar.Header{Name: labelName, Size: int64(len(text)), Mode: 0o600, ModTime: now})
	}
	if err == nil {
		_, err = w.Write(text)
	}
	return err
}

func isOurs(name string) bool {
	return strings.HasPrefix(name, scratchPrefix) || strings.HasPrefix(name, asidePrefix) || name == "lost+found"
}

func (w writer) addFolder(ctx context.Context, part, dir string) error {
	entries, err := os.ReadDir(dir)
	for i := 0; i < len(entries) && err == nil; i++ {
		if name := entries[i].Name(); !isOurs(name) {
			err = w.add(ctx, path.Join(part, name), filepath.Join(dir, name))
		}
	}
	return err
}

// add follows a link, as the master does.
func (w writer) add(ctx context.Context, name, file string) error {
	inData, extension := path.Dir(name) == dataPart, path.Ext(name)
	info, err := os.Stat(file)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, fs.ErrNotExist), inData && (extension == ".db-wal" || extension == ".db-shm"):
		return nil
	case err != nil:
		return err
	case info.IsDir():
		return w.addFolder(ctx, name, file)
	case inData && extension == ".db":
		snapshot := filepath.Join(w.scratch, path.Base(name))
		if err := sqlite.Snapshot(ctx, file, snapshot); err != nil {
			return err
		}
		return w.addFile(name, snapshot, info)
	case info.Mode().IsRegular():
		return w.addFile(name, file, info)
	}
	return nil
}

func (w writer) addFile(name, content string, original fs.FileInfo) error {
	file, err := os.Open(content)
	if errors.Is(err, fs.ErrNotExist) { // a key that was deleted this instant
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err == nil {
		err = w.WriteHeader(&tar.Header{Name: name, Size: info.Size(), Mode: int64(original.Mode().Perm()), ModTime: original.ModTime()})
	}
	if err == nil {
		_, err = io.CopyN(w, file, info.Size())
	}
	return err
}
