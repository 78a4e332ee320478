package fileserver

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
)

// ReadSource reads a file that a user wrote, for rendering.
func ReadSource(ctx context.Context, files Client, saltenv, path string) (*diag.Source, error) {
	data, err := files.Read(ctx, saltenv, path)
	if err != nil {
		return nil, err
	}
	return diag.NewSource(path, data)
}

// ReadSLS reads the file that a dotted name means: a/b.sls, or else a/b/init.sls.
func ReadSLS(ctx context.Context, files Client, saltenv, name string) (*diag.Source, error) {
	stem := strings.ReplaceAll(name, ".", "/")
	source, err := ReadSource(ctx, files, saltenv, stem+".sls")
	if errors.Is(err, fs.ErrNotExist) {
		return ReadSource(ctx, files, saltenv, stem+"/init.sls")
	}
	return source, err
}

// SLSNames returns the dotted names of an environment's SLS files, sorted.
func SLSNames(ctx context.Context, files Client, saltenv string) ([]string, error) {
	paths, err := files.Files(ctx, saltenv, "")
	if err != nil {
		return nil, err
	}
	var names []string
	for _, path := range paths {
		if stem, ok := strings.CutSuffix(path, ".sls"); ok {
			names = append(names, strings.ReplaceAll(strings.TrimSuffix(stem, "/init"), "/", "."))
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}
