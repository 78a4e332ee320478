// Package fileserver is the runner that looks at what minions are served.
package fileserver

import (
	"context"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/fileserver/git"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
)

// New returns the runner's functions.
func New() []*fn.Function {
	doc := fn.RunnerDocs("fileserver")
	return []*fn.Function{
		fn.ReadOnly("envs", envs, doc("List the environments.", "envs backend=gitfs")),
		fn.ReadOnly("file_list", listing((*fileserver.View).Files), doc("List an environment's files.", "file_list saltenv=dev")),
		fn.ReadOnly("dir_list", listing((*fileserver.View).Dirs), doc("List its folders.", "dir_list")),
		fn.ReadOnly("empty_dir_list", listing((*fileserver.View).EmptyDirs), doc("List its empty folders.", "empty_dir_list")),
		fn.ReadOnly("symlink_list", listing((*fileserver.View).Symlinks), doc("Return where each of its symbolic links points.", "symlink_list")),
		fn.Acting("update", update, doc("Fetch the Git remotes now. One that fails keeps its last good commits, and fails this.", "update")),
		fn.ReadOnly("clear_file_list_cache", func(context.Context, *fn.Job, listArgs) (*value.Dict, error) { return value.NewDict(0), nil },
			doc("Return that nothing was cleared: a new file is served at once.", "clear_file_list_cache")),
	}
}

type backendArgs struct {
	Backends value.Value `arg:"backend" doc:"Only these backends; or, each after a '-', all but these."`
}

func (a backendArgs) open(job *fn.Job) (*fileserver.Server, error) {
	opts := job.Opts().Clone()
	all, err := fileserver.Open(opts, job.Log)
	if err != nil || !value.Truthy(a.Backends) {
		return all, err
	}
	var chosen []string
	others := all.Backends()
	for _, name := range target.IDs(a.Backends) {
		name, excluded := strings.CutPrefix(strings.TrimSpace(name), "-")
		if name == "git" {
			name = fileserver.GitBackend
		}
		if others = slices.DeleteFunc(others, func(other string) bool { return other == name }); !excluded {
			chosen = append(chosen, name)
		}
	}
	if chosen == nil {
		chosen = others
	}
	opts.Set("fileserver_backend", value.Strings(chosen))
	return fileserver.Open(opts, job.Log)
}

type envsArgs struct {
	backendArgs
	Sources bool `arg:"sources,unsupported"`
}

func envs(ctx context.Context, job *fn.Job, a envsArgs) ([]string, error) {
	server, err := a.open(job)
	if err != nil {
		return nil, err
	}
	names, err := server.Client().Envs(ctx)
	return slices.Sorted(slices.Values(names)), err
}

type listArgs struct {
	Saltenv string `arg:"saltenv" default:"base" doc:"The environment."`
	backendArgs
}

func listing[R any](list func(*fileserver.View, context.Context, string, string) (R, error)) fn.Body[listArgs, R] {
	return func(ctx context.Context, job *fn.Job, a listArgs) (none R, _ error) {
		server, err := a.open(job)
		if err != nil {
			return none, err
		}
		return list(server.Client(), ctx, a.Saltenv, "")
	}
}

type updateArgs struct {
	backendArgs
	Remotes value.Value `arg:"remotes,keyword" doc:"Only the remotes with these names or URLs."`
}

func update(ctx context.Context, job *fn.Job, a updateArgs) (bool, error) {
	server, err := a.open(job)
	if err != nil {
		return false, err
	}
	names := target.IDs(a.Remotes)
	remotes := git.Named(server.Remotes(), names)
	if len(remotes) < len(names) { // no failure, as one hook may serve other repositories too
		job.Log.Warn("Some of these are neither the name nor the URL of a remote in gitfs_remotes", "asked", len(names), "fetched", len(remotes))
	}
	_, err = git.UpdateAll(ctx, remotes)
	return true, err
}
