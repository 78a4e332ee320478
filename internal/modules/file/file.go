// Package file is the execution module that inspects and changes files. It
// also holds the arguments and edits that it shares with the file states.
package file

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/host/files"
)

type module struct {
	fs       *files.FS
	db       *accounts.DB
	patterns *Patterns
}

// New returns the module's functions.
func New(view *files.FS, db *accounts.DB) []*fn.Function {
	m := module{fs: view, db: db, patterns: &Patterns{}}
	return slices.Concat(pathFunctions(), m.inspectFunctions(), m.ownerFunctions(), m.textFunctions(), m.changeFunctions(), m.entryFunctions())
}

func doc(summary, call string) fn.Doc {
	return fn.Doc{Summary: summary, Example: "salt '*' file." + call}
}

type pathArgs struct {
	Path string `arg:"path,required" doc:"The path."`
}

// lookup describes a path, which may begin with ~ or be relative to the working directory.
func (m module) lookup(ctx context.Context, name string, follow bool) (files.Info, error) {
	name = ExpandHome(ctx, m.db, name)
	if name == "" {
		return files.Info{}, nil
	}
	if !filepath.IsAbs(name) {
		dir, err := os.Getwd()
		if err != nil {
			return files.Info{}, err
		}
		name = dir + "/" + name
	}
	return m.fs.Lookup(name, follow)
}

// existing is lookup for something that must be there.
func (m module) existing(ctx context.Context, name string, follow bool) (files.Info, error) {
	info, err := m.lookup(ctx, name, follow)
	if err == nil && !info.Exists() {
		err = fmt.Errorf("%s does not exist", name)
	}
	return info, err
}

// target is lookup for something that is to be changed, whose path must be absolute.
func (m module) target(ctx context.Context, name string, follow bool) (files.Info, error) {
	return m.fs.Lookup(ExpandHome(ctx, m.db, name), follow)
}

func pathFunctions() []*fn.Function {
	pure := func(edit func(string) string) fn.Body[pathArgs, string] {
		return func(_ context.Context, _ *fn.Job, a pathArgs) (string, error) { return edit(a.Path), nil }
	}
	return []*fn.Function{
		fn.ReadOnly("basename", pure(basename), doc("Return what follows a path's last slash.", "basename /etc/hosts")),
		fn.ReadOnly("dirname", pure(dirname), doc("Return what precedes a path's last slash.", "dirname /etc/hosts")),
		fn.ReadOnly("normpath", pure(filepath.Clean), doc("Return a path without redundant slashes and dots.", "normpath /etc/./ssh/../hosts")),
		fn.ReadOnly("join", join, doc("Join paths; an absolute one drops those before it.", "join /etc ssh sshd_config")),
	}
}

func basename(name string) string {
	_, base := filepath.Split(name)
	return base
}

func dirname(name string) string {
	head, _ := filepath.Split(name)
	isSeparator := func(r rune) bool { return r == '/' || r == filepath.Separator }
	if trimmed := strings.TrimRightFunc(head, isSeparator); len(trimmed) > len(filepath.VolumeName(head)) {
		return trimmed
	}
	return head
}

type joinArgs struct {
	Parts []string `arg:"args,rest" doc:"The parts."`
}

// join is Python's, which unlike filepath.Join cleans nothing.
func join(_ context.Context, _ *fn.Job, a joinArgs) (joined string, _ error) {
	for _, part := range a.Parts {
		switch {
		case filepath.VolumeName(part) != "":
			joined = part
		case part != "" && os.IsPathSeparator(part[0]):
			joined = filepath.VolumeName(joined) + part
		case joined == "" || os.IsPathSeparator(joined[len(joined)-1]) || joined == filepath.VolumeName(joined) && strings.HasSuffix(joined, ":"):
			joined += part
		default:
			joined += string(filepath.Separator) + part
		}
	}
	return joined, nil
}
