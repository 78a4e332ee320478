package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// Files returns a view of the master's file server for one job. It asks each
// question once, and keeps copies of files in cachedir/files.
func (a *Agent) Files() fileserver.Client { return &remoteFiles{agent: a} }

type remoteFiles struct {
	agent   *Agent
	answers memo[question, value.Value]
	copies  memo[question, string]
}

// A question is a command with its saltenv, and its path or prefix.
type question struct{ command, saltenv, subject string }

// memo remembers results, and that a file is missing, but no other failure.
type memo[K comparable, V any] struct {
	mu    sync.Mutex
	known map[K]func() (V, error)
}

func (m *memo[K, V]) get(key K, compute func() (V, error)) (V, error) {
	m.mu.Lock()
	once, ok := m.known[key]
	if !ok {
		if m.known == nil {
			m.known = map[K]func() (V, error){}
		}
		once = sync.OnceValues(compute)
		m.known[key] = once
	}
	m.mu.Unlock()
	v, err := once()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.known, key)
	}
	return v, err
}

func (f *remoteFiles) ask(ctx context.Context, q question, load *value.Dict) (value.Value, error) {
	return f.answers.get(q, func() (value.Value, error) { return f.agent.Request(ctx, q.command, load) })
}

// list refuses anything but a list, as file.recurse with clean would take an empty one at its word.
func (f *remoteFiles) list(ctx context.Context, q question, load *value.Dict) ([]string, error) {
	reply, err := f.ask(ctx, q, load)
	if err != nil {
		return nil, err
	}
	if _, ok := reply.(*value.List); !ok {
		return nil, unexpected(q.command, reply)
	}
	return wire.Texts(reply), nil
}

func (f *remoteFiles) paths(ctx context.Context, command, saltenv, prefix string) ([]string, error) {
	paths, err := f.list(ctx, question{command, saltenv, prefix}, value.DictOf("saltenv", saltenv, "prefix", prefix))
	paths = slices.DeleteFunc(paths, func(path string) bool { return !strings.HasPrefix(path, prefix) }) // Salt trims its slashes
	slices.Sort(paths)
	return paths, err
}

func unexpected(command string, reply value.Value) error {
	return fmt.Errorf("the master answered %s with %.200s: see its log", command, value.Repr(reply))
}

func (f *remoteFiles) Envs(ctx context.Context) ([]string, error) {
	return f.list(ctx, question{command: "_file_envs"}, nil)
}

func (f *remoteFiles) Files(ctx context.Context, saltenv, prefix string) ([]string, error) {
	return f.paths(ctx, "_file_list", saltenv, prefix)
}

func (f *remoteFiles) Dirs(ctx context.Context, saltenv, prefix string) ([]string, error) {
	return f.paths(ctx, "_dir_list", saltenv, prefix)
}

func (f *remoteFiles) EmptyDirs(ctx context.Context, saltenv, prefix string) ([]string, error) {
	return f.paths(ctx, "_file_list_emptydirs", saltenv, prefix)
}

func (f *remoteFiles) Symlinks(ctx context.Context, saltenv, prefix string) (map[string]string, error) {
	q := question{"_symlink_list", saltenv, prefix}
	reply, err := f.ask(ctx, q, value.DictOf("saltenv", saltenv, "prefix", prefix))
	if err != nil {
		return nil, err
	}
	targets, ok := reply.(*value.Dict)
	if !ok {
		return nil, unexpected(q.command, reply)
	}
	links := make(map[string]string, targets.Len())
	for _, link := range targets.Names() {
		if strings.HasPrefix(link, prefix) {
			links[link] = targets.Text(link)
		}
	}
	return links, nil
}

func (f *remoteFiles) Fetch(ctx context.Context, saltenv, path string) (string, error) {
	return f.copies.get(question{saltenv: saltenv, subject: path}, func() (string, error) {
		return f.agent.cacheFile(ctx, saltenv, path)
	})
}

func (f *remoteFiles) Read(ctx context.Context, saltenv, path string) ([]byte, error) {
	local, err := f.Fetch(ctx, saltenv, path)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(local)
}

func (f *remoteFiles) Mode(ctx context.Context, saltenv, path string) (fs.FileMode, error) {
	reply, err := f.ask(ctx, question{"_file_find", saltenv, path}, fileLoad(saltenv, path))
	if err != nil {
		return 0, err
	}
	found, _ := reply.(*value.Dict)
	stat, _ := value.Sequence(found.Get("stat"))
	if len(stat) == 0 {
		return 0, fileserver.NotFound(saltenv, path)
	}
	bits, _ := stat[0].(int)
	mode := fs.FileMode(bits) & fs.ModePerm
	for i, special := range []fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if bits&(0o1000<<i) != 0 {
			mode |= special
		}
	}
	return mode, nil
}

// fileLoad names a file, so that no part of its path is read as a query.
func fileLoad(saltenv, path string) *value.Dict {
	if strings.ContainsAny(path, "?|") {
		path = "|" + path
	}
	return value.DictOf("saltenv", saltenv, "path", path)
}
