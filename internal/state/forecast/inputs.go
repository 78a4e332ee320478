package forecast

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/state/compile"
	"github.com/brine-project/brine/internal/value"
)

// This file finds what a state may read when it runs, although the dry run never got so far:
// the script of a command, or the source of a file whose owner a package is yet to create.

// sumSources returns a digest of the salt:// files and folders that a state's arguments name.
func sumSources(ctx context.Context, o Options, chunk *compile.Chunk) (string, error) {
	d := newDigest(o.Key)
	for _, url := range urlsIn(chunk.Args) {
		env, path, _ := fileserver.ParseURL(url, cmp.Or(chunk.Args.Text("saltenv"), chunk.Saltenv, "base"))
		found, err := addFile(ctx, d, o.Files, env, path)
		if !found && err == nil {
			err = addFolder(ctx, d, o.Files, env, path)
		}
		if err != nil {
			return "", err
		}
	}
	return d.sum(), nil
}

func urlsIn(v value.Value) (urls []string) {
	switch v := v.(type) {
	case string:
		if strings.HasPrefix(v, fileserver.Scheme) {
			script, _, _ := strings.Cut(v, " ") // the name of a cmd.script may go on with its arguments
			return slices.Compact([]string{v, script})
		}
	case *value.Dict:
		for _, item := range v.All() {
			urls = append(urls, urlsIn(item)...)
		}
	case *value.List:
		for _, item := range v.Items {
			urls = append(urls, urlsIn(item)...)
		}
	}
	return urls
}

func addFolder(ctx context.Context, d digest, server fileserver.Client, env, folder string) error {
	paths, err := server.Files(ctx, env, strings.TrimSuffix(folder, "/")+"/")
	for _, path := range paths {
		if _, err := addFile(ctx, d, server, env, path); err != nil {
			return err
		}
	}
	return err
}

func addFile(ctx context.Context, d digest, server fileserver.Client, env, path string) (found bool, err error) {
	local, err := server.Fetch(ctx, env, path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	file, err := os.Open(local)
	if err != nil {
		return false, err
	}
	defer file.Close()
	size, err := file.WriteTo(d.mac)
	d.add(path, value.Str(int(size)))
	return true, err
}

// mayReadPillar reports whether a state renders a template, names a pillar key or calls a function.
func mayReadPillar(chunk *compile.Chunk) bool {
	return chunk.Module == "module" || slices.ContainsFunc(chunk.Args.Names(), func(name string) bool {
		return (name == "template" || strings.Contains(name, "pillar")) && value.Truthy(chunk.Args.Get(name))
	})
}
