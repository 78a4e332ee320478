package check

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
)

// layout is a folder whose parts are to be found.
type layout struct {
	fs.FS
	name string
}

// Discover makes the Request for a folder: a formula, a state tree, a repository with folders for
// states and pillar, or one folder of a tree. Findings call it name, and its own name is base.
func Discover(folder fs.FS, name, base string) (Request, error) {
	l := layout{folder, name}
	var req Request
	states := l.firstTree(".", "salt", "states", "srv/salt", "salt/roots/salt")
	if states == "" && !l.has("FORMULA") && !l.has("pillar.example") && !l.has("init.sls") && !l.holdsSLS(".") {
		states = l.firstFolder("salt", "states", "srv/salt")
	}
	switch {
	case states != "":
		req.States = l.roots(states)
	case l.has("init.sls"):
		req.States = []Root{{FS: folder, Name: name, Mount: base}}
	default:
		req.States = l.roots(".")
	}
	pillars := l.firstTree("pillar", "pillars", "srv/pillar", "salt/roots/pillar")
	if pillars != "" {
		req.PillarTree = l.roots(pillars)
	}
	if own := &req.States[0]; own.Name == path.Clean(name) {
		own.Unchecked = slices.DeleteFunc([]string{"test", "tests", "dev", "docs", "pillar", "pillars", "formulas"}, func(dir string) bool { return l.has(dir + "/init.sls") })
	}
	formulas, _ := fs.Glob(folder, "formulas/*-formula") // the pattern is valid
	for _, dir := range formulas {
		root := l.root(dir, "")
		root.Library = true
		req.States = append(req.States, root)
	}
	if data, err := ReadFile(folder, "pillar.example"); err == nil && pillars == "" {
		req.PillarFiles = []File{{path.Join(name, "pillar.example"), data}}
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return req, fmt.Errorf("reading the example pillar: %w", err)
	}
	return req, nil
}

func (l layout) has(name string) bool {
	_, err := fs.Stat(l.FS, name)
	return err == nil
}

func (l layout) holdsSLS(dir string) bool {
	found, _ := fs.Glob(l.FS, path.Join(dir, "*.sls")) // the pattern is valid
	return len(found) > 0
}

func (l layout) firstTree(dirs ...string) string {
	for _, dir := range dirs {
		if l.has(path.Join(dir, "top.sls")) || l.has(path.Join(dir, "base/top.sls")) {
			return dir
		}
	}
	return ""
}

// firstFolder passes over a folder that is itself a state, as salt/ is in a tree that manages Salt.
func (l layout) firstFolder(dirs ...string) string {
	for _, dir := range dirs {
		if l.has(dir) && !l.has(dir+"/init.sls") {
			return dir
		}
	}
	return ""
}

// roots takes a folder with base/top.sls to have a folder for each environment.
func (l layout) roots(dir string) []Root {
	if l.has(path.Join(dir, "top.sls")) || !l.has(path.Join(dir, "base/top.sls")) {
		return []Root{l.root(dir, "")}
	}
	var roots []Root
	children, _ := fs.ReadDir(l.FS, dir) // a file in it has just been seen
	for _, child := range children {
		if env := child.Name(); child.IsDir() && env[0] != '.' && env != "pillar" {
			roots = append(roots, l.root(path.Join(dir, env), env))
		}
	}
	return roots
}

func (l layout) root(dir, env string) Root {
	sub, _ := fs.Sub(l.FS, dir) // the name is valid
	return Root{FS: sub, Name: path.Join(l.name, dir), Env: env}
}
