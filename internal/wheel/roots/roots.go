// Package roots is the wheel modules that read and write the master's trees.
package roots

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// roots is the option that names the folders.
type roots string

// New returns the functions of the module that has the same name as an option: file_roots or pillar_roots.
func New(option string) []*fn.Function {
	r, doc := roots(option), fn.WheelDocs(option)
	return []*fn.Function{
		fn.ReadOnly("find", r.find, doc("List the places of a file, each as txt or bin.", "find top.sls")),
		fn.ReadOnly("read", r.read, doc("Return the text that each of them has.", "read top.sls")),
		fn.ReadOnly("list_env", r.listEnv, doc("Return an environment's folders, as nested mappings.", "list_env")),
		fn.ReadOnly("list_roots", r.listAll, doc("Return that of every environment.", "list_roots")),
		fn.Acting("write", r.write, doc("Write a file.", "write 'port: 80' web.sls")),
	}
}

type envArgs struct {
	Saltenv string `arg:"saltenv" default:"base" doc:"The environment."`
}

func (r roots) folders(job *fn.Job, a envArgs) []string {
	return wire.Texts(job.Opts().Dict(string(r)).Get(a.Saltenv))
}

type pathArgs struct {
	Path string `arg:"path,required" doc:"The file, inside the environment."`
	envArgs
}

// copies lists what describe makes of the file in each folder that has it, unless that is nil.
func (r roots) copies(job *fn.Job, a pathArgs, describe func(data []byte, isText bool) value.Value) *value.List {
	found := value.NewList()
	for _, folder := range r.folders(job, a.envArgs) {
		data, err := readInside(folder, a.Path)
		if described := describe(data, utf8.Valid(data) && !bytes.ContainsRune(data, 0)); err == nil && described != nil {
			found.Append(value.DictOf(filepath.Join(folder, a.Path), described))
		}
	}
	return found
}

func readInside(folder, path string) ([]byte, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.ReadFile(path)
}

func (r roots) find(_ context.Context, job *fn.Job, a pathArgs) (*value.List, error) {
	return r.copies(job, a, func(_ []byte, isText bool) value.Value {
		if isText {
			return "txt"
		}
		return "bin"
	}), nil
}

func (r roots) read(_ context.Context, job *fn.Job, a pathArgs) (*value.List, error) {
	return r.copies(job, a, func(data []byte, isText bool) value.Value {
		if isText {
			return string(data)
		}
		return nil
	}), nil
}

func (r roots) listEnv(_ context.Context, job *fn.Job, a envArgs) (*value.Dict, error) {
	trees := value.NewDict(0)
	for _, folder := range r.folders(job, a) {
		trees.Set(folder, tree(folder))
	}
	return trees, nil
}

func tree(folder string) *value.Dict {
	entries, _ := os.ReadDir(folder) // a root need not exist
	names := value.NewDict(len(entries))
	for _, entry := range entries {
		if names.Set(entry.Name(), "f"); entry.IsDir() {
			names.Set(entry.Name(), tree(filepath.Join(folder, entry.Name())))
		}
	}
	return names
}

func (r roots) listAll(ctx context.Context, job *fn.Job, _ fn.NoArgs) (*value.Dict, error) {
	all := value.NewDict(0)
	for _, env := range job.Opts().Dict(string(r)).Names() {
		trees, _ := r.listEnv(ctx, job, envArgs{env})
		all.Set(env, value.NewList(trees))
	}
	return all, nil
}

type writeArgs struct {
	Data string `arg:"data,required" doc:"The text."`
	pathArgs
	Index int `arg:"index" doc:"Which of the environment's folders."`
}

func (r roots) write(_ context.Context, job *fn.Job, a writeArgs) (string, error) {
	folders := r.folders(job, a.envArgs)
	if a.Index < 0 || a.Index >= len(folders) {
		return "", fmt.Errorf("%s has no folder number %d in the environment '%s'", r, a.Index, a.Saltenv)
	}
	if err := WriteInside(folders[a.Index], a.Path, a.Data); err != nil {
		return "", err
	}
	return "Wrote data to file " + filepath.Join(folders[a.Index], a.Path), nil
}

// WriteInside replaces a file at once, and refuses a path or a link that leads out of folder.
func WriteInside(folder, path, text string) error {
	if !filepath.IsLocal(path) {
		return fmt.Errorf("'%s' is not a path inside %s", path, folder)
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	temporary := filepath.Join(filepath.Dir(path), "."+rand.Text())
	file, err := root.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	if err = errors.Join(fill(file, filepath.Join(folder, path), text), file.Close()); err == nil {
		err = root.Rename(temporary, path)
	}
	if err != nil {
		_ = root.Remove(temporary) // the first error says more
	}
	return err
}

// fill gives file the text, and the owner and mode of the one that it is to replace.
func fill(file *os.File, replaces, text string) error {
	if old, err := files.New().Stat(replaces); err == nil && old.Kind == files.File {
		_ = file.Chown(-1, old.GID) // a master that is not root can keep the group at most
		_ = file.Chown(old.UID, -1)
		if err := file.Chmod(fs.FileMode(old.Mode).Perm()); err != nil {
			return err
		}
	}
	_, err := file.WriteString(text)
	return errors.Join(err, file.Sync())
}
