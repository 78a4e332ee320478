package file

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/value"
)

func (m module) changeFunctions() []*fn.Function {
	return []*fn.Function{
		fn.Acting("mkdir", m.mkdir, doc("Create a directory and any above it.", "mkdir /srv/shop/logs")),
		fn.Acting("makedirs", m.makedirs, doc("Create the directories that are to hold a path.", "makedirs /srv/shop/logs/access.log")),
		fn.Acting("touch", m.touch, doc("Create an empty file, or update a file's times.", "touch /run/reboot-required")),
		fn.Acting("symlink", m.symlink, doc("Create a symbolic link.", "symlink /srv/shop/v2 /srv/shop/current force=True")),
		fn.Acting("rename", m.rename, doc("Move a file or directory within its file system.", "rename /etc/motd /etc/motd.old")),
		fn.Acting("link", m.link, doc("Create a hard link.", "link /srv/shop/app /usr/local/bin/shop")),
		fn.Acting("copy", m.copy, doc("Copy a file or directory, with its owner and mode.", "copy /etc/motd /etc/motd.old")),
		fn.Acting("remove", m.remove, doc("Delete a file, a link or a whole directory, and report whether it was there.", "remove /etc/nologin")),
	}
}

type newDirArgs struct {
	User  string `arg:"user" doc:"Owner of the new directories."`
	Group string `arg:"group" doc:"Their group."`
	Mode  Mode   `arg:"mode" doc:"Their permissions, in octal."`
}

type mkdirArgs struct {
	DirPath string `arg:"dir_path,required" doc:"The directory."`
	newDirArgs
}

func (m module) mkdir(ctx context.Context, _ *fn.Job, a mkdirArgs) (bool, error) {
	attrs, err := Owner(ctx, m.db, a.User, a.Group)
	if err != nil {
		return false, err
	}
	attrs.Mode = a.Mode.Bits
	return true, files.MakeDir{FS: m.fs, Path: ExpandHome(ctx, m.db, a.DirPath), Attrs: attrs}.Apply(ctx)
}

type makedirsArgs struct {
	pathArgs
	newDirArgs
}

func (m module) makedirs(ctx context.Context, job *fn.Job, a makedirsArgs) (value.Value, error) {
	_, err := m.mkdir(ctx, job, mkdirArgs{DirPath: dirname(a.Path), newDirArgs: a.newDirArgs})
	return nil, err
}

// Times are the arguments that give a file's times.
type Times struct {
	Atime *int64 `arg:"atime" doc:"Time of last access, in seconds since 1970; by default now."`
	Mtime *int64 `arg:"mtime" doc:"Time of last change, likewise."`
}

// Stamp returns the effect that gives path these times.
func (t Times) Stamp(view *files.FS, path string) files.SetTimes {
	stamp := files.SetTimes{FS: view, Path: path}
	if t.Atime != nil {
		stamp.Accessed = time.Unix(*t.Atime, 0)
	}
	if t.Mtime != nil {
		stamp.Modified = time.Unix(*t.Mtime, 0)
	}
	return stamp
}

type touchArgs struct {
	Name string `arg:"name,required" doc:"The file."`
	Times
}

func (m module) touch(ctx context.Context, _ *fn.Job, a touchArgs) (bool, error) {
	info, err := m.lookup(ctx, a.Name, true)
	if err == nil && !info.Exists() {
		err = files.Write{FS: m.fs, Path: info.Path}.Apply(ctx)
	}
	if err != nil {
		return false, err
	}
	return true, a.Stamp(m.fs, info.Path).Apply(ctx)
}

type symlinkArgs struct {
	Src string `arg:"src,required" doc:"What the link leads to."`
	pathArgs
	Force  bool `arg:"force" doc:"Replace a file or link that is there."`
	Atomic bool `arg:"atomic" doc:"The same as force: a link is always replaced atomically."`
}

func (m module) symlink(ctx context.Context, _ *fn.Job, a symlinkArgs) (bool, error) {
	old, err := m.target(ctx, a.Path, false)
	switch {
	case err != nil || old.Kind == files.Link && filepath.Clean(old.Target) == filepath.Clean(a.Src):
		return true, err
	case old.Exists() && !a.Force && !a.Atomic:
		return false, fmt.Errorf("%s is %s already; give force=True to replace it", a.Path, old.Kind)
	}
	return true, files.Symlink{FS: m.fs, Path: old.Path, Target: a.Src}.Apply(ctx)
}

type renameArgs struct {
	Src string `arg:"src,required" doc:"What is there now."`
	Dst string `arg:"dst,required" doc:"Where it goes."`
}

func (m module) rename(ctx context.Context, _ *fn.Job, a renameArgs) (bool, error) {
	return true, files.Rename{FS: m.fs, From: ExpandHome(ctx, m.db, a.Src), To: ExpandHome(ctx, m.db, a.Dst)}.Apply(ctx)
}

type copyArgs struct {
	renameArgs
	Recurse        bool `arg:"recurse" doc:"Allow a directory, whose contents are merged into dst."`
	RemoveExisting bool `arg:"remove_existing" doc:"Delete the directory dst first."`
}

func (m module) copy(ctx context.Context, _ *fn.Job, a copyArgs) (bool, error) {
	from, err := m.existing(ctx, a.Src, true)
	if err != nil {
		return false, err
	}
	to, err := m.target(ctx, a.Dst, true)
	switch {
	case err != nil:
		return false, err
	case from.Kind != files.Dir:
	case !a.Recurse:
		return false, fmt.Errorf("%s is a directory; give recurse=True to copy it", a.Src)
	case files.Within(to.Path, from.Path) || files.Within(from.Path, to.Path) && a.RemoveExisting:
		return false, fmt.Errorf("%s cannot be copied to %s, as one holds the other", a.Src, a.Dst)
	}
	copies, err := m.fs.Copies(from, to.Path, files.Attrs{})
	if err != nil {
		return false, err
	}
	if a.RemoveExisting && from.Kind == files.Dir { // only now that it is known that all can be copied
		copies = append([]files.Effect{files.Remove{FS: m.fs, Path: to.Path}}, copies...)
	}
	return true, applyAll(ctx, copies)
}

type linkArgs struct {
	Src string `arg:"src,required" doc:"The file."`
	Dst string `arg:"path,required" doc:"Its new name."`
}

func (m module) link(ctx context.Context, _ *fn.Job, a linkArgs) (bool, error) {
	if old, err := m.target(ctx, a.Dst, false); err != nil || old.Exists() {
		return false, cmp.Or(err, fmt.Errorf("%s is %s already", a.Dst, old.Kind))
	}
	return true, files.HardLink{FS: m.fs, Path: ExpandHome(ctx, m.db, a.Dst), Target: ExpandHome(ctx, m.db, a.Src)}.Apply(ctx)
}

type removeArgs struct {
	pathArgs
	Extra *value.Dict `arg:",extra"`
}

func (m module) remove(ctx context.Context, _ *fn.Job, a removeArgs) (bool, error) {
	info, err := m.target(ctx, a.Path, false)
	if err != nil {
		return false, err
	}
	return info.Exists(), files.Remove{FS: m.fs, Path: info.Path}.Apply(ctx)
}
