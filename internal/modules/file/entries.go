package file

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/value"
)

// entryFunctions are the lesser ones that describe, move or remove an entry.
func (m module) entryFunctions() []*fn.Function {
	return []*fn.Function{
		fn.ReadOnly("lstat", m.lstat, doc("Describe an entry without following a link; an empty mapping if there is none.", "lstat /etc/localtime")),
		fn.ReadOnly("is_blkdev", m.isNode("block"), doc("Report whether a path is a block device.", "is_blkdev /dev/sda")),
		fn.ReadOnly("is_chrdev", m.isNode("char"), doc("Report whether a path is a character device.", "is_chrdev /dev/null")),
		fn.ReadOnly("is_fifo", m.isNode("pipe"), doc("Report whether a path is a named pipe.", "is_fifo /run/initctl")),
		fn.ReadOnly("is_hardlink", m.isHardLink, doc("Report whether a file has more than one name.", "is_hardlink /usr/bin/perl")),
		fn.Acting("diskusage", m.diskUsage, doc("Add up the sizes of the files at or below a path.", "diskusage /var/log")),
		fn.Acting("get_diff", m.getDiff, doc("Return the difference between two files of this host.", "get_diff /etc/hosts /etc/hosts.new")),
		fn.Acting("move", m.move, doc("Move an entry, into a directory if one is there.", "move /tmp/app.log /var/log")),
		fn.Acting("rmdir", m.rmdir, doc("Remove an empty directory.", "rmdir /tmp/work")),
		fn.Acting("chgrp", m.chgrp, doc("Change an entry's group.", "chgrp /etc/shop.conf adm")),
		fn.Acting("lchown", m.lchown, doc("Change the owner of an entry, or of a link itself.", "lchown /srv/current deploy adm")),
	}
}

// details describes a path. One that leads nowhere has no type.
func (m module) details(ctx context.Context, path string, follow bool) (files.Info, files.Details, error) {
	info, err := m.lookup(ctx, path, follow)
	if err != nil || !info.Exists() {
		return info, files.Details{}, err
	}
	details, err := files.DetailsOf(info)
	return info, details, err
}

func (m module) lstat(ctx context.Context, _ *fn.Job, a pathArgs) (*value.Dict, error) {
	info, d, err := m.details(ctx, a.Path, false)
	if !info.Exists() {
		return &value.Dict{}, err
	}
	format := map[string]int{"pipe": 0o010000, "char": 0o020000, "dir": 0o040000, "block": 0o060000, "file": 0o100000, "link": 0o120000, "socket": 0o140000}[d.Type]
	return value.DictOf("st_atime", seconds(d.Accessed), "st_ctime", seconds(d.Changed), "st_gid", info.GID, "st_mode", format|int(info.Mode),
		"st_mtime", seconds(d.Modified), "st_nlink", value.From(d.Links), "st_size", int(info.Size), "st_uid", info.UID), err
}

func seconds(t time.Time) float64 { return float64(t.UnixNano()) / 1e9 }

type nodeArgs struct {
	Name string `arg:"name,required" doc:"The path."`
}

func (m module) isNode(kind string) fn.Body[nodeArgs, bool] {
	return func(ctx context.Context, _ *fn.Job, a nodeArgs) (bool, error) {
		_, details, err := m.details(ctx, a.Name, true)
		return details.Type == kind, err
	}
}

func (m module) isHardLink(ctx context.Context, _ *fn.Job, a pathArgs) (bool, error) {
	_, details, err := m.details(ctx, a.Path, false)
	return details.Links > 1, err
}

func (m module) diskUsage(ctx context.Context, _ *fn.Job, a pathArgs) (int, error) {
	top, err := m.lookup(ctx, a.Path, true)
	if err != nil || top.Kind != files.Dir {
		return int(top.Size), err
	}
	total, seen := 0, map[[2]uint64]bool{}
	err = m.fs.Walk(top, func(_ string, entry files.Info) (bool, error) {
		if entry.Kind != files.File {
			return true, nil
		}
		details, err := files.DetailsOf(entry)
		if id := [2]uint64{details.Device, details.Inode}; !seen[id] {
			total, seen[id] = total+int(entry.Size), true
		}
		return false, err
	})
	return total, err
}

type diffArgs struct {
	First         string `arg:"file1,required" doc:"One file."`
	Second        string `arg:"file2,required" doc:"The other."`
	Saltenv       string `arg:"saltenv,unsupported" default:"base" doc:"For salt:// URLs: pass what cp.cache_file returns instead."`
	ShowFilenames bool   `arg:"show_filenames" default:"true" doc:"Name the files in the heading."`
	ShowChanges   bool   `arg:"show_changes" default:"true" doc:"With False, say only that they differ."`
}

func (m module) getDiff(ctx context.Context, _ *fn.Job, a diffArgs) (string, error) {
	first, err := m.content(ctx, a.First)
	second, secondErr := m.content(ctx, a.Second)
	if err = cmp.Or(err, secondErr); err != nil {
		return "", err
	}
	if same, err := first.Equal(second); same || err != nil {
		return "", err
	}
	if !a.ShowChanges {
		return "<show_changes=False>", nil
	}
	diff, err := files.Diff(first, second)
	if hunks, isText := strings.CutPrefix(diff, "--- \n+++ \n"); isText && a.ShowFilenames {
		diff = "--- " + a.First + "\n+++ " + a.Second + "\n" + hunks
	}
	return diff, err
}

func (m module) move(ctx context.Context, _ *fn.Job, a renameArgs) (*value.Dict, error) {
	from, to := ExpandHome(ctx, m.db, a.Src), ExpandHome(ctx, m.db, a.Dst)
	there, err := m.fs.Stat(to)
	if err != nil {
		return nil, err
	}
	if there.Kind == files.Dir {
		to = filepath.Join(there.Path, filepath.Base(from))
		if taken, err := m.fs.Lstat(to); err != nil || taken.Exists() {
			return nil, cmp.Or(err, fmt.Errorf("%s exists already: to replace it, give that as the destination", to))
		}
	}
	report := value.DictOf("result", true, "comment", fmt.Sprintf("'%s' moved to '%s'", a.Src, a.Dst))
	return report, files.Move{Rename: files.Rename{FS: m.fs, From: from, To: to}}.Apply(ctx)
}

func (m module) rmdir(ctx context.Context, _ *fn.Job, a pathArgs) (bool, error) {
	dir, err := m.target(ctx, a.Path, false)
	if err != nil || dir.Kind != files.Dir {
		return false, cmp.Or(err, fmt.Errorf("%s is not a directory", a.Path))
	}
	defer m.fs.Forget()
	return true, os.Remove(dir.Path)
}

type chgrpArgs struct {
	pathArgs
	Group string `arg:"group,required" doc:"The group."`
}

func (m module) chgrp(ctx context.Context, _ *fn.Job, a chgrpArgs) (value.Value, error) {
	attrs, err := Owner(ctx, m.db, "", a.Group)
	if err != nil {
		return nil, err
	}
	return nil, m.setAttrs(ctx, a.Path, attrs)
}

func (m module) lchown(ctx context.Context, _ *fn.Job, a chownArgs) (value.Value, error) {
	attrs, err := Owner(ctx, m.db, a.User, a.Group)
	entry, lookupErr := m.existing(ctx, a.Path, false)
	if err = cmp.Or(err, lookupErr); err != nil {
		return nil, err
	}
	return nil, files.SetAttrs{FS: m.fs, Path: entry.Path, Attrs: attrs}.Apply(ctx)
}
