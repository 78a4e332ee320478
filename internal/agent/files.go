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
	sorted  memo[question, []string]
	copies  memo[question, localCopy]

	firstSubjects memo[string, string]
	manifests     memo[string, *value.Dict]

	pinning sync.Mutex
	pin     value.Value // the master's name for the job's view, once it has given one

	mu      sync.Mutex
	commits value.Dict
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
		m.forget(key)
	}
	return v, err
}

func (m *memo[K, V]) forget(key K) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.known, key)
}

func (f *remoteFiles) ask(ctx context.Context, q question, load *value.Dict) (value.Value, error) {
	return f.answers.get(q, func() (value.Value, error) { return f.request(ctx, q.command, load) })
}

// listing may give more than begins with the prefix.
func (f *remoteFiles) listing(ctx context.Context, q question) (value.Value, error) {
	manifest, err := f.manifestFor(ctx, q)
	if err != nil {
		return nil, err
	} else if manifest != nil {
		return listFrom(manifest, q.command), nil
	}
	return f.ask(ctx, q, value.DictOf("saltenv", q.saltenv, "prefix", q.subject))
}

// asList refuses anything but a list, as file.recurse with clean would take an empty one at its word.
func asList(command string, reply value.Value) ([]string, error) {
	if _, ok := reply.(*value.List); !ok {
		return nil, unexpected(command, reply)
	}
	return wire.Texts(reply), nil
}

func (f *remoteFiles) paths(ctx context.Context, command, saltenv, prefix string) ([]string, error) {
	q := question{command, saltenv, prefix}
	answered := q
	if manifest, err := f.manifestFor(ctx, q); err != nil {
		return nil, err
	} else if manifest != nil {
		answered.subject = ""
	}
	all, err := f.sorted.get(answered, func() ([]string, error) {
		reply, err := f.listing(ctx, q)
		if err != nil {
			return nil, err
		}
		paths, err := asList(command, reply)
		slices.Sort(paths)
		return paths, err
	})
	first, _ := slices.BinarySearch(all, prefix)
	end := first
	for end < len(all) && strings.HasPrefix(all[end], prefix) {
		end++
	}
	return slices.Clone(all[first:end]), err
}

func unexpected(command string, reply value.Value) error {
	return fmt.Errorf("the master answered %s with %.200s: see its log", command, value.Repr(reply))
}

func (f *remoteFiles) Envs(ctx context.Context) ([]string, error) {
	reply, err := f.ask(ctx, question{command: "_file_envs"}, nil)
	if err != nil {
		return nil, err
	}
	return asList("_file_envs", reply)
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
	reply, err := f.listing(ctx, q)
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
	q := question{saltenv: saltenv, subject: path}
	fetch := func() (localCopy, error) { return f.cacheFile(ctx, saltenv, path) }
	local, err := f.copies.get(q, fetch)
	if err == nil && local.replaced() { // by a job that sees another commit
		f.copies.forget(q)
		local, err = f.copies.get(q, fetch)
	}
	return local.name, err
}

func (f *remoteFiles) Read(ctx context.Context, saltenv, path string) ([]byte, error) {
	local, err := f.Fetch(ctx, saltenv, path)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(local)
}

func (f *remoteFiles) unixMode(ctx context.Context, saltenv, path string) (int, error) {
	if listed, err := f.lookUp(ctx, saltenv, path); err != nil {
		return 0, err
	} else if listed != nil {
		return listed.mode, nil
	}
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
	return bits, nil
}

func (f *remoteFiles) Mode(ctx context.Context, saltenv, path string) (fs.FileMode, error) {
	bits, err := f.unixMode(ctx, saltenv, path)
	mode := fs.FileMode(bits) & fs.ModePerm
	for i, special := range []fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if bits&(0o1000<<i) != 0 {
			mode |= special
		}
	}
	return mode, err
}

// fileLoad names a file, so that no part of its path is read as a query.
func fileLoad(saltenv, path string) *value.Dict {
	if strings.ContainsAny(path, "?|") {
		path = "|" + path
	}
	return value.DictOf("saltenv", saltenv, "path", path)
}
