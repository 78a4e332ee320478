package slsutil

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/fn"
)

// tree searches the file server.
type tree struct{ server fileserver.Client }

type saltenvArg struct {
	Saltenv string `arg:"saltenv" default:"base" doc:"The environment."`
}

type pathArgs struct {
	Path string `arg:"path,required" doc:"A path inside the environment."`
	saltenvArg
}

func (t tree) fileExists(ctx context.Context, _ *fn.Job, a pathArgs) (bool, error) {
	names, err := t.server.Files(ctx, a.Saltenv, a.Path)
	return slices.Contains(names, a.Path), err
}

func (t tree) dirExists(ctx context.Context, _ *fn.Job, a pathArgs) (bool, error) {
	names, err := t.server.Dirs(ctx, a.Saltenv, a.Path)
	return slices.Contains(names, a.Path), err
}

func (t tree) pathExists(ctx context.Context, job *fn.Job, a pathArgs) (bool, error) {
	if found, err := t.fileExists(ctx, job, a); found || err != nil {
		return found, err
	}
	return t.dirExists(ctx, job, a)
}

type findupArgs struct {
	Start string   `arg:"startpath,required" doc:"The folder to start in, such as tpldir."`
	Names []string `arg:"filenames,required" doc:"The name to find, or a list of names in order of preference."`
	saltenvArg
}

func (t tree) findup(ctx context.Context, job *fn.Job, a findupArgs) (string, error) {
	start := path.Clean(strings.TrimLeft(a.Start, "/"))
	if found, err := t.pathExists(ctx, job, pathArgs{start, a.saltenvArg}); err != nil {
		return "", err
	} else if !found && start != "." {
		return "", fmt.Errorf("the saltenv '%s' has no '%s' to start from", a.Saltenv, start)
	}
	for dir := start; ; dir = path.Dir(dir) {
		for _, name := range a.Names {
			candidate := path.Join(dir, name)
			if found, err := t.pathExists(ctx, job, pathArgs{candidate, a.saltenvArg}); found || err != nil {
				return candidate, err
			}
		}
		if dir == "." {
			return "", fmt.Errorf("found no %s in '%s' or above it", strings.Join(a.Names, " or "), start)
		}
	}
}
