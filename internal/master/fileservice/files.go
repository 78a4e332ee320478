// Package fileservice answers what minions ask of a master's file server, and takes the files that they push.
package fileservice

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/value"
)

// chunkSize is how much of a file one reply carries.
const chunkSize = 1 << 20

// A fileHandler answers a file command from one view of the file server.
type fileHandler func(ctx context.Context, view *fileserver.View, load *value.Dict) (value.Value, error)

// A Handler carries out one command for the minion id, which has been proven.
type Handler = func(ctx context.Context, id string, load *value.Dict) (value.Value, error)

// A Service is safe for concurrent use.
type Service struct {
	files     *fileserver.Server
	hashType  string
	log       *slog.Logger
	hashes    hashCache
	manifests manifests
}

// New serves files with digests of the kind that the option hash_type names.
func New(files *fileserver.Server, hashType string, log *slog.Logger) *Service {
	return &Service{files: files, hashType: hashType, log: log}
}

// Commands returns Salt's commands, which see the latest commits, and their forms for the link.
func (s *Service) Commands() (salts, links map[string]Handler) {
	salts, links = map[string]Handler{}, map[string]Handler{"brine_manifest": s.pinned(s.manifest)}
	for name, run := range map[string]fileHandler{
		"_file_envs":           s.envs,
		"_file_list":           s.listing(fileserver.Client.Files),
		"_dir_list":            s.listing(fileserver.Client.Dirs),
		"_file_list_emptydirs": s.listing(fileserver.Client.EmptyDirs),
		"_symlink_list":        s.symlinks,
		"_file_find":           s.find,
		"_file_hash":           s.hash,
		"_file_hash_and_stat":  s.hashAndStat,
		"_serve_file":          s.serveChunk,
	} {
		salts[name] = func(ctx context.Context, _ string, load *value.Dict) (value.Value, error) {
			return run(ctx, s.files.Client(), load)
		}
		links["brine"+name] = s.pinned(run)
	}
	return salts, links
}

func (s *Service) envs(ctx context.Context, view *fileserver.View, _ *value.Dict) (value.Value, error) {
	envs, err := view.Envs(ctx)
	return value.Strings(envs), err
}

// EnvOf returns the environment that a field of a request names, and whether
// that could be one. With the root __env__, it becomes part of a path.
func EnvOf(load *value.Dict, field string) (string, bool) {
	if load.Get(field) == nil {
		return "", false
	}
	env := value.Str(load.Get(field)) // Salt's minions send a numeric name as a number
	return env, filepath.IsLocal(env)
}

func (s *Service) listing(list func(fileserver.Client, context.Context, string, string) ([]string, error)) fileHandler {
	return func(ctx context.Context, view *fileserver.View, load *value.Dict) (value.Value, error) {
		saltenv, ok := EnvOf(load, "saltenv")
		if !ok {
			return value.NewList(), nil
		}
		paths, err := list(view, ctx, saltenv, fileserver.SaltPrefix(load.Text("prefix")))
		return value.Strings(paths), err
	}
}

func (s *Service) symlinks(ctx context.Context, view *fileserver.View, load *value.Dict) (value.Value, error) {
	saltenv, ok := EnvOf(load, "saltenv")
	if !ok {
		return value.NewDict(0), nil
	}
	links, err := view.Symlinks(ctx, saltenv, fileserver.SaltPrefix(load.Text("prefix")))
	return linkTargets(links), err
}

func linkTargets(links map[string]string) *value.Dict {
	targets := value.NewDict(len(links))
	for _, link := range slices.Sorted(maps.Keys(links)) {
		targets.Set(link, links[link])
	}
	return targets
}

// A servedFile is one that a request names, and that exists.
type servedFile struct {
	*fileserver.File
	name  string // inside its environment
	local string
	info  fs.FileInfo
}

// locate returns nil for a file that is missing, or that lies outside the roots.
func (s *Service) locate(ctx context.Context, view *fileserver.View, load *value.Dict) (*servedFile, error) {
	saltenv, _ := EnvOf(load, "saltenv")
	saltenv, name := fileserver.SplitEnv(load.Text("path"), saltenv)
	if !filepath.IsLocal(saltenv) || !filepath.IsLocal(name) {
		return nil, nil
	}
	found, err := view.Find(ctx, saltenv, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return opened(ctx, path.Clean(name), found)
}

func opened(ctx context.Context, name string, found *fileserver.File) (*servedFile, error) {
	local, err := found.Local(ctx)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(local)
	return &servedFile{found, name, local, info}, err
}

func unixMode(mode fs.FileMode) int {
	const regularFile = 0o100000
	bits := regularFile | int(mode.Perm())
	for i, special := range []fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if mode&special != 0 {
			bits |= 0o1000 << i
		}
	}
	return bits
}

// stat gives Python's stat tuple. Minions read only the mode; what does not concern them is 0.
func (f *servedFile) stat() *value.List {
	changed := int(f.info.ModTime().Unix())
	return value.NewList(unixMode(f.Mode), 0, 0, 1, 0, 0, int(f.info.Size()), changed, changed, changed)
}

func (s *Service) find(ctx context.Context, view *fileserver.View, load *value.Dict) (value.Value, error) {
	file, err := s.locate(ctx, view, load)
	if err != nil || file == nil {
		return value.DictOf("path", "", "rel", ""), err
	}
	backend := fileserver.RootsBackend
	if file.Blob != "" {
		backend = fileserver.GitBackend
	}
	return value.DictOf("path", file.local, "rel", file.name, "back", backend, "stat", file.stat()), nil
}

func (s *Service) hash(ctx context.Context, view *fileserver.View, load *value.Dict) (value.Value, error) {
	file, err := s.locate(ctx, view, load)
	if err != nil || file == nil {
		return "", err
	}
	return s.hashes.of(file, s.hashType)
}

func (s *Service) hashAndStat(ctx context.Context, view *fileserver.View, load *value.Dict) (value.Value, error) {
	file, err := s.locate(ctx, view, load)
	if err != nil || file == nil {
		return value.NewList("", nil), err
	}
	sum, err := s.hashes.of(file, s.hashType)
	return value.NewList(sum, file.stat()), err
}

// serveChunk never compresses: a reply without the key gzip says so.
func (s *Service) serveChunk(ctx context.Context, view *fileserver.View, load *value.Dict) (value.Value, error) {
	file, err := s.locate(ctx, view, load)
	if err != nil || file == nil {
		return value.DictOf("data", "", "dest", ""), err
	}
	offset, _ := load.Get("loc").(int)
	if offset < 0 {
		return nil, errors.New("the offset in the file is negative")
	}
	source, err := os.Open(file.local)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	chunk := make([]byte, min(chunkSize, max(file.info.Size()-int64(offset), 0)))
	n, err := source.ReadAt(chunk, int64(offset))
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return value.DictOf("data", value.Bytes(chunk[:n]), "dest", file.name), nil
}
