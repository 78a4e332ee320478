package content

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"unicode"

	"github.com/google/uuid"

	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/console/rpc"
	"github.com/brine-project/brine/internal/fileserver/mirror"
)

const (
	maxPathSize        = 500
	maxEnvironmentSize = 64 << 20
	maxFiles           = 10_000
)

const (
	latestFiles = "console_files JOIN console_versions ON object = uuid AND revision = latest"
	fileColumns = "uuid, saltenv, path, " + versionColumns
)

// A FileEntry is a file with one of its versions.
type FileEntry struct {
	UUID    string `json:"uuid"`
	Saltenv string `json:"saltenv"`
	Path    string `json:"path"`
	Version
}

// A FileText is a FileEntry with its contents.
type FileText struct {
	FileEntry
	Contents string `json:"contents"`
}

type fileID struct {
	UUID    string `arg:"file_uuid" doc:"The file. Or give saltenv and path."`
	Saltenv string `arg:"saltenv" default:"base" doc:"Its environment."`
	Path    string `arg:"path" doc:"Its path, such as web/init.sls."`
}

// find also finds a file that is deleted.
func (id fileID) find(ctx context.Context, h db.Handle) (FileEntry, error) {
	q := &db.Query{From: latestFiles}
	if q.Given("uuid = ?", id.UUID); id.UUID == "" || id.Path != "" {
		q.Where("saltenv = ? AND path = ?", id.Saltenv, id.Path)
	}
	f, err := db.One[FileEntry](ctx, h, q.Select(fileColumns), q.Args...)
	if errors.Is(err, db.ErrNoRow) {
		err = fault.NotFound.Errorf("there is no file %.200q", cmp.Or(id.UUID, id.Saltenv+":"+id.Path))
	}
	return f, err
}

func checkPlace(saltenv, name string) error {
	if !regexp.MustCompile(`^\w[\w.-]{0,99}$`).MatchString(saltenv) {
		return fault.Invalid.Errorf("%.80q cannot be an environment", saltenv).WithHint("use letters, digits, _, - and .")
	}
	if !mirror.CanServe(saltenv, name) || !fs.ValidPath(name) || len(name) > maxPathSize || strings.ContainsFunc(name, unicode.IsControl) {
		return fault.Invalid.Errorf("%.80q cannot be a file's path", name).
			WithHint("write up to %d bytes such as web/init.sls, without .., backslashes or a slash at either end", maxPathSize)
	}
	return nil
}

func (s *Store) environments(ctx context.Context, _ *access.User, _ rpc.None) ([]string, error) {
	return db.All[string](ctx, s.db.Handle, "SELECT DISTINCT saltenv FROM "+latestFiles+" WHERE NOT deleted ORDER BY saltenv")
}

type fileFilter struct {
	Saltenv string `arg:"saltenv" default:"base" doc:"The environment."`
	Search  string `arg:"search" doc:"Part of the path."`
	Deleted bool   `arg:"deleted" doc:"List the deleted files instead."`
	rpc.Page
}

func (s *Store) files(ctx context.Context, _ *access.User, a fileFilter) (rpc.List[FileEntry], error) {
	q := &db.Query{From: latestFiles}
	q.Where("saltenv = ? AND deleted = ?", a.Saltenv, a.Deleted)
	q.Given(db.Like("path"), db.Containing(a.Search))
	return rpc.Select[FileEntry](ctx, s.db.Handle, q, fileColumns, a.Page, rpc.Orders{"": "path", "path": "path", "time": "at, path"})
}

func (s *Store) fileExists(ctx context.Context, _ *access.User, id fileID) (bool, error) {
	f, err := id.find(ctx, s.db.Handle)
	if fault.IsRefusal(err) {
		return false, nil
	}
	return !f.Deleted, err
}

type fileArgs struct {
	fileID
	Revision int `arg:"revision" doc:"By default the newest, which may say that the file is deleted."`
}

func (s *Store) file(ctx context.Context, _ *access.User, a fileArgs) (FileText, error) {
	f, err := a.find(ctx, s.db.Handle)
	if err != nil {
		return FileText{}, err
	}
	e, err := editionOf(ctx, s.db.Handle, f.UUID, cmp.Or(a.Revision, f.Revision))
	f.Version = e.Version
	return FileText{f, e.Contents}, err
}

type saveFileArgs struct {
	Saltenv  string `arg:"saltenv" default:"base" doc:"Its environment."`
	Path     string `arg:"path,required" doc:"Its path, such as web/init.sls."`
	Contents string `arg:"contents,required" doc:"Its text."`
	Revision int    `arg:"revision" doc:"The one that you changed. Without it, the file must be new."`
	Comment  string `arg:"comment" doc:"Why."`
}

func (s *Store) saveFile(ctx context.Context, u *access.User, a saveFileArgs) (FileEntry, error) {
	if err := checkPlace(a.Saltenv, a.Path); err != nil {
		return FileEntry{}, err
	}
	return s.editFile(ctx, u, a.Saltenv, a.Path, edit{base: a.Revision, text: a.Contents, comment: a.Comment})
}

func (s *Store) editFile(ctx context.Context, u *access.User, saltenv, name string, e edit) (f FileEntry, err error) {
	id := fileID{Saltenv: saltenv, Path: name}
	err = s.change(ctx, func(tx db.Handle) error {
		if f, err = id.find(ctx, tx); fault.IsRefusal(err) {
			f.UUID = uuid.NewString()
		} else if err != nil {
			return err
		}
		if err := e.add(ctx, tx, u, f.UUID, f.Revision); err != nil {
			return err
		}
		err = tx.Exec(ctx, "INSERT INTO console_files VALUES (?, ?, ?, ?) ON CONFLICT (uuid) DO UPDATE SET latest = excluded.latest", f.UUID, saltenv, name, f.Revision+1)
		if err == nil && !e.deletes {
			err = checkRoom(ctx, tx, saltenv, name)
		}
		if err == nil {
			f, err = id.find(ctx, tx)
		}
		return err
	})
	return f, err
}

// checkRoom refuses a file that has made its environment too large, or has made one name both a file and a folder.
func checkRoom(ctx context.Context, tx db.Handle, saltenv, name string) error {
	var folders []string
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		folders = append(folders, folder)
	}
	sums, err := db.One[struct{ Files, Size, Clashes int }](ctx, tx, `SELECT COUNT(*), SUM(size), COUNT(*) FILTER (WHERE path IN LIST(?) OR path >= ? AND path < ?)
		FROM `+latestFiles+" WHERE saltenv = ? AND NOT deleted", folders, name+"/", name+"0", saltenv) // 0 follows / in ASCII
	switch {
	case sums.Clashes > 0:
		return fault.Invalid.Errorf("with %s, one name would be both a file and a folder", name).WithHint("choose another path")
	case sums.Files > maxFiles || sums.Size > maxEnvironmentSize:
		return fault.Invalid.Errorf("an environment is limited to %d files and %d MiB", maxFiles, maxEnvironmentSize>>20).WithHint("keep large trees in Git")
	}
	return err
}

type deleteFileArgs struct {
	fileID
	Revision int    `arg:"revision" doc:"Refuse if it has been saved since this one."`
	Comment  string `arg:"comment" doc:"Why."`
}

func (s *Store) deleteFile(ctx context.Context, u *access.User, a deleteFileArgs) (FileEntry, error) {
	f, err := a.find(ctx, s.db.Handle)
	if err != nil || f.Deleted {
		return f, err
	}
	return s.editFile(ctx, u, f.Saltenv, f.Path, edit{base: cmp.Or(a.Revision, f.Revision), comment: a.Comment, deletes: true})
}

type fileHistoryArgs struct {
	fileID
	rpc.Page
}

func (s *Store) fileHistory(ctx context.Context, _ *access.User, a fileHistoryArgs) (list rpc.List[Version], err error) {
	f, err := a.find(ctx, s.db.Handle)
	if err != nil {
		return list, err
	}
	return history(ctx, s.db.Handle, f.UUID, a.Page)
}

type fileDiffArgs struct {
	fileID
	span
}

func (s *Store) fileDiff(ctx context.Context, _ *access.User, a fileDiffArgs) (string, error) {
	f, err := a.find(ctx, s.db.Handle)
	if err != nil {
		return "", err
	}
	return a.diff(ctx, s.db.Handle, f.UUID)
}

type restoreFileArgs struct {
	fileID
	restoration
}

func (s *Store) restoreFile(ctx context.Context, u *access.User, a restoreFileArgs) (FileEntry, error) {
	f, err := a.find(ctx, s.db.Handle)
	if err != nil {
		return f, err
	}
	e, err := a.edit(ctx, s.db.Handle, f.UUID)
	if err != nil {
		return f, err
	}
	return s.editFile(ctx, u, f.Saltenv, f.Path, e)
}
