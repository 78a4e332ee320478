package master

import (
	"context"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

// chunkSize is how much of a file one reply carries.
const chunkSize = 1 << 20

// A fileHandler answers a file command from one view of the file server.
type fileHandler func(ctx context.Context, view *fileserver.View, load *value.Dict) (value.Value, error)

// fileCommands has each of Salt's commands, which see the latest commits, and its form for the link.
func (c *content) fileCommands() map[string]command {
	table := map[string]command{"brine_manifest": {run: c.pinned(c.manifest), failure: failed}}
	for name, run := range map[string]fileHandler{
		"_file_envs":           c.envs,
		"_file_list":           c.listing(fileserver.Client.Files),
		"_dir_list":            c.listing(fileserver.Client.Dirs),
		"_file_list_emptydirs": c.listing(fileserver.Client.EmptyDirs),
		"_symlink_list":        c.symlinks,
		"_file_find":           c.find,
		"_file_hash":           c.hash,
		"_file_hash_and_stat":  c.hashAndStat,
		"_serve_file":          c.serveChunk,
	} {
		latest := func(ctx context.Context, _ string, load *value.Dict) (value.Value, error) {
			return run(ctx, c.files.Client(), load)
		}
		table[name] = command{run: latest, inVersion2: anonymous, failure: failed}
		table["brine"+name] = command{run: c.pinned(run), failure: failed}
	}
	return table
}

func (c *content) envs(ctx context.Context, view *fileserver.View, _ *value.Dict) (value.Value, error) {
	envs, err := view.Envs(ctx)
	return value.Strings(envs), err
}

// envOf returns the environment that a field of a request names, and whether
// that could be one. With the root __env__, it becomes part of a path.
func envOf(load *value.Dict, field string) (string, bool) {
	if load.Get(field) == nil {
		return "", false
	}
	env := value.Str(load.Get(field)) // Salt's minions send a numeric name as a number
	return env, filepath.IsLocal(env)
}

func (c *content) listing(list func(fileserver.Client, context.Context, string, string) ([]string, error)) fileHandler {
	return func(ctx context.Context, view *fileserver.View, load *value.Dict) (value.Value, error) {
		saltenv, ok := envOf(load, "saltenv")
		if !ok {
			return value.NewList(), nil
		}
		paths, err := list(view, ctx, saltenv, fileserver.SaltPrefix(load.Text("prefix")))
		return value.Strings(paths), err
	}
}

func (c *content) symlinks(ctx context.Context, view *fileserver.View, load *value.Dict) (value.Value, error) {
	saltenv, ok := envOf(load, "saltenv")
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
func (c *content) locate(ctx context.Context, view *fileserver.View, load *value.Dict) (*servedFile, error) {
	saltenv, _ := envOf(load, "saltenv")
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

func (c *content) find(ctx context.Context, view *fileserver.View, load *value.Dict) (value.Value, error) {
	file, err := c.locate(ctx, view, load)
	if err != nil || file == nil {
		return value.DictOf("path", "", "rel", ""), err
	}
	backend := fileserver.RootsBackend
	if file.Blob != "" {
		backend = fileserver.GitBackend
	}
	return value.DictOf("path", file.local, "rel", file.name, "back", backend, "stat", file.stat()), nil
}

func (c *content) hash(ctx context.Context, view *fileserver.View, load *value.Dict) (value.Value, error) {
	file, err := c.locate(ctx, view, load)
	if err != nil || file == nil {
		return "", err
	}
	return c.hashes.of(file, c.HashType)
}

func (c *content) hashAndStat(ctx context.Context, view *fileserver.View, load *value.Dict) (value.Value, error) {
	file, err := c.locate(ctx, view, load)
	if err != nil || file == nil {
		return value.NewList("", nil), err
	}
	sum, err := c.hashes.of(file, c.HashType)
	return value.NewList(sum, file.stat()), err
}

// serveChunk never compresses: a reply without the key gzip says so.
func (c *content) serveChunk(ctx context.Context, view *fileserver.View, load *value.Dict) (value.Value, error) {
	file, err := c.locate(ctx, view, load)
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

// hashCache remembers the digests of files that have not changed since.
type hashCache struct {
	mu     sync.Mutex
	byPath map[string]hashedFile
}

type hashedFile struct {
	info fs.FileInfo
	sum  string
}

const (
	maxHashedFiles = 200_000
	// A file changed this recently could change again without its time doing so.
	settlingTime = 2 * time.Second
)

func (h *hashCache) of(file *servedFile, hashType string) (*value.Dict, error) {
	h.mu.Lock()
	known, ok := h.byPath[file.local]
	h.mu.Unlock()
	if !ok || !unchanged(known.info, file.info) {
		settled := time.Since(file.info.ModTime()) > settlingTime
		sum, err := hashFile(file.local, hashType)
		if err != nil {
			return nil, err
		}
		if known = (hashedFile{file.info, sum}); settled {
			h.remember(file.local, known)
		}
	}
	return value.DictOf("hsum", known.sum, "hash_type", hashType), nil
}

func (h *hashCache) remember(path string, file hashedFile) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.byPath == nil || len(h.byPath) >= maxHashedFiles {
		h.byPath = map[string]hashedFile{}
	}
	h.byPath[path] = file
}

func hashFile(path, hashType string) (string, error) {
	kind, err := pki.HashType(hashType)
	if err != nil {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	h := kind.New()
	_, err = io.Copy(h, file)
	return hex.EncodeToString(h.Sum(nil)), err
}
