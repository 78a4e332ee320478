// Package group is the execution module for groups of users.
package group

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/modules/user"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ db *accounts.DB }

// New returns the module's functions.
func New(db *accounts.DB) []*fn.Function {
	m := module{db}
	return []*fn.Function{
		fn.ReadOnly("info", m.info, fn.Doc{Summary: "Describe a group; an empty mapping if there is none.", Example: "salt '*' group.info adm"}),
		fn.ReadOnly("getent", m.getent, fn.Doc{Summary: "Describe every group.", Example: "salt '*' group.getent"}),
		fn.Acting("add", m.add, fn.Doc{Summary: "Create a group.", Example: "salt '*' group.add deployers 4100"}),
		fn.Acting("delete", m.delete, fn.Doc{Summary: "Delete a group.", Example: "salt '*' group.delete deployers"}),
		fn.Acting("chgid", m.chgid, fn.Doc{Summary: "Renumber a group.", Example: "salt '*' group.chgid deployers 4200"}),
		fn.Acting("members", m.members, fn.Doc{Summary: "Give a group exactly these members.", Example: "salt '*' group.members deployers deploy,backup"}),
		fn.Acting("adduser", m.addUser, fn.Doc{Summary: "Add a user to a group.", Example: "salt '*' group.adduser adm deploy"}),
		fn.Acting("deluser", m.delUser, fn.Doc{Summary: "Take a user out of a group.", Example: "salt '*' group.deluser adm deploy"}),
	}
}

// Describe gives a group in Salt's shape.
func Describe(group *accounts.Group) *value.Dict {
	if group == nil {
		return value.NewDict(0)
	}
	return value.DictOf("name", group.Name, "passwd", group.Passwd, "gid", group.GID, "members", value.Strings(group.Members))
}

type nameArgs struct {
	Name string `arg:"name,required" doc:"The group."`
}

func (m module) info(ctx context.Context, _ *fn.Job, a nameArgs) (*value.Dict, error) {
	group, err := m.db.Group(ctx, a.Name)
	return Describe(group), err
}

type getentArgs struct {
	Refresh bool `arg:"refresh" doc:"Read the accounts again."`
}

func (m module) getent(ctx context.Context, _ *fn.Job, a getentArgs) ([]*value.Dict, error) {
	if a.Refresh {
		m.db.Forget()
	}
	groups, err := m.db.Groups(ctx)
	all := make([]*value.Dict, len(groups))
	for i := range groups {
		all[i] = Describe(&groups[i])
	}
	return all, err
}

type addArgs struct {
	nameArgs
	GID       *int `arg:"gid" doc:"Group id; by default the next free one."`
	System    bool `arg:"system" doc:"Take the gid from the system's range."`
	NonUnique bool `arg:"non_unique,keyword" doc:"Allow a gid that is taken."`
}

func (m module) add(ctx context.Context, _ *fn.Job, a addArgs) (bool, error) {
	return true, accounts.AddGroup{DB: m.db, Name: a.Name, GID: a.GID, System: a.System, NonUnique: a.NonUnique}.Apply(ctx)
}

func (m module) delete(ctx context.Context, _ *fn.Job, a nameArgs) (bool, error) {
	return true, accounts.RemoveGroup{DB: m.db, Name: a.Name}.Apply(ctx)
}

type chgidArgs struct {
	nameArgs
	GID       int  `arg:"gid,required" doc:"The new id."`
	NonUnique bool `arg:"non_unique,keyword" doc:"Allow a gid that is taken."`
}

func (m module) chgid(ctx context.Context, _ *fn.Job, a chgidArgs) (bool, error) {
	return true, accounts.SetGID{DB: m.db, Name: a.Name, GID: a.GID, NonUnique: a.NonUnique}.Apply(ctx)
}

type membersArgs struct {
	nameArgs
	Members []string `arg:"members_list,required" doc:"The users, as a list or between commas."`
}

func (m module) members(ctx context.Context, _ *fn.Job, a membersArgs) (bool, error) {
	return true, accounts.SetMembers{DB: m.db, Name: a.Name, Members: user.SplitNames(a.Members)}.Apply(ctx)
}

type memberArgs struct {
	nameArgs
	Username string `arg:"username,required" doc:"The user."`
}

func (m module) addUser(ctx context.Context, _ *fn.Job, a memberArgs) (bool, error) {
	return true, m.edit(ctx, a.Name, []string{a.Username}, nil)
}

func (m module) delUser(ctx context.Context, _ *fn.Job, a memberArgs) (bool, error) {
	return true, m.edit(ctx, a.Name, nil, []string{a.Username})
}

func (m module) edit(ctx context.Context, name string, add, remove []string) error {
	group, err := m.db.Group(ctx, name)
	if group == nil {
		return cmp.Or(err, fmt.Errorf("the group '%s' does not exist", name))
	}
	return accounts.SetMembers{DB: m.db, Name: name, Members: Edited(group.Members, add, remove)}.Apply(ctx)
}

// Edited returns a copy of members with some names added and others removed.
func Edited(members, add, remove []string) []string {
	edited := slices.DeleteFunc(slices.Clone(members), func(name string) bool { return slices.Contains(remove, name) })
	for _, name := range add {
		if name != "" && !slices.Contains(edited, name) {
			edited = append(edited, name)
		}
	}
	return edited
}
