package file

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/modules/file"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type symlinkArgs struct {
	Name       string `arg:"name,required" doc:"Absolute path of the link."`
	Target     string `arg:"target,required" doc:"What it leads to."`
	Force      bool   `arg:"force" doc:"Delete a file or directory that is in the way."`
	BackupName string `arg:"backupname" doc:"Move a file or directory that is in the way to this name."`
	Makedirs   bool   `arg:"makedirs" doc:"Create missing parent directories."`
	ownerArgs
	Mode    file.Mode   `arg:"mode" doc:"Permissions of those directories; a link has none."`
	Atomic  bool        `arg:"atomic" doc:"Replace a file that is in the way. A link is always replaced atomically."`
	NoCopy  bool        `arg:"disallow_copy_and_unlink" doc:"Fail, rather than copy, if backupname is on another file system."`
	Inherit bool        `arg:"inherit_user_and_group" doc:"Without user or group, keep those of the existing link."`
	Extra   *value.Dict `arg:",extra"`
}

func (m module) planSymlink(ctx context.Context, _ *state.Run, a symlinkArgs) (state.Plan, error) {
	path, err := m.path(ctx, a.Name)
	if err != nil {
		return state.Plan{}, err
	}
	a.Name = filepath.Clean(path)
	steps, err := m.linkSteps(ctx, &a)
	if err != nil {
		return state.Plan{}, pending(err, "new", a.Name)
	}
	return planOf("Symlink", a.Name, steps), nil
}

func (m module) linkSteps(ctx context.Context, a *symlinkArgs) (steps []state.Step, err error) {
	old, err := m.fs.Lstat(a.Name)
	if err != nil {
		return nil, err
	}
	attrs, err := m.linkOwner(ctx, a, old)
	switch {
	case err != nil:
	case old.Kind == files.Link && filepath.Clean(old.Target) == filepath.Clean(a.Target):
		return m.linkOwnerSteps(ctx, a.Name, old, attrs)
	case old.Kind == files.Missing:
		steps, err = m.parent(a.Name, a.Makedirs, attrs)
	case old.Kind == files.Link:
	case a.BackupName != "":
		steps, err = m.moveAside(a.Name, a.BackupName, a.Force, !a.NoCopy)
	case old.Kind == files.Dir && a.Force:
		steps = append(steps, step("remove", "Removed", "the directory "+a.Name, files.Remove{FS: m.fs, Path: a.Name}, nil))
	case old.Kind == files.Dir || !a.Force && !a.Atomic:
		err = fmt.Errorf("%s is %s, not a link; set force to True to delete it, or give a backupname", a.Name, old.Kind)
	}
	link := files.Symlink{FS: m.fs, Path: a.Name, Target: a.Target, Attrs: files.Attrs{UID: attrs.UID, GID: attrs.GID}}
	return append(steps, step("link", "Linked", a.Name+" to "+a.Target, link, value.DictOf("new", a.Name))), err
}

// linkOwner fills in the owner: a link belongs by default to the minion's own
// user, and to its user's primary group.
func (m module) linkOwner(ctx context.Context, a *symlinkArgs, old files.Info) (files.Attrs, error) {
	attrs, err := m.attrs(ctx, a.ownerArgs, a.Mode)
	if err != nil {
		return attrs, err
	}
	uid, gid := os.Geteuid(), os.Getegid()
	if a.Inherit && old.Kind == files.Link {
		uid, gid = old.UID, old.GID
	} else if attrs.UID != nil && attrs.GID == nil {
		user, err := m.accounts.User(ctx, strconv.Itoa(*attrs.UID))
		if err != nil {
			return attrs, err
		}
		if user != nil {
			gid = user.GID
		}
	}
	if attrs.UID == nil {
		attrs.UID = &uid
	}
	if attrs.GID == nil {
		attrs.GID = &gid
	}
	return attrs, nil
}

func (m module) linkOwnerSteps(ctx context.Context, name string, link files.Info, attrs files.Attrs) ([]state.Step, error) {
	if attrs.Unmet(link).Empty() {
		return nil, nil
	}
	user, err := m.accounts.UserName(ctx, *attrs.UID)
	if err != nil {
		return nil, err
	}
	group, err := m.accounts.GroupName(ctx, *attrs.GID)
	owner := user + ":" + group
	change := files.SetAttrs{FS: m.fs, Path: link.Path, Attrs: attrs.Unmet(link)}
	return []state.Step{step("give", "Gave", "the link "+name+" to "+owner, change, value.DictOf("ownership", owner))}, err
}
