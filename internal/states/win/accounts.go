package win

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/modules/win"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

func (m module) userStates() []*state.Function {
	doc := fn.StateDocs("user")
	return []*state.Function{
		state.Declare("present", m.planUser, doc("Create or update a local user.", "shop", "present", "groups: [Users]")),
		state.Declare("absent", m.planNoUser, doc("Delete a local user.", "shop", "absent")),
	}
}

func (m module) groupStates() []*state.Function {
	doc := fn.StateDocs("group")
	return []*state.Function{
		state.Declare("present", m.planGroup, doc("Create a local group, and manage its members.", "Shop", "present", "addusers: [shop]")),
		state.Declare("absent", m.planNoGroup, doc("Delete a local group.", "Shop", "absent")),
	}
}

func (m module) user(ctx context.Context, name string) (*win.User, error) {
	return machine.Known(m.View, factKey("user", name), func() (*win.User, error) { return m.User(ctx, name) })
}

func (m module) group(ctx context.Context, name string) (*win.Group, error) {
	return machine.Known(m.View, factKey("group", name), func() (*win.Group, error) { return m.Group(ctx, name) })
}

type userArgs struct {
	win.Named
	Groups          []string `arg:"groups,keyword" doc:"Groups, which must exist."`
	OptionalGroups  []string `arg:"optional_groups,keyword" doc:"Other groups, where they exist."`
	RemoveGroups    bool     `arg:"remove_groups,keyword" default:"true" doc:"When groups are given, leave all others."`
	Password        string   `arg:"password,keyword" doc:"The password, in clear."`
	EnforcePassword bool     `arg:"enforce_password,keyword" default:"true" doc:"If False, only a new user is given the password."`
	FullName        string   `arg:"fullname,keyword" doc:"The full name."`
	Description     string   `arg:"win_description,keyword" doc:"A description."`
	Home            string   `arg:"home,unsupported" doc:"The home directory."`
	HomeDrive       string   `arg:"win_homedrive,unsupported" doc:"Its drive letter."`
	Profile         string   `arg:"win_profile,unsupported" doc:"The profile's directory."`
	LogonScript     string   `arg:"win_logonscript,unsupported" doc:"A script for each logon."`
}

func (m module) planUser(ctx context.Context, _ *state.Run, a userArgs) (state.Plan, error) {
	plan := state.Settled("User %s is present and up to date", a.Name)
	current, err := m.user(ctx, a.Name)
	if err != nil {
		return plan, err
	}
	profile := win.Profile{Name: a.Name, Password: a.Password, FullName: a.FullName, Description: a.Description}
	if current == nil {
		current = &win.User{Name: a.Name, FullName: a.FullName, Description: a.Description}
		add := m.View.Change(factKey("user", a.Name), current, func(ctx context.Context) error { return m.AddUser(ctx, profile) })
		plan.Steps = []state.Step{step("create", "Created", "the user "+a.Name, add, value.DictOf("name", a.Name))}
	} else if plan.Steps, err = m.profileSteps(ctx, current, profile, a.EnforcePassword); err != nil {
		return plan, err
	}
	groups, err := m.membershipSteps(ctx, a, current.Groups)
	plan.Steps = append(plan.Steps, groups...)
	return plan, err
}

func (m module) profileSteps(ctx context.Context, current *win.User, want win.Profile, enforce bool) ([]state.Step, error) {
	changes := &value.Dict{}
	if want.FullName != "" && want.FullName != current.FullName {
		changes.Set("fullname", want.FullName)
	}
	if want.Description != "" && want.Description != current.Description {
		changes.Set("description", want.Description)
	}
	if !enforce {
		want.Password = ""
	}
	if want.Password != "" {
		if same, err := m.HasPassword(ctx, want.Name, want.Password); err != nil {
			return nil, err
		} else if same {
			want.Password = ""
		} else {
			changes.Set("passwd", "XXX-REDACTED-XXX")
		}
	}
	if changes.Len() == 0 {
		return nil, nil
	}
	return []state.Step{step("update", "Updated", "the user "+want.Name, do(m.ChangeUser, want), changes)}, nil
}

func (m module) membershipSteps(ctx context.Context, a userArgs, have []string) ([]state.Step, error) {
	var effects machine.Effects
	change := func(group string, join, leave []string) {
		effects = append(effects, machine.Do(func(ctx context.Context) error { return m.ChangeMembers(ctx, group, join, leave) }))
	}
	wanted, after := slices.Concat(a.Groups, a.OptionalGroups), slices.Clone(have)
	for _, name := range without(wanted, have) {
		switch group, err := m.group(ctx, name); {
		case err != nil:
			return nil, err
		case group == nil && slices.Contains(a.Groups, name):
			return nil, state.Missing("the group %s does not exist; create it with group.present, or list it under optional_groups", name)
		case group != nil && !win.ContainsFold(after, name):
			change(name, []string{a.Name}, nil)
			after = append(after, name)
		}
	}
	if a.RemoveGroups && (a.Groups != nil || a.OptionalGroups != nil) {
		leaving := without(have, wanted)
		for _, name := range leaving {
			change(name, nil, []string{a.Name})
		}
		after = without(after, leaving)
	}
	if effects == nil {
		return nil, nil
	}
	return []state.Step{step("update", "Updated", "the groups of "+a.Name, effects, value.DictOf("groups", value.Strings(after)))}, nil
}

func (m module) planNoUser(ctx context.Context, _ *state.Run, a win.UserRemoval) (state.Plan, error) {
	if user, err := m.user(ctx, a.Name); user == nil {
		return state.Settled("User %s is not present", a.Name), err
	}
	remove := m.View.Change(factKey("user", a.Name), (*win.User)(nil), func(ctx context.Context) error { return m.RemoveUser(ctx, a) })
	return state.Steps(step("remove", "Removed", "the user "+a.Name, remove, value.DictOf(a.Name, "removed"))), nil
}

type groupArgs struct {
	win.Named
	AddUsers []string `arg:"addusers,keyword" doc:"Accounts that must be members."`
	DelUsers []string `arg:"delusers,keyword" doc:"Accounts that must not be."`
	Members  []string `arg:"members,keyword" doc:"The exact members, instead of addusers and delusers."`
}

// bare drops this host's own name from before those of accounts.
func bare(ctx context.Context, names []string) (short []string) {
	here, _ := scope.Of(ctx).Env.Lookup("COMPUTERNAME")
	for _, name := range names {
		if host, rest, ok := strings.Cut(name, `\`); ok && (host == "." || strings.EqualFold(host, here)) {
			name = rest
		}
		short = append(short, name)
	}
	return short
}

func (m module) planGroup(ctx context.Context, _ *state.Run, a groupArgs) (state.Plan, error) {
	plan := state.Settled("Group %s is present and up to date", a.Name)
	if a.Members != nil && len(a.AddUsers)+len(a.DelUsers) > 0 {
		return plan, errors.New("give either members, or addusers and delusers")
	}
	current, err := m.group(ctx, a.Name)
	if err != nil {
		return plan, err
	}
	if current == nil {
		add := m.View.Change(factKey("group", a.Name), &win.Group{Name: a.Name}, func(ctx context.Context) error { return m.AddGroup(ctx, a.Named) })
		plan.Steps = []state.Step{step("create", "Created", "the group "+a.Name, add, value.DictOf("name", a.Name))}
	}
	have := cmp.Or(current, &win.Group{}).Members
	want := bare(ctx, a.Members)
	if a.Members == nil {
		want = without(slices.Concat(have, without(bare(ctx, a.AddUsers), have)), bare(ctx, a.DelUsers))
	}
	if join, leave := without(want, have), without(have, want); len(join)+len(leave) > 0 {
		change := m.View.Change(factKey("group", a.Name), &win.Group{Name: a.Name, Members: want}, func(ctx context.Context) error { return m.ChangeMembers(ctx, a.Name, join, leave) })
		plan.Steps = append(plan.Steps, step("update", "Updated", "the members of "+a.Name, change, value.DictOf("members", value.Strings(want))))
	}
	return plan, nil
}

func (m module) planNoGroup(ctx context.Context, _ *state.Run, a win.Named) (state.Plan, error) {
	if group, err := m.group(ctx, a.Name); group == nil {
		return state.Settled("Group %s is not present", a.Name), err
	}
	remove := m.View.Change(factKey("group", a.Name), (*win.Group)(nil), func(ctx context.Context) error { return m.RemoveGroup(ctx, a) })
	return state.Steps(step("remove", "Removed", "the group "+a.Name, remove, value.DictOf(a.Name, ""))), nil
}
