package cp

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

type recvArgs struct {
	Files *value.Dict `arg:"files,required" doc:"Contents by file name."`
	Dest  string      `arg:"dest,required" doc:"A folder, or the path of the one file."`
}

func (m module) recv(ctx context.Context, job *fn.Job, a recvArgs) (value.Value, error) {
	dest, absErr := filepath.Abs(a.Dest)
	info, statErr := m.FS.Stat(dest)
	parent, parentErr := m.FS.Stat(filepath.Dir(dest))
	if err := errors.Join(absErr, statErr, parentErr); err != nil {
		return nil, err
	}
	isDir := info.Kind == files.Dir
	if !isDir && (!parent.Exists() || a.Files.Len() > 1 || strings.HasSuffix(a.Dest, "/")) {
		job.SetRetcode(1)
		return "Destination unavailable", nil
	}
	written := value.NewDict(a.Files.Len())
	for name, data := range a.Files.All() {
		path := dest
		if isDir {
			path = filepath.Join(dest, filepath.Base(value.Str(name)))
		}
		err := m.write(ctx, job, path, files.Data(wire.Binary(data)), false)
		if written.Set(path, err == nil); err != nil {
			job.Log.Error("Cannot write a file from salt-cp", "path", path, "error", err)
			job.SetRetcode(1)
		}
	}
	return written, nil
}

type recvChunkedArgs struct {
	Dest       string      `arg:"dest,required" doc:"The file's path."`
	Chunk      value.Value `arg:"chunk,required" doc:"A piece of it in base64, or None to make a folder."`
	Append     bool        `arg:"append" doc:"Add to the file instead of replacing it."`
	Compressed bool        `arg:"compressed" default:"true" doc:"The piece is in gzip's format."`
	Mode       *int        `arg:"mode" doc:"The file's permissions, as a number."`
}

func (m module) recvChunked(ctx context.Context, _ *fn.Job, a recvChunkedArgs) (bool, error) {
	dest, err := filepath.Abs(a.Dest)
	if err != nil {
		return false, err
	}
	if a.Chunk == nil {
		return true, m.ensureDir(ctx, dest)
	}
	piece, err := a.decode()
	if err != nil {
		return false, err
	}
	if a.Append {
		return true, m.appendTo(dest, piece)
	}
	var attrs files.Attrs
	if a.Mode != nil {
		attrs.Mode = new(files.Mode(*a.Mode & 0o7777))
	}
	if err := m.ensureDir(ctx, filepath.Dir(dest)); err != nil {
		return false, err
	}
	return true, m.FS.Save(ctx, dest, files.Data(piece), attrs)
}

func (a recvChunkedArgs) decode() (piece []byte, err error) {
	r := base64.NewDecoder(base64.StdEncoding, bytes.NewReader(wire.Binary(a.Chunk)))
	if a.Compressed {
		if r, err = gzip.NewReader(r); err != nil {
			return nil, err
		}
	}
	return io.ReadAll(r)
}

func (m module) ensureDir(ctx context.Context, path string) error {
	switch info, err := m.FS.Stat(path); {
	case err != nil || info.Kind == files.Dir:
		return err
	case info.Exists():
		return errors.New(path + " exists, and is not a folder")
	}
	return files.MakeDir{FS: m.FS, Path: path}.Apply(ctx)
}

func (m module) appendTo(path string, piece []byte) error {
	file, err := m.FS.Stat(path)
	if err != nil {
		return err
	}
	return files.Append(file, piece)
}
