package file

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/modules/file"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// selectionArgs say what file.recurse takes from the file server.
type selectionArgs struct {
	Source       []string `arg:"source,required" doc:"A salt:// directory; or a list, of which the first that exists is used."`
	IncludeEmpty bool     `arg:"include_empty" doc:"Make empty directories too."`
	IncludePat   []string `arg:"include_pat" doc:"Globs, or regular expressions after E@, of the relative paths to copy."`
	ExcludePat   []string `arg:"exclude_pat" doc:"Likewise, of paths not to copy, and which clean spares."`
	MaxDepth     *int     `arg:"maxdepth" doc:"How many levels of directories to enter."`
	KeepSymlinks bool     `arg:"keep_symlinks" doc:"Copy links as links."`
}

type recurseArgs struct {
	Name string `arg:"name,required" doc:"Absolute path of the directory."`
	selectionArgs
	ownerArgs
	templateArgs
	KeepSource    bool        `arg:"keep_source" default:"true" doc:"Makes no difference: the file server's cache keeps itself."`
	Clean         bool        `arg:"clean" doc:"Delete whatever is neither in the source nor managed by a file state that this one requires."`
	DirMode       file.Mode   `arg:"dir_mode" doc:"Permissions of directories, in octal."`
	FileMode      file.Mode   `arg:"file_mode" doc:"Permissions of files, in octal, or keep for the source's."`
	SymMode       file.Mode   `arg:"sym_mode" doc:"Permissions of directories that are made for a link."`
	Replace       bool        `arg:"replace" default:"true" doc:"If False, existing files keep their content."`
	Backup        value.Value `arg:"backup" doc:"minion, to keep old versions under the cache directory."`
	ForceSymlinks bool        `arg:"force_symlinks" doc:"Delete a file or directory that is in a link's way."`
	ShowChanges   bool        `arg:"show_changes" default:"true" doc:"Report diffs."`
	Extra         *value.Dict `arg:",extra" doc:"More variables for the templates."`
}

// tree is a selection from a directory on the file server. Its paths are relative, and sorted.
type tree struct {
	saltenv, prefix string
	dirs, files     []string
	links           map[string]string
}

func (t tree) paths() []string {
	return slices.Concat(t.dirs, t.files, slices.Collect(maps.Keys(t.links)))
}

func (m module) planRecurse(ctx context.Context, run *state.Run, a recurseArgs) (state.Plan, error) {
	name, top, err := m.find(ctx, a.Name, true)
	switch {
	case err != nil:
		return state.Plan{}, err
	case a.Extra.Has("mode"):
		return state.Plan{}, errors.New("file.recurse has no argument 'mode'; use 'file_mode' and 'dir_mode'")
	case top.Exists() && top.Kind != files.Dir:
		return state.Plan{}, fmt.Errorf("%s is %s, not a directory", name, top.Kind)
	}
	a.Name = filepath.Clean(name)
	source, err := m.selectTree(ctx, run, run.Saltenv, a.selectionArgs)
	if err != nil {
		return state.Plan{}, err
	}
	m.copied.Store(files.Key(a.Name), source.paths())
	steps, err := m.copySteps(ctx, run, &a, source)
	if err != nil {
		return state.Plan{}, pending(err, a.Name, newDirectory())
	}
	if a.Clean && top.Exists() {
		removals, err := m.clean(ctx, run, cleaning{name: a.Name, dir: top, spare: a.ExcludePat, keep: source.paths()})
		if err != nil {
			return state.Plan{}, err
		}
		steps = append(steps, removals...)
	}
	return planOf("Directory", a.Name, steps), nil
}

func (m module) copySteps(ctx context.Context, run *state.Run, a *recurseArgs, source tree) ([]state.Step, error) {
	var all []state.Step
	for _, group := range []struct {
		paths []string
		plan  func(dest, relative string) ([]state.Step, error)
	}{
		{source.dirs, func(dest, _ string) ([]state.Step, error) {
			return m.directorySteps(ctx, run, &directoryArgs{Name: dest, ownerArgs: a.ownerArgs, DirMode: a.DirMode, Makedirs: true, AllowSymlink: true, Force: a.Clean && !m.isDirectory(dest)})
		}},
		{source.files, func(dest, relative string) ([]state.Step, error) {
			return m.copyFileSteps(ctx, run, a, dest, source.saltenv, source.prefix+relative)
		}},
		{slices.Sorted(maps.Keys(source.links)), func(dest, relative string) ([]state.Step, error) {
			return m.linkSteps(ctx, &symlinkArgs{Name: dest, Target: source.links[relative], ownerArgs: a.ownerArgs, Mode: a.SymMode, Makedirs: true, Force: a.ForceSymlinks})
		}},
	} {
		for _, relative := range group.paths {
			dest := filepath.Join(a.Name, relative)
			steps, err := group.plan(dest, relative)
			if err != nil {
				return nil, err
			}
			for _, step := range steps {
				step.Changes, step.Preview = under(dest, step.Changes), under(dest, step.Preview)
				if _, creates := step.Effect.(files.MakeDir); creates && relative == "." {
					step.Changes, step.Preview = nil, step.Changes // Salt reports the top directory in a dry run alone
				}
				all = append(all, step)
			}
		}
	}
	return all, nil
}

func under(key string, changes *value.Dict) *value.Dict {
	if changes == nil {
		return nil
	}
	return value.DictOf(key, changes)
}

func (m module) isDirectory(path string) bool {
	info, _ := m.fs.Stat(path) // the step that follows reports any error
	return info.Kind == files.Dir
}

func (m module) copyFileSteps(ctx context.Context, run *state.Run, a *recurseArgs, dest, saltenv, serverPath string) ([]state.Step, error) {
	at := place{entry: files.Info{Path: dest}} // its directory is yet to be made, perhaps in a link's place
	var err error
	if m.isDirectory(filepath.Dir(dest)) {
		if at, err = m.locate(dest, true); err != nil {
			return nil, err
		}
	}
	var steps []state.Step
	if at.entry.Kind == files.Dir && a.Clean && a.Replace {
		if at.entry, err = m.fs.Lstat(dest); err != nil {
			return nil, err
		}
		steps = append(steps, step("remove", "Removed", "the directory "+dest, files.Remove{FS: m.fs, Path: dest}, nil))
		at = place{entry: files.Info{Path: at.entry.Path}}
	}
	url := fileserver.Scheme + serverPath
	if saltenv != run.Saltenv {
		url += "?saltenv=" + saltenv
	}
	one := &managedArgs{
		Name: dest, sourceArgs: sourceArgs{Source: source.List{{URL: url}}}, templateArgs: a.templateArgs, ownerArgs: a.ownerArgs,
		Mode: a.FileMode, DirMode: a.DirMode, Makedirs: true, Replace: a.Replace, Backup: a.Backup, ShowChanges: a.ShowChanges, Extra: a.Extra,
	}
	written, err := m.fileSteps(ctx, run, one, at)
	return append(steps, written...), err
}

// selectTree lists the first of the sources that exists.
func (m module) selectTree(ctx context.Context, run *state.Run, saltenv string, a selectionArgs) (tree, error) {
	for _, url := range a.Source {
		env, dir, ok := fileserver.ParseURL(url, saltenv)
		if !ok {
			return tree{}, fmt.Errorf("the source '%s' must be a salt:// URL", url)
		}
		dir = strings.Trim(dir, "/")
		serverFiles, err := m.sources.Server.Files(ctx, env, dir+"/")
		found := len(serverFiles) > 0
		if err == nil && !found { // only now is its parent listed, which may be large
			var dirs []string
			dirs, err = m.sources.Server.Dirs(ctx, env, dir)
			found = slices.Contains(dirs, dir)
		}
		if err != nil {
			return tree{}, err
		} else if found {
			return m.listTree(ctx, run, tree{saltenv: env, prefix: dir + "/"}, serverFiles, a)
		}
	}
	return tree{}, fmt.Errorf("the file server has no directory %s in saltenv '%s'", strings.Join(a.Source, " or "), saltenv)
}

func (m module) listTree(ctx context.Context, run *state.Run, t tree, serverFiles []string, a selectionArgs) (_ tree, err error) {
	var links map[string]string
	if a.KeepSymlinks {
		if links, err = m.sources.Server.Symlinks(ctx, t.saltenv, t.prefix); err != nil {
			return t, err
		}
	}
	var serverDirs []string
	if a.IncludeEmpty {
		if serverDirs, err = m.sources.Server.Dirs(ctx, t.saltenv, t.prefix); err != nil {
			return t, err
		}
	}
	pick := func(serverPaths []string) (picked []string) {
		for _, serverPath := range serverPaths {
			relative, inside := strings.CutPrefix(serverPath, t.prefix)
			if !inside || err != nil || !filepath.IsLocal(relative) || behindLink(links, path.Dir(serverPath)) {
				continue
			}
			var wanted bool
			if wanted, err = m.selected(run, a, relative); wanted {
				picked = append(picked, relative)
			}
		}
		return picked
	}
	t.links = map[string]string{}
	for _, relative := range pick(slices.Collect(maps.Keys(links))) {
		t.links[relative] = links[t.prefix+relative]
	}
	isLink := func(relative string) bool { return links[t.prefix+relative] != "" }
	t.files, t.dirs = slices.DeleteFunc(pick(serverFiles), isLink), slices.DeleteFunc(pick(serverDirs), isLink)
	t.dirs = append(t.dirs, ".")
	for _, relative := range t.paths() {
		for dir := path.Dir(relative); dir != "."; dir = path.Dir(dir) {
			t.dirs = append(t.dirs, dir)
		}
	}
	slices.Sort(t.dirs)
	t.dirs = slices.Compact(t.dirs)
	return t, err
}

func behindLink(links map[string]string, dir string) bool {
	return len(links) > 0 && dir != "." && (links[dir] != "" || behindLink(links, path.Dir(dir)))
}

func (m module) selected(run *state.Run, a selectionArgs, relative string) (bool, error) {
	if a.MaxDepth != nil && strings.Count(relative, "/") > *a.MaxDepth {
		return false, nil
	}
	if included, err := m.matchesAny(run, a.IncludePat, relative); err != nil || !included && len(a.IncludePat) > 0 {
		return false, err
	}
	excluded, err := m.matchesAny(run, a.ExcludePat, relative)
	return !excluded, err
}
