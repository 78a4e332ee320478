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
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/console"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/store/open"
	"github.com/brine-project/brine/internal/store/postgres"
	"github.com/brine-project/brine/internal/store/sqlite"
	"github.com/brine-project/brine/internal/value"
)

const maxLabelSize = 1 << 16

// Restored says what Restore did.
type Restored struct {
	Label
	// Aside are the folders that hold what was there before.
	Aside []string
}

// Restore gives a stopped master the keys and data in a backup. It replaces nothing until it has read and checked all of that.
func Restore(ctx context.Context, opts *value.Dict, from io.Reader, log *slog.Logger) (done Restored, err error) {
	bus, err := event.Listen(event.MasterSockets(opts.Text("sock_dir")), log) // and so no master can start meanwhile
	if err != nil {
		return done, fmt.Errorf("stop the master first: %w", err)
	}
	defer bus.Close()
	keys, data := opts.Text("pki_dir"), open.DataDir(opts)
	staged := map[string]string{}
	for part, dir := range map[string]string{keysPart: keys, dataPart: data, postgresPart: data} {
		if err := pki.MakePrivateDir(dir); err != nil {
			return done, err
		}
		if staged[part], err = os.MkdirTemp(dir, scratchPrefix); err != nil { // inside it, as the folder may be a mount
			return done, err
		}
		defer os.RemoveAll(staged[part])
	}
	if done.Label, err = unpack(from, staged); err == nil {
		err = prepare(ctx, done.Label, staged, opts.Text(open.Option))
	}
	if err != nil {
		return done, fmt.Errorf("nothing was changed: %w", err)
	}
	for _, part := range []string{dataPart, keysPart} {
		aside, err := swapIn(staged[part])
		if aside != "" {
			done.Aside = append(done.Aside, aside)
		}
		if err != nil {
			return done, err
		}
	}
	return done, nil
}

func damaged(err error) error {
	return fmt.Errorf("it is damaged, or not a backup of Brine's: %w", err)
}

func unpack(from io.Reader, staged map[string]string) (Label, error) {
	plain, err := gzip.NewReader(from)
	if err != nil {
		return Label{}, damaged(err)
	}
	archive := tar.NewReader(plain)
	label, err := readLabel(archive)
	for err == nil {
		var header *tar.Header
		if header, err = archive.Next(); errors.Is(err, io.EOF) {
			if _, err := io.Copy(io.Discard, plain); err != nil { // the checksum comes last
				return label, damaged(err)
			}
			return label, nil
		} else if err != nil {
			return label, damaged(err)
		}
		err = extract(header, archive, staged)
	}
	return label, err
}

func readLabel(archive *tar.Reader) (label Label, _ error) {
	if header, err := archive.Next(); err != nil {
		return label, damaged(err)
	} else if header.Name != labelName {
		return label, damaged(errors.New("it does not begin with " + labelName))
	}
	if err := json.NewDecoder(io.LimitReader(archive, maxLabelSize)).Decode(&label); err != nil {
		return label, damaged(err)
	}
	if label.Format != format {
		return label, fmt.Errorf("Brine %s made it, in format %d: restore it with that release, or a later one", label.Release, label.Format) //nolint:staticcheck // a name
	}
	return label, nil
}

func extract(header *tar.Header, content io.Reader, staged map[string]string) error {
	part, name, _ := strings.Cut(header.Name, "/")
	if staged[part] == "" || !filepath.IsLocal(name) || header.Typeflag != tar.TypeReg {
		return damaged(fmt.Errorf("it has the entry %q", header.Name))
	}
	path := filepath.Join(staged[part], name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fs.FileMode(header.Mode&0o755))
	if err != nil {
		return err
	}
	if _, err = io.Copy(file, content); err != nil && !errors.As(err, new(*fs.PathError)) {
		err = damaged(err)
	}
	return errors.Join(err, file.Sync(), file.Close(), os.Chtimes(path, time.Time{}, header.ModTime))
}

// prepare makes sure that this release can use what was unpacked, and as its last step loads PostgreSQL.
func prepare(ctx context.Context, label Label, staged map[string]string, connection string) error {
	has := func(part, name string) bool {
		_, err := os.Stat(filepath.Join(staged[part], name))
		return err == nil
	}
	switch {
	case !has(keysPart, "master.pem"):
		return damaged(errors.New("it has no master.pem"))
	case label.Postgres && connection == "":
		return errors.New("its store is for PostgreSQL: name an empty database in " + open.Option)
	case !label.Postgres && connection != "":
		return errors.New("its store is for SQLite: restore it without " + open.Option + ", and then run 'brine store copy'")
	}
	if has(dataPart, console.DatabaseFile) {
		if err := console.MigrateFile(ctx, staged[dataPart]); err != nil {
			return err
		}
	}
	if label.Postgres {
		return postgres.Load(ctx, connection, staged[postgresPart])
	}
	db, err := sqlite.Open(ctx, filepath.Join(staged[dataPart], "store.db"))
	if err != nil {
		return err
	}
	return db.Close()
}

// swapIn moves all that lies beside a staged folder into a new one, which it returns, and then moves the staged files up.
func swapIn(staged string) (aside string, err error) {
	dir := filepath.Dir(staged)
	if aside, err = os.MkdirTemp(dir, asidePrefix+time.Now().UTC().Format("20060102T150405-")); err != nil {
		return "", err
	}
	if err = moveAll(dir, aside); err != nil {
		err = errors.Join(err, moveAll(aside, dir))
	} else {
		err = moveAll(staged, dir)
	}
	if os.Remove(aside) == nil { // it was empty
		aside = ""
	}
	return aside, err
}

func moveAll(from, to string) error {
	entries, err := os.ReadDir(from)
	for i := 0; i < len(entries) && err == nil; i++ {
		if name := entries[i].Name(); !isOurs(name) {
			err = os.Rename(filepath.Join(from, name), filepath.Join(to, name))
		}
	}
	return err
}
