package fileserver

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/pyre"
)

// Catalog finds SLS files by their dotted names, for one compile. It lists an
// environment once at most, and only for a glob or a mistake.
type Catalog struct {
	files Client
	names map[string][]string
}

// NewCatalog makes a Catalog of files.
func NewCatalog(files Client) *Catalog { return &Catalog{files: files, names: map[string][]string{}} }

// Expand returns the names that a glob matches, sorted. Any other pattern, or
// a glob that matches nothing, stands for itself.
func (c *Catalog) Expand(ctx context.Context, saltenv, pattern string) ([]string, error) {
	if strings.ContainsAny(pattern, "*?[") {
		all, err := c.list(ctx, saltenv)
		matches := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !pyre.Fnmatch(pattern, name) })
		if err != nil || len(matches) > 0 {
			return matches, err
		}
	}
	return []string{pattern}, nil
}

// Read is ReadSLS with a helpful error for a missing file, which is still fs.ErrNotExist.
func (c *Catalog) Read(ctx context.Context, saltenv, name string) (*diag.Source, error) {
	source, err := ReadSLS(ctx, c.files, saltenv, name)
	if !errors.Is(err, fs.ErrNotExist) {
		return source, err
	}
	stem := strings.ReplaceAll(name, ".", "/")
	missing := diag.Errorf(diag.Compile, diag.Pos{}, "No matching sls found for '%s' in env '%s'", name, saltenv).
		WithHint("that name means %s.sls or %s/init.sls", stem, stem)
	missing.Err = err
	if strings.HasPrefix(name, "/") || strings.HasPrefix(name, "./") {
		return nil, missing.WithHint("give a name, not a path: web.nginx means web/nginx.sls in the tree")
	}
	if bare, ok := strings.CutSuffix(name, ".sls"); ok {
		return nil, missing.WithHint("leave out the file's ending: '%s'", bare)
	}
	all, _ := c.list(ctx, saltenv) // only for the hint
	if len(all) == 0 {
		missing.Hint = "that environment has no SLS files at all: check its name and its folders in the configuration"
	}
	return nil, missing.Suggest(name, all)
}

func (c *Catalog) list(ctx context.Context, saltenv string) ([]string, error) {
	if names, ok := c.names[saltenv]; ok {
		return names, nil
	}
	names, err := SLSNames(ctx, c.files, saltenv)
	if err == nil {
		c.names[saltenv] = names
	}
	return names, err
}

// Resolve turns the name in an include into a full one. Each leading dot
// climbs a level from the including file, which is at path; it reports false
// for a name that climbs out of the tree.
func Resolve(name, path string) (string, bool) {
	rest := strings.TrimLeft(name, ".")
	levels := len(name) - len(rest)
	if levels == 0 {
		return name, true
	}
	parts := strings.Split(path, "/")
	if levels > len(parts) {
		return "", false
	}
	return strings.Join(append(parts[:len(parts)-levels], rest), "."), true
}
