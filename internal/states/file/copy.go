package file

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/modules/file"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type renameArgs struct {
	Name     string      `arg:"name,required" doc:"Absolute path of the destination."`
	Source   string      `arg:"source,required" doc:"Absolute path of a file or directory on this host."`
	Force    bool        `arg:"force" doc:"Replace what is at the destination."`
	Makedirs bool        `arg:"makedirs" doc:"Create missing parent directories."`
	Extra    *value.Dict `arg:",extra"`
}

type copyArgs struct {
	renameArgs
	Preserve bool `arg:"preserve" doc:"Keep the source's owner and mode, whatever user, group and mode say."`
	ownerArgs
	Mode    file.Mode `arg:"mode" doc:"Permissions in octal; by default the source's."`
	DirMode file.Mode `arg:"dir_mode" doc:"Permissions of new parent directories."`
	Subdir  bool      `arg:"subdir" doc:"If the destination is a directory, copy into it."`
}

// ends finds the source and the destination, and expands their names.
func (m module) ends(ctx context.Context, a *renameArgs, followSource bool) (from, to files.Info, err error) {
	if a.Source, from, err = m.find(ctx, a.Source, followSource); err == nil {
		a.Name, to, err = m.find(ctx, a.Name, false)
	}
	return from, to, err
}

// makeRoom plans for from to arrive at to. A file replaces another atomically, so needs no room.
func (m module) makeRoom(from, to files.Info, makedirs bool, dirAttrs files.Attrs) ([]state.Step, error) {
	switch {
	case files.Within(from.Path, to.Path) || files.Within(to.Path, from.Path):
		return nil, fmt.Errorf("%s cannot take the place of %s, as one holds the other", from.Path, to.Path)
	case !to.Exists():
		return m.parent(to.Path, makedirs, dirAttrs)
	case from.Kind == files.Dir || to.Kind == files.Dir || to.Kind == files.Special:
		return []state.Step{{Effect: files.Remove{FS: m.fs, Path: to.Path}}}, nil
	}
	return nil, nil
}

func (m module) planRename(ctx context.Context, _ *state.Run, a renameArgs) (state.Plan, error) {
	from, to, err := m.ends(ctx, &a, false)
	switch {
	case err != nil:
		return state.Plan{}, err
	case !from.Exists():
		return state.Settled("%s is not present, so there is nothing to move", a.Source), nil
	case to.Exists() && !a.Force:
		return state.Settled("%s exists, and force is False", a.Name), nil
	}
	steps, err := m.makeRoom(from, to, a.Makedirs, files.Attrs{})
	move := files.Move{Rename: files.Rename{FS: m.fs, From: from.Path, To: to.Path}}
	return state.Steps(append(steps, unpreviewed(step("move", "Moved", a.Source+" to "+a.Name, move, value.DictOf(a.Name, a.Source))))...), err
}

// unpreviewed is for the steps of which Salt's dry run shows no changes.
func unpreviewed(s state.Step) state.Step {
	s.Preview = value.NewDict(0)
	return s
}

func (m module) planCopy(ctx context.Context, _ *state.Run, a copyArgs) (state.Plan, error) {
	from, to, err := m.ends(ctx, &a.renameArgs, true)
	if err == nil && a.Subdir && m.isDirectory(a.Name) {
		a.Name, to, err = m.find(ctx, filepath.Join(a.Name, filepath.Base(a.Source)), false)
	}
	switch {
	case err != nil:
		return state.Plan{}, err
	case !from.Exists():
		return state.Plan{}, state.Missing("%s cannot be copied, as it does not exist", a.Source)
	case to.Exists() && !a.Force:
		return state.Settled("%s exists, and force is False", a.Name), nil
	}
	attrs, changes := files.Attrs{}, value.DictOf(a.Name, a.Source)
	if !a.Preserve {
		if attrs, err = m.copyAttrs(ctx, &a); err != nil {
			return state.Plan{}, err
		}
		changes.Update(a.changes(attrs.Unmet(files.Info{UID: os.Geteuid(), GID: os.Getegid(), Mode: from.Mode})))
	}
	dirAttrs := attrs
	dirAttrs.Mode = cmp.Or(a.DirMode.Bits, new(cmp.Or(attrs.Mode, &from.Mode).Searchable()))
	steps, err := m.makeRoom(from, to, a.Makedirs, dirAttrs)
	if err != nil {
		return state.Plan{}, err
	}
	copies, err := m.fs.Copies(from, to.Path, attrs)
	for _, effect := range copies {
		steps = append(steps, state.Step{Effect: effect})
	}
	return state.Steps(append(steps, unpreviewed(step("copy", "Copied", a.Source+" to "+a.Name, nil, changes)))...), err
}

// copyAttrs resolves a copy's owner, who is by default this process's user, with that user's own group.
func (m module) copyAttrs(ctx context.Context, a *copyArgs) (files.Attrs, error) {
	attrs, err := m.attrs(ctx, a.ownerArgs, a.Mode)
	if err == nil && a.User != "" && a.Group == "" {
		var user *accounts.User
		if user, err = m.accounts.User(ctx, a.User); user != nil {
			attrs.GID = &user.GID
			a.Group, err = m.accounts.GroupName(ctx, user.GID)
		}
	}
	attrs.UID, attrs.GID = cmp.Or(attrs.UID, new(os.Geteuid())), cmp.Or(attrs.GID, new(os.Getegid()))
	return attrs, err
}
