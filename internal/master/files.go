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

func (c *content) envs(ctx context.Context, _ string, _ *value.Dict) (value.Value, error) {
	envs, err := c.files.Envs(ctx)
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

func (c *content) listing(list func(fileserver.Client, context.Context, string, string) ([]string, error)) handler {
	return func(ctx context.Context, _ string, load *value.Dict) (value.Value, error) {
		saltenv, ok := envOf(load, "saltenv")
		if !ok {
			return value.NewList(), nil
		}
		paths, err := list(c.files, ctx, saltenv, load.Text("prefix"))
		return value.Strings(paths), err
	}
}

func (c *content) symlinks(ctx context.Context, _ string, load *value.Dict) (value.Value, error) {
	targets := value.NewDict(0)
	saltenv, ok := envOf(load, "saltenv")
	if !ok {
		return targets, nil
	}
	links, err := c.files.Symlinks(ctx, saltenv, load.Text("prefix"))
	for _, link := range slices.Sorted(maps.Keys(links)) {
		targets.Set(link, links[link])
	}
	return targets, err
}

// A servedFile is one that a request names, and that exists.
type servedFile struct {
	name  string // inside its environment
	local string
	info  fs.FileInfo
}

// locate returns nil for a file that is missing, or that lies outside the roots.
func (c *content) locate(load *value.Dict) (*servedFile, error) {
	saltenv, _ := envOf(load, "saltenv")
	saltenv, name := fileserver.SplitEnv(load.Text("path"), saltenv)
	if !filepath.IsLocal(saltenv) || !filepath.IsLocal(name) {
		return nil, nil
	}
	file := &servedFile{name: path.Clean(name)}
	var err error
	file.local, file.info, err = c.files.Find(saltenv, file.name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return file, err
}

// stat gives Python's stat tuple. Minions read only the mode; what does not concern them is 0.
func (f *servedFile) stat() *value.List {
	const regularFile = 0o100000
	mode := regularFile | int(f.info.Mode().Perm())
	for i, special := range []fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if f.info.Mode()&special != 0 {
			mode |= 0o1000 << i
		}
	}
	changed := int(f.info.ModTime().Unix())
	return value.NewList(mode, 0, 0, 1, 0, 0, int(f.info.Size()), changed, changed, changed)
}

func (c *content) find(_ context.Context, _ string, load *value.Dict) (value.Value, error) {
	file, err := c.locate(load)
	if err != nil || file == nil {
		return value.DictOf("path", "", "rel", ""), err
	}
	return value.DictOf("path", file.local, "rel", file.name, "back", "roots", "stat", file.stat()), nil
}

func (c *content) hash(_ context.Context, _ string, load *value.Dict) (value.Value, error) {
	file, err := c.locate(load)
	if err != nil || file == nil {
		return "", err
	}
	return c.hashes.of(file, c.HashType)
}

func (c *content) hashAndStat(_ context.Context, _ string, load *value.Dict) (value.Value, error) {
	file, err := c.locate(load)
	if err != nil || file == nil {
		return value.NewList("", nil), err
	}
	sum, err := c.hashes.of(file, c.HashType)
	return value.NewList(sum, file.stat()), err
}

// serveChunk never compresses: a reply without the key gzip says so.
func (c *content) serveChunk(_ context.Context, _ string, load *value.Dict) (value.Value, error) {
	file, err := c.locate(load)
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

func (h *hashCache) of(file *servedFile, hashType string) (value.Value, error) {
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
