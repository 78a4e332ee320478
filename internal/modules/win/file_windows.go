package win

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/dacl"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/value"
)

// FileFunctions gives those of file Windows' owners and access lists. As in Salt, a file's group is its owner.
func (h Host) FileFunctions(common []*fn.Function) []*fn.Function {
	doc := fn.Docs("file")
	sid := func(owner string) value.Value { return owner }
	name := func(owner string) value.Value { return dacl.Name(owner) }
	own := []*fn.Function{
		returns("get_uid", h.owner(sid), doc("Return the SID of a file's owner.", `get_uid 'C:\Shop'`)),
		returns("get_gid", h.owner(sid), doc("The same as file.get_uid.", `get_gid 'C:\Shop'`)),
		returns("get_user", h.owner(name), doc("Name a file's owner.", `get_user 'C:\Shop'`)),
		returns("get_group", h.owner(name), doc("The same as file.get_user.", `get_group 'C:\Shop'`)),
		returns("get_mode", h.owner(func(string) value.Value { return nil }), doc("Return None, as Windows has no modes.", `get_mode 'C:\Shop'`)),
		returns("user_to_uid", func(_ context.Context, a accountArg) (string, error) { return h.sid(a.User) }, doc("Return an account's SID.", "user_to_uid Administrator")),
		returns("group_to_gid", func(_ context.Context, a groupArg) (string, error) { return h.sid(a.Group) }, doc("Return a group's SID.", "group_to_gid Users")),
		returns("uid_to_user", func(_ context.Context, a uidArg) (string, error) { return dacl.Name(a.SID), nil }, doc("Name the account with a SID.", "uid_to_user S-1-5-18")),
		returns("gid_to_group", func(_ context.Context, a gidArg) (string, error) { return dacl.Name(a.SID), nil }, doc("Name the group with a SID.", "gid_to_group S-1-5-32-545")),
		succeeds("chown", h.chown, doc("Change a file's owner.", `chown 'C:\Shop' Administrators`)),
		returns("set_perms", h.setPerms, doc("Grant and deny rights, as win_perms does in a state.", `set_perms 'C:\Shop' '{Users: {perms: read}}'`)),
	}
	for _, f := range common {
		if f.Name == "stats" {
			own = append(own, withOwner(f))
		}
	}
	return append(slices.DeleteFunc(common, func(f *fn.Function) bool {
		return f.Name == "chgrp" || f.Name == "lchown" || slices.ContainsFunc(own, func(other *fn.Function) bool { return other.Name == f.Name })
	}), own...)
}

type accountArg struct {
	User string `arg:"user,required" doc:"The account."`
}

type groupArg struct {
	Group string `arg:"group,required" doc:"The group."`
}

type uidArg struct {
	SID string `arg:"uid,required" doc:"The SID."`
}

type gidArg struct {
	SID string `arg:"gid,required" doc:"The SID."`
}

type pathArg struct {
	Path string `arg:"path,required" doc:"The file or directory."`
}

type ownerArgs struct {
	pathArg
	Follow bool `arg:"follow_symlinks,unsupported" default:"true" doc:"A link is always followed."`
}

func (h Host) existing(path string) (files.Info, error) {
	entry, err := h.View.FS.Stat(path)
	if !entry.Exists() {
		err = cmp.Or(err, fmt.Errorf("%s does not exist", path))
	}
	return entry, err
}

func (h Host) owner(show func(sid string) value.Value) func(context.Context, ownerArgs) (value.Value, error) {
	return func(_ context.Context, a ownerArgs) (value.Value, error) {
		entry, err := h.existing(a.Path)
		if err != nil {
			return nil, err
		}
		owner, err := dacl.Owner(entry.Path)
		return show(owner), err
	}
}

// withOwner mends the result of file.stats.
func withOwner(stats *fn.Function) *fn.Function {
	return fn.Foreign(stats.Declaration, func(ctx context.Context, job *fn.Job, args bind.Args) (value.Value, error) {
		result, err := stats.Call(ctx, job, args)
		described, ok := result.(*value.Dict)
		if !ok {
			return nil, err
		}
		sid, err := dacl.Owner(described.Text("target"))
		name := dacl.Name(sid)
		described.Update(value.DictOf("uid", sid, "gid", sid, "user", name, "group", name))
		return described, err
	})
}

type chownArgs struct {
	pathArg
	accountArg
	Group        string `arg:"group" doc:"Has no effect on Windows."`
	PrimaryGroup string `arg:"pgroup,unsupported" doc:"The primary group."`
	Follow       bool   `arg:"follow_symlinks,unsupported" default:"true" doc:"A link is always followed."`
}

func (h Host) chown(_ context.Context, a chownArgs) error {
	if a.User == "" {
		return errors.New("the user is empty")
	}
	_, err := h.SetAccess(a.Path, Access{Owner: a.User})
	return err
}

type permsArgs struct {
	pathArg
	Grant       Rights `arg:"grant_perms" doc:"Rights to grant, by account."`
	Deny        Rights `arg:"deny_perms" doc:"Rights to deny."`
	Inheritance *bool  `arg:"inheritance" doc:"Whether it inherits rights; by default that is left alone."`
	Reset       bool   `arg:"reset" doc:"Drop its other rights."`
}

func (h Host) setPerms(_ context.Context, a permsArgs) (*value.Dict, error) {
	return h.SetAccess(a.Path, Access{Grant: a.Grant, Deny: a.Deny, Inheritance: a.Inheritance, Reset: a.Reset})
}
