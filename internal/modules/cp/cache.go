package cp

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

// inCache joins a path under cachedir; no part can climb out of the one before it.
func inCache(job *fn.Job, parts ...string) string {
	path := job.Opts().Text("cachedir")
	for _, part := range parts {
		path = filepath.Join(path, filepath.Clean("/"+part))
	}
	return path
}

// cache returns a local file with the source's content: a copy in Salt's place for it, unless it is local already.
func (m module) cache(ctx context.Context, job *fn.Job, ref source.Ref) (string, error) {
	path, err := source.CachedAt(job.Opts(), ref)
	switch {
	case err != nil:
		return "", err
	case path != "":
		return m.copy(ctx, job, ref, path, true)
	}
	info, err := m.Locate(ctx, job, ref)
	return info.Path, err
}

type cacheFileArgs struct {
	fileArgs
	hashArg
	VerifySSL bool `arg:"verify_ssl" default:"true" doc:"Check the server's certificate."`
	UseETag   bool `arg:"use_etag" doc:"Keep the cached copy while the server says that it is current."`
}

func (m module) cacheFile(ctx context.Context, job *fn.Job, a cacheFileArgs) (value.Value, error) {
	ref := a.verify(a.ref(job, a.Path))
	ref.Insecure, ref.UseETag = !a.VerifySSL, a.UseETag
	path, err := m.cache(ctx, job, ref)
	return orIfMissing(false, path, err)
}

type cacheFilesArgs struct {
	Paths []string `arg:"paths,required" doc:"The sources, as a list or with commas between them."`
	saltenvArg
}

func (m module) cacheFiles(ctx context.Context, job *fn.Job, a cacheFilesArgs) (*value.List, error) {
	if len(a.Paths) == 1 {
		a.Paths = strings.Split(a.Paths[0], ",")
	}
	cached := value.NewList()
	for _, url := range a.Paths {
		path, err := m.cacheFile(ctx, job, cacheFileArgs{fileArgs: fileArgs{pathArg{url}, a.saltenvArg}, VerifySSL: true})
		if err != nil {
			return nil, err
		}
		cached.Append(path)
	}
	return cached, nil
}

type cacheDirArgs struct {
	fileArgs
	IncludeEmpty bool     `arg:"include_empty" doc:"Make empty folders too."`
	Include      []string `arg:"include_pat" doc:"Take only paths that match a glob, or a regular expression after E@."`
	Exclude      []string `arg:"exclude_pat" doc:"Leave out paths that match."`
}

func (m module) cacheDir(ctx context.Context, job *fn.Job, a cacheDirArgs) ([]string, error) {
	saltenv, dir, err := folder(a.Path, a.env(job))
	if err != nil {
		return nil, err
	}
	wanted := func(path string) (bool, error) {
		if excluded, err := matchesAny(job, a.Exclude, path); excluded || err != nil || len(a.Include) == 0 {
			return !excluded, err
		}
		return matchesAny(job, a.Include, path)
	}
	return m.copyTree(ctx, job, treeCopy{saltenv: saltenv, dir: dir, dest: inCache(job, "files", saltenv), emptyDirs: a.IncludeEmpty, wanted: wanted})
}

func matchesAny(job *fn.Job, patterns []string, path string) (bool, error) {
	for _, pattern := range patterns {
		if expression, ok := strings.CutPrefix(pattern, "E@"); ok {
			re, err := pyre.Compile(expression, 0, pyre.TimeoutFrom(job.Opts()))
			if err != nil {
				return false, err
			}
			if found, err := re.Search(path); found != nil || err != nil {
				return true, err
			}
		} else if pyre.Fnmatch(pattern, path) {
			return true, nil
		}
	}
	return false, nil
}

func (m module) cacheMaster(ctx context.Context, job *fn.Job, a saltenvArg) ([]string, error) {
	return m.copyTree(ctx, job, treeCopy{saltenv: a.env(job), dest: inCache(job, "files", a.env(job))})
}

func (m module) cacheLocalFile(ctx context.Context, job *fn.Job, a pathArg) (value.Value, error) {
	dest, err := m.copy(ctx, job, source.Ref{URL: a.Path}, inCache(job, "localfiles", a.Path), true)
	return orIfMissing("", dest, err)
}

func (m module) isCached(_ context.Context, job *fn.Job, a fileArgs) (string, error) {
	path, err := source.CachedAt(job.Opts(), a.ref(job, a.Path))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	path = cmp.Or(path, inCache(job, "localfiles", a.Path))
	info, err := m.FS.Stat(path)
	if !info.Exists() {
		return "", err
	}
	return path, nil
}

func (m module) listMinion(_ context.Context, job *fn.Job, a saltenvArg) (paths []string, _ error) {
	for _, root := range []string{inCache(job, "files", a.env(job)), inCache(job, "localfiles")} {
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if entry == nil { // nothing has been cached there
				return nil
			}
			if entry.Type().IsRegular() {
				paths = append(paths, path)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	slices.Sort(paths)
	return paths, nil
}
