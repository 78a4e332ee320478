package cp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

// Request asks the master. It is nil without one.
type Request func(ctx context.Context, command string, load *value.Dict) (value.Value, error)

type pushArgs struct {
	Path         string `arg:"path,required" doc:"The file's absolute path."`
	KeepSymlinks bool   `arg:"keep_symlinks" doc:"Store it under the path as given, not under the one that its links lead to."`
	UploadPath   string `arg:"upload_path" doc:"Store it under this path instead."`
	RemoveSource bool   `arg:"remove_source" doc:"Delete the file once the master has it."`
}

// push gives False for a path that is not a file, as Salt does. The master's refusal is an error.
func (m module) push(ctx context.Context, job *fn.Job, a pushArgs) (bool, error) {
	info, err := m.FS.Stat(a.Path)
	if !isPlain(a.Path) || strings.Contains(a.UploadPath, "../") || err == nil && info.Kind != files.File {
		job.Log.Warn("cp.push needs the absolute path of a file, without '../'", "path", a.Path)
		return false, nil
	} else if err != nil {
		return false, err
	}
	if !a.KeepSymlinks {
		a.Path = info.Path
	}
	if err := m.upload(ctx, job, info, cmp.Or(a.UploadPath, a.Path)); err != nil {
		return false, err
	}
	if a.RemoveSource {
		return true, files.Remove{FS: m.FS, Path: a.Path}.Apply(ctx)
	}
	return true, nil
}

func isPlain(path string) bool { return filepath.IsAbs(path) && !strings.Contains(path, "../") }

func (m module) upload(ctx context.Context, job *fn.Job, info files.Info, name string) error {
	if m.request == nil {
		return errors.New("there is no master to push to")
	}
	content, err := m.FS.Content(info)
	if err != nil {
		return err
	}
	r, done, err := content.Reader()
	if err != nil {
		return err
	}
	defer done() //nolint:errcheck // it was only read
	parts := slices.DeleteFunc(strings.Split(filepath.ToSlash(filepath.Clean(name)), "/"), func(part string) bool { return part == "" })
	size, _ := job.Opts().Get("file_buffer_size").(int)
	for at := 0; ; {
		piece, err := io.ReadAll(io.LimitReader(r, int64(max(size, 1024))))
		if err != nil || len(piece) == 0 && at > 0 {
			return err
		}
		taken, err := m.request(ctx, "_file_recv", value.DictOf("path", value.Strings(parts), "size", int(r.Size()), "loc", at, "data", value.Bytes(piece)))
		if err == nil && taken != true {
			err = fmt.Errorf("the master refused %s: it needs file_recv, and a file_recv_max_size that the file fits in", info.Path)
		}
		if at += len(piece); err != nil || at == 0 {
			return err
		}
	}
}

type pushDirArgs struct {
	Path       string `arg:"path,required" doc:"The folder's absolute path."`
	Glob       string `arg:"glob" default:"*" doc:"Push only the files whose names match."`
	UploadPath string `arg:"upload_path" doc:"Store the folder under this path instead."`
}

func (m module) pushDir(ctx context.Context, job *fn.Job, a pushDirArgs) (pushed bool, err error) {
	dir, err := m.FS.Stat(a.Path)
	if err != nil || !isPlain(a.Path) || dir.Kind != files.Dir {
		return m.push(ctx, job, pushArgs{Path: a.Path, UploadPath: a.UploadPath})
	}
	err = fs.WalkDir(os.DirFS(dir.Path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !pyre.Fnmatch(cmp.Or(a.Glob, "*"), entry.Name()) {
			return err
		}
		one := pushArgs{Path: filepath.Join(dir.Path, name)}
		if a.UploadPath != "" {
			one.UploadPath = a.UploadPath + "/" + name
		}
		done, err := m.push(ctx, job, one)
		pushed = pushed || done
		return err
	})
	return pushed, err
}
