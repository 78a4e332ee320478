package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/modules/file"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type directoryArgs struct {
	Name string `arg:"name,required" doc:"Absolute path of the directory."`
	ownerArgs
	Recurse        recursion   `arg:"recurse" doc:"What to spread over the contents: any of user, group and mode, with ignore_files, ignore_dirs or silent."`
	MaxDepth       *int        `arg:"max_depth" doc:"How many levels of directories recurse enters."`
	DirMode        file.Mode   `arg:"dir_mode" doc:"Permissions of directories, in octal."`
	Mode           file.Mode   `arg:"mode" doc:"Another name for dir_mode."`
	FileMode       file.Mode   `arg:"file_mode" doc:"Permissions of files under recurse; by default dir_mode."`
	Makedirs       bool        `arg:"makedirs" doc:"Create missing parent directories."`
	Clean          bool        `arg:"clean" doc:"Delete whatever in it is not managed by a file state that this one requires."`
	ExcludePat     []string    `arg:"exclude_pat" doc:"Globs, or regular expressions after E@, of relative paths that clean spares."`
	FollowSymlinks bool        `arg:"follow_symlinks" doc:"Set the owner and mode of what links lead to, not of the links."`
	Force          bool        `arg:"force" doc:"Delete a file or link that is in the way."`
	BackupName     string      `arg:"backupname" doc:"Move a file or link that is in the way to this name."`
	AllowSymlink   bool        `arg:"allow_symlink" default:"true" doc:"Accept a link to a directory."`
	ChildrenOnly   bool        `arg:"children_only" doc:"Leave the directory's own owner and mode alone."`
	Extra          *value.Dict `arg:",extra"`
}

// recursion is the argument `recurse`.
type recursion struct{ user, group, mode, skipFiles, skipDirs, silent bool }

// UnmarshalValue implements bind.Unmarshaler.
func (r *recursion) UnmarshalValue(v value.Value) error {
	if !value.Truthy(v) {
		return nil
	}
	for _, item := range value.Listed(v) {
		switch value.Str(item) {
		case "user":
			r.user = true
		case "group":
			r.group = true
		case "mode":
			r.mode = true
		case "ignore_files":
			r.skipFiles = true
		case "ignore_dirs":
			r.skipDirs = true
		case "silent":
			r.silent = true
		default:
			return fmt.Errorf("must be a list of user, group, mode, ignore_files, ignore_dirs and silent, not %s", value.Repr(item))
		}
	}
	if r.skipFiles && r.skipDirs {
		return errors.New("must not have both ignore_files and ignore_dirs")
	}
	return nil
}

func newDirectory() *value.Dict { return value.DictOf("directory", "new") }

func (m module) planDirectory(ctx context.Context, run *state.Run, a directoryArgs) (state.Plan, error) {
	path, err := m.path(ctx, a.Name)
	if err != nil {
		return state.Plan{}, err
	}
	if a.MaxDepth != nil && a.Clean {
		return state.Plan{}, errors.New("give only one of max_depth and clean")
	}
	a.Name = cmp.Or(strings.TrimRight(path, "/"), "/")
	a.DirMode = cmp.Or(a.DirMode, a.Mode)
	steps, err := m.directorySteps(ctx, run, &a)
	if err != nil {
		return state.Plan{}, pending(err, a.Name, newDirectory())
	}
	return planOf("Directory", a.Name, steps), nil
}

func (m module) directorySteps(ctx context.Context, run *state.Run, a *directoryArgs) ([]state.Step, error) {
	attrs, err := m.attrs(ctx, a.ownerArgs, a.DirMode)
	if err != nil {
		return nil, err
	}
	entry, err := m.fs.Lstat(a.Name)
	dir := entry
	if entry.Kind == files.Link && a.AllowSymlink && !a.Force {
		dir, err = m.fs.Stat(a.Name)
	}
	if err != nil {
		return nil, err
	}
	if dir.Kind != files.Dir {
		return m.newDirectorySteps(a, entry, attrs)
	}
	if a.FollowSymlinks {
		entry = dir
	}
	var steps []state.Step
	if !a.ChildrenOnly {
		steps = m.restyle(a, a.Name, entry, attrs, steps)
	}
	if a.Recurse.user || a.Recurse.group || a.Recurse.mode {
		if steps, err = m.spread(a, dir, attrs, steps); err != nil {
			return nil, err
		}
	}
	if len(steps) > 0 {
		steps[0].Would, steps[0].Did = "Would update owners or modes in "+a.Name, "Updated owners or modes in "+a.Name
	}
	if !a.Clean {
		return steps, nil
	}
	removals, err := m.clean(ctx, run, cleaning{name: a.Name, dir: dir, spare: a.ExcludePat})
	return append(steps, removals...), err
}

func (m module) newDirectorySteps(a *directoryArgs, inTheWay files.Info, attrs files.Attrs) (steps []state.Step, err error) {
	switch {
	case !inTheWay.Exists():
		steps, err = m.parent(a.Name, a.Makedirs, attrs)
	case a.BackupName != "":
		steps, err = m.moveAside(a.Name, a.BackupName, a.Force, true)
	case a.Force:
		forced := "File was forcibly replaced"
		if inTheWay.Kind == files.Link {
			forced = "Symlink was forcibly replaced"
		}
		steps = append(steps, step("remove", "Removed", a.Name, files.Remove{FS: m.fs, Path: a.Name}, value.DictOf("forced", forced)))
	default:
		err = fmt.Errorf("%s is %s, not a directory; set force to True to delete it, or give a backupname", a.Name, inTheWay.Kind)
	}
	create := files.MakeDir{FS: m.fs, Path: a.Name, Attrs: attrs}
	return append(steps, step("create", "Created", "the directory "+a.Name, create, value.DictOf(a.Name, newDirectory()))), err
}

// restyle adds to steps the one that gives entry its attributes, if it lacks them.
func (m module) restyle(a *directoryArgs, name string, entry files.Info, attrs files.Attrs, steps []state.Step) []state.Step {
	unmet := attrs.Unmet(entry)
	if unmet.Empty() {
		return steps
	}
	preview := value.DictOf(name, a.changes(unmet))
	if a.Recurse.silent {
		preview = value.DictOf("recursion", "Changes silenced")
	}
	changes := preview.Clone()
	changes.Update(a.changes(unmet)) // after a real run Salt gives the attributes bare as well
	return append(steps, state.Step{Effect: files.SetAttrs{FS: m.fs, Path: entry.Path, Attrs: attrs}, Changes: changes, Preview: preview})
}

// spread plans `recurse` for everything below dir.
func (m module) spread(a *directoryArgs, dir files.Info, attrs files.Attrs, steps []state.Step) ([]state.Step, error) {
	if !a.Recurse.user {
		attrs.UID = nil
	}
	if !a.Recurse.group {
		attrs.GID = nil
	}
	forDirs, forFiles := attrs, attrs
	if forFiles.Mode = cmp.Or(a.FileMode.Bits, attrs.Mode); !a.Recurse.mode {
		forDirs.Mode, forFiles.Mode = nil, nil
	}
	err := m.fs.Walk(dir, func(relative string, entry files.Info) (enter bool, err error) {
		if entry.Kind == files.Link && a.FollowSymlinks {
			if entry, err = m.fs.Stat(entry.Path); err != nil || !entry.Exists() {
				return false, err
			}
		}
		name := filepath.Join(a.Name, relative)
		switch {
		case entry.Kind != files.Dir && !a.Recurse.skipFiles:
			steps = m.restyle(a, name, entry, forFiles, steps)
		case entry.Kind != files.Dir || a.MaxDepth != nil && strings.Count(relative, "/") >= *a.MaxDepth:
			return false, nil
		case !a.Recurse.skipDirs:
			steps = m.restyle(a, name, entry, forDirs, steps)
		}
		return true, nil
	})
	return steps, err
}
