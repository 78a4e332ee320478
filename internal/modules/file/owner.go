package file

import (
	"context"
	"errors"
	"strconv"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/value"
)

func (m module) ownerFunctions() []*fn.Function {
	return []*fn.Function{
		fn.ReadOnly("get_uid", m.owner(func(_ context.Context, i files.Info) (value.Value, error) { return i.UID, nil }), doc("Return the id of a file's owner.", "get_uid /etc/hosts")),
		fn.ReadOnly("get_gid", m.owner(func(_ context.Context, i files.Info) (value.Value, error) { return i.GID, nil }), doc("Return the id of a file's group.", "get_gid /etc/hosts")),
		fn.ReadOnly("get_user", m.owner(func(ctx context.Context, i files.Info) (value.Value, error) { return m.db.UserName(ctx, i.UID) }), doc("Name a file's owner.", "get_user /etc/hosts")),
		fn.ReadOnly("get_group", m.owner(func(ctx context.Context, i files.Info) (value.Value, error) { return m.db.GroupName(ctx, i.GID) }), doc("Name a file's group.", "get_group /etc/hosts")),
		fn.ReadOnly("user_to_uid", m.userToUID, doc("Return a user's id, or ''.", "user_to_uid root")),
		fn.ReadOnly("group_to_gid", m.groupToGID, doc("Return a group's id, or ''.", "group_to_gid adm")),
		fn.ReadOnly("uid_to_user", m.uidToUser, doc("Name the user with an id.", "uid_to_user 0")),
		fn.ReadOnly("gid_to_group", m.gidToGroup, doc("Name the group with an id.", "gid_to_group 0")),
		fn.Acting("chown", m.chown, doc("Change a file's owner and group.", "chown /srv/shop www-data www-data")),
		fn.Acting("set_mode", m.setMode, doc("Change a file's permissions, and return them.", "set_mode /etc/motd 0644")),
	}
}

func (m module) owner(pick func(context.Context, files.Info) (value.Value, error)) fn.Body[statArgs, value.Value] {
	return func(ctx context.Context, _ *fn.Job, a statArgs) (value.Value, error) {
		info, err := m.existing(ctx, a.Path, a.FollowSymlinks)
		if err != nil {
			return nil, err
		}
		return pick(ctx, info)
	}
}

type userArgs struct {
	User string `arg:"user,required" doc:"The user."`
}

func (m module) userToUID(ctx context.Context, _ *fn.Job, a userArgs) (value.Value, error) {
	attrs, err := Owner(ctx, m.db, a.User, "")
	return idOrEmpty(attrs.UID, err)
}

type groupArgs struct {
	Group string `arg:"group,required" doc:"The group."`
}

func (m module) groupToGID(ctx context.Context, _ *fn.Job, a groupArgs) (value.Value, error) {
	attrs, err := Owner(ctx, m.db, "", a.Group)
	return idOrEmpty(attrs.GID, err)
}

func idOrEmpty(id *int, err error) (value.Value, error) {
	if id != nil {
		return *id, nil
	}
	if errors.Is(err, ErrNoAccount) {
		err = nil
	}
	return "", err
}

type uidArgs struct {
	UID int `arg:"uid,required" doc:"The id."`
}

func (m module) uidToUser(ctx context.Context, _ *fn.Job, a uidArgs) (value.Value, error) {
	user, err := m.db.User(ctx, strconv.Itoa(a.UID))
	if user == nil {
		return a.UID, err
	}
	return user.Name, nil
}

type gidArgs struct {
	GID value.Value `arg:"gid,required" doc:"The id."`
}

func (m module) gidToGroup(ctx context.Context, _ *fn.Job, a gidArgs) (value.Value, error) {
	group, err := m.db.Group(ctx, value.Str(a.GID))
	if group == nil {
		return a.GID, err
	}
	return group.Name, nil
}

type chownArgs struct {
	pathArgs
	userArgs
	groupArgs
}

func (m module) chown(ctx context.Context, _ *fn.Job, a chownArgs) (value.Value, error) {
	attrs, err := Owner(ctx, m.db, a.User, a.Group)
	if err != nil {
		return nil, err
	}
	return nil, m.setAttrs(ctx, a.Path, attrs)
}

type setModeArgs struct {
	pathArgs
	Mode Mode `arg:"mode,required" doc:"Permissions in octal."`
}

func (m module) setMode(ctx context.Context, job *fn.Job, a setModeArgs) (string, error) {
	if err := m.setAttrs(ctx, a.Path, files.Attrs{Mode: a.Mode.Bits}); err != nil {
		return "", err
	}
	return m.getMode(ctx, job, statArgs{pathArgs: a.pathArgs, FollowSymlinks: true})
}

func (m module) setAttrs(ctx context.Context, name string, attrs files.Attrs) error {
	info, err := m.existing(ctx, name, true)
	if err != nil {
		return err
	}
	return files.SetAttrs{FS: m.fs, Path: info.Path, Attrs: attrs}.Apply(ctx)
}
