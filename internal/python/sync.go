package python

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/host/draft"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
)

// Sync says what to copy from the file server to extension_modules.
type Sync struct {
	Files fileserver.Client
	Envs  []string // a later one's file wins
	Kinds []string
	// Allow and Deny map kinds to the names of files, without their endings.
	Allow, Deny *value.Dict
	Clean       bool // delete what the environments no longer have
}

// Sync copies the tree's plug-ins, and returns by kind the dotted names of those that are new or changed.
func (p *Plugins) Sync(ctx context.Context, s Sync) (map[string][]string, error) {
	o, err := p.options()
	if err != nil {
		return nil, err
	}
	envOf := map[string]string{} // by path without the underscore
	for _, env := range s.Envs {
		paths, err := s.Files.Files(ctx, env, "_")
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			if s.wants(path[1:]) {
				envOf[path[1:]] = env
			}
		}
	}
	changed, dirty := map[string][]string{}, false
	for _, path := range slices.Sorted(maps.Keys(envOf)) {
		data, err := s.Files.Read(ctx, envOf[path], "_"+path)
		if err != nil {
			return nil, err
		}
		copied := filepath.Join(o.Synced, path)
		if old, err := os.ReadFile(copied); err == nil && bytes.Equal(old, data) {
			continue
		}
		if err := replace(copied, data); err != nil {
			return nil, err
		}
		kind, _, _ := strings.Cut(path, "/")
		changed[kind], dirty = append(changed[kind], strings.ReplaceAll(strings.TrimSuffix(path, filepath.Ext(path)), "/", ".")), true
	}
	if s.Clean {
		var removed bool
		removed, err = s.clean(o.Synced, envOf)
		dirty = dirty || removed
	}
	if dirty {
		p.Reload()
	}
	return changed, err
}

func (s Sync) wants(path string) bool {
	kind, rest, _ := strings.Cut(path, "/")
	name := strings.TrimSuffix(rest, filepath.Ext(rest))
	return slices.Contains(s.Kinds, kind) && filepath.IsLocal(path) && (strings.HasSuffix(rest, ".py") || strings.HasSuffix(rest, ".so")) &&
		(!s.Allow.Has(kind) || value.Contains(value.Listed(s.Allow.Get(kind)), name)) && !value.Contains(value.Listed(s.Deny.Get(kind)), name)
}

func (s Sync) clean(root string, kept map[string]string) (removed bool, err error) {
	err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		kind, _, inside := strings.Cut(path, "/")
		switch _, keep := kept[path]; {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil || entry.IsDir() || keep || !inside || !slices.Contains(s.Kinds, kind):
			return err
		}
		removed = true
		return os.Remove(filepath.Join(root, path))
	})
	return removed, err
}

// replace never shows a job that is loading the file half of it.
func replace(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return draft.Write(path, data)
}

// ByKind reads names for Allow or Deny. They may be by kind already; if not, they are for each of some kinds.
func ByKind(names value.Value, kinds []string) *value.Dict {
	if mapping, ok := names.(*value.Dict); ok || names == nil {
		return mapping
	}
	mapping := &value.Dict{}
	for _, kind := range kinds {
		mapping.Set(kind, value.Strings(target.IDs(names)))
	}
	return mapping
}
