package accounts

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/host/proc"
)

func linux(etc string) *DB {
	return &DB{
		habits:  habits{NoPassword: "!", LockMark: "!", SystemIDs: true, firstID: 1000, ownGroups: true, commonGID: 100, homes: "/home/", shell: "/bin/sh"},
		editor:  shadowUtils{},
		users:   table[User]{source: nssDatabase[User]{etc, "passwd", parseUser}},
		groups:  table[Group]{source: nssDatabase[Group]{etc, "group", parseGroup}},
		shadows: table[Shadow]{source: nssDatabase[Shadow]{etc, "shadow", parseShadow}},
	}
}

// shadowUtils is the editor that runs useradd and its kin.
type shadowUtils struct{}

// on describes a run of a tool on one account.
func on(name string, args ...[]string) proc.Command {
	return proc.Tool(append(slices.Concat(args...), "--", name)...)
}

// flagIf returns the flags if on is set.
func flagIf(on bool, flags ...string) []string {
	if on {
		return flags
	}
	return nil
}

func gidFlags(gid *int, nonUnique bool) []string {
	if gid == nil {
		return nil
	}
	return append([]string{"-g", strconv.Itoa(*gid)}, flagIf(nonUnique, "-o")...)
}

func (shadowUtils) addUser(ctx context.Context, a AddUser) error {
	return a.DB.run(ctx, on(a.Name, []string{"useradd"}, a.flags(),
		flagIf(a.CreateHome, "-m"), flagIf(!a.CreateHome, "-M"), flagIf(a.System, "-r"), flagIf(a.NoLogInit, "-l"),
		flagIf(a.OwnGroup != nil && a.getsOwnGroup(), "-U"), flagIf(a.OwnGroup != nil && !*a.OwnGroup, "-N")))
}

func (shadowUtils) changeUser(ctx context.Context, c ChangeUser) error {
	return c.DB.run(ctx, on(c.Name, []string{"usermod"}, c.flags(), flagIf(c.MoveHome, "-m"), flagIf(c.KeepGroups && c.Groups != nil, "-a")))
}

func (shadowUtils) renameUser(ctx context.Context, db *DB, from, to string) error {
	return db.run(ctx, on(from, []string{"usermod", "--login=" + to}))
}

func (shadowUtils) removeUser(ctx context.Context, r RemoveUser) error {
	const cannotRemoveFiles = 12
	err := r.DB.run(ctx, on(r.Name, []string{"userdel"}, flagIf(r.Purge, "-r"), flagIf(r.Force, "-f")))
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && exit.Code == cannotRemoveFiles && strings.Contains(exit.Stderr, "mail spool") && !strings.Contains(exit.Stderr, "directory") {
		return nil // some versions count a mailbox that never existed as a failure
	}
	return err
}

func (shadowUtils) checkPassword(SetPassword) error { return nil }

func (shadowUtils) setPassword(ctx context.Context, s SetPassword) error {
	if s.Hash != nil {
		tool := proc.Tool("chpasswd", "-e")
		tool.Stdin = s.Name + ":" + *s.Hash + "\n"
		if err := s.DB.run(ctx, tool); err != nil {
			return err
		}
	}
	var flags []string
	for i, flag := range []string{"-d", "-m", "-M", "-W", "-I", "-E"} {
		if days := s.ageing()[i]; days != nil {
			flags = append(flags, flag, strconv.Itoa(*days))
		}
	}
	if flags == nil {
		return nil
	}
	return s.DB.run(ctx, on(s.Name, []string{"chage"}, flags))
}

func (shadowUtils) addGroup(ctx context.Context, a AddGroup) error {
	return a.DB.run(ctx, on(a.Name, []string{"groupadd"}, gidFlags(a.GID, a.NonUnique), flagIf(a.System, "-r")))
}

func (shadowUtils) setGID(ctx context.Context, s SetGID) error {
	return s.DB.run(ctx, on(s.Name, []string{"groupmod"}, gidFlags(&s.GID, s.NonUnique)))
}

func (shadowUtils) setMembers(ctx context.Context, s SetMembers) error {
	return s.DB.run(ctx, on(s.Name, []string{"gpasswd", "-M", strings.Join(s.Members, ",")}))
}

func (shadowUtils) removeGroup(ctx context.Context, r RemoveGroup) error {
	return r.DB.run(ctx, on(r.Name, []string{"groupdel"}))
}
