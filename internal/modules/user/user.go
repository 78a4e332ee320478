// Package user is the execution module for user accounts.
package user

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ db *accounts.DB }

// New returns the module's functions.
func New(db *accounts.DB) []*fn.Function {
	m := module{db}
	return append(m.changeFunctions(),
		fn.ReadOnly("info", m.info, fn.Doc{Summary: "Describe a user; an empty mapping if there is none.", Example: "salt '*' user.info root"}),
		fn.ReadOnly("getent", m.getent, fn.Doc{Summary: "Describe every user.", Example: "salt '*' user.getent"}),
		fn.ReadOnly("list_users", m.listUsers, fn.Doc{Summary: "List the users' names.", Example: "salt '*' user.list_users"}),
		fn.ReadOnly("list_groups", m.listGroups, fn.Doc{Summary: "List a user's groups.", Example: "salt '*' user.list_groups root"}),
		fn.ReadOnly("primary_group", m.primaryGroup, fn.Doc{Summary: "Name a user's primary group.", Example: "salt '*' user.primary_group root"}),
		fn.Acting("add", m.add, fn.Doc{Summary: "Create a user.", Example: "salt '*' user.add deploy shell=/bin/bash"}),
		fn.Acting("delete", m.delete, fn.Doc{Summary: "Delete a user.", Example: "salt '*' user.delete deploy remove=True"}),
		fn.Acting("chshell", m.chshell, fn.Doc{Summary: "Change a user's shell.", Example: "salt '*' user.chshell deploy /bin/sh"}),
		fn.Acting("chhome", m.chhome, fn.Doc{Summary: "Change a user's home directory.", Example: "salt '*' user.chhome deploy /srv/deploy persist=True"}),
		fn.Acting("chgroups", m.chgroups, fn.Doc{Summary: "Set, or add to, a user's other groups.", Example: "salt '*' user.chgroups deploy adm,staff append=True"}),
	)
}

// Describe gives a user in Salt's shape.
func Describe(ctx context.Context, db *accounts.DB, user *accounts.User) (*value.Dict, error) {
	groups, err := db.GroupsOf(ctx, user)
	return value.DictOf(
		"gid", user.GID, "groups", value.Strings(accounts.Names(groups)), "home", user.Home, "name", user.Name,
		"passwd", user.Passwd, "shell", user.Shell, "uid", user.UID,
		"fullname", user.Gecos[0], "roomnumber", user.Gecos[1], "workphone", user.Gecos[2], "homephone", user.Gecos[3], "other", user.Gecos[4],
	), err
}

// Named finds a user by name alone, or returns nil.
func Named(ctx context.Context, db *accounts.DB, name string) (*accounts.User, error) {
	user, err := db.User(ctx, name)
	if user != nil && user.Name != name && strings.Trim(name, "0123456789") == "" {
		return nil, nil
	}
	return user, err
}

type nameArgs struct {
	Name string `arg:"name,required" doc:"The user."`
}

func (m module) info(ctx context.Context, _ *fn.Job, a nameArgs) (*value.Dict, error) {
	user, err := Named(ctx, m.db, a.Name)
	if user == nil {
		return value.NewDict(0), err
	}
	return Describe(ctx, m.db, user)
}

type getentArgs struct {
	Refresh bool `arg:"refresh" doc:"Read the accounts again."`
}

func (m module) getent(ctx context.Context, _ *fn.Job, a getentArgs) ([]*value.Dict, error) {
	if a.Refresh {
		m.db.Forget()
	}
	users, err := m.db.Users(ctx)
	all := make([]*value.Dict, len(users))
	for i := 0; i < len(users) && err == nil; i++ {
		all[i], err = Describe(ctx, m.db, &users[i])
	}
	return all, err
}

func (m module) listUsers(ctx context.Context, _ *fn.Job, _ fn.NoArgs) ([]string, error) {
	users, err := m.db.Users(ctx)
	names := make([]string, len(users))
	for i, user := range users {
		names[i] = user.Name
	}
	slices.Sort(names)
	return names, err
}

func (m module) listGroups(ctx context.Context, _ *fn.Job, a nameArgs) ([]string, error) {
	user, err := Named(ctx, m.db, a.Name)
	if user == nil {
		return nil, err
	}
	groups, err := m.db.GroupsOf(ctx, user)
	return accounts.Names(groups), err
}

func (m module) primaryGroup(ctx context.Context, _ *fn.Job, a nameArgs) (string, error) {
	user, err := Named(ctx, m.db, a.Name)
	if user == nil {
		return "", cmp.Or(err, fmt.Errorf("the user '%s' does not exist", a.Name))
	}
	return m.db.GroupName(ctx, user.GID)
}

// GecosArgs are the parts of the comment on a user. None leaves one as it is.
type GecosArgs struct {
	FullName   *string `arg:"fullname" doc:"Full name."`
	RoomNumber *string `arg:"roomnumber" doc:"Room number."`
	WorkPhone  *string `arg:"workphone" doc:"Telephone number at work."`
	HomePhone  *string `arg:"homephone" doc:"Telephone number at home."`
	Other      *string `arg:"other" doc:"Any other remark."`
}

// Over returns gecos with the parts that are given.
func (a GecosArgs) Over(gecos accounts.Gecos) (accounts.Gecos, error) {
	for i, part := range []*string{a.FullName, a.RoomNumber, a.WorkPhone, a.HomePhone, a.Other} {
		if part == nil {
			continue
		}
		if strings.Contains(*part, ",") && i < len(gecos)-1 {
			return gecos, fmt.Errorf("'%s' has a comma, which separates the parts of a user's description", *part)
		}
		gecos[i] = *part
	}
	return gecos, nil
}

// SplitNames reads a list of names, or names between commas.
func SplitNames(items []string) []string {
	return strings.FieldsFunc(strings.Join(items, ","), func(r rune) bool { return r == ',' })
}

type addArgs struct {
	nameArgs
	UID    *int     `arg:"uid" doc:"User id; by default the next free one."`
	GID    string   `arg:"gid" doc:"Primary group, by name or number."`
	Groups []string `arg:"groups" doc:"Other groups."`
	Home   string   `arg:"home" doc:"Home directory."`
	Shell  string   `arg:"shell" doc:"Login shell."`
	Unique bool     `arg:"unique" default:"true" doc:"Refuse a uid that is taken."`
	System bool     `arg:"system" doc:"Take the uid from the system's range."`
	GecosArgs
	CreateHome bool  `arg:"createhome" default:"true" doc:"Create the home directory."`
	NoLogInit  bool  `arg:"nologinit,keyword" doc:"Leave the user out of lastlog and faillog."`
	UserGroup  *bool `arg:"usergroup,keyword" doc:"Whether to make a group of the same name."`
}

func (m module) add(ctx context.Context, _ *fn.Job, a addArgs) (bool, error) {
	gecos, err := a.Over(accounts.Gecos{})
	if err != nil {
		return false, err
	}
	profile := accounts.Profile{UID: a.UID, Group: a.GID, Groups: new(SplitNames(a.Groups)), Gecos: &gecos, Home: a.Home, Shell: a.Shell, NonUnique: !a.Unique}
	return true, accounts.AddUser{DB: m.db, Name: a.Name, Profile: profile, OwnGroup: a.UserGroup, CreateHome: a.CreateHome, System: a.System, NoLogInit: a.NoLogInit}.Apply(ctx)
}

type deleteArgs struct {
	nameArgs
	Remove bool `arg:"remove" doc:"Delete the home directory too."`
	Force  bool `arg:"force" doc:"Even if the user is logged in."`
}

func (m module) delete(ctx context.Context, _ *fn.Job, a deleteArgs) (bool, error) {
	return true, accounts.RemoveUser{DB: m.db, Name: a.Name, Purge: a.Remove, Force: a.Force}.Apply(ctx)
}

type chshellArgs struct {
	nameArgs
	Shell string `arg:"shell,required" doc:"The new shell."`
}

func (m module) chshell(ctx context.Context, _ *fn.Job, a chshellArgs) (bool, error) {
	return true, accounts.ChangeUser{DB: m.db, Name: a.Name, Profile: accounts.Profile{Shell: a.Shell}}.Apply(ctx)
}

type chhomeArgs struct {
	nameArgs
	Home    string `arg:"home,required" doc:"The new directory."`
	Persist bool   `arg:"persist" doc:"Move the old one there."`
}

func (m module) chhome(ctx context.Context, _ *fn.Job, a chhomeArgs) (bool, error) {
	return true, accounts.ChangeUser{DB: m.db, Name: a.Name, Profile: accounts.Profile{Home: a.Home}, MoveHome: a.Persist}.Apply(ctx)
}

type chgroupsArgs struct {
	nameArgs
	Groups []string `arg:"groups,required" doc:"The groups, as a list or between commas."`
	Append bool     `arg:"append" doc:"Keep the user's present groups too."`
}

func (m module) chgroups(ctx context.Context, _ *fn.Job, a chgroupsArgs) (bool, error) {
	return true, accounts.ChangeUser{DB: m.db, Name: a.Name, Profile: accounts.Profile{Groups: new(SplitNames(a.Groups))}, KeepGroups: a.Append}.Apply(ctx)
}
