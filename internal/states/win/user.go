package win

import (
	"cmp"
	"context"
	"slices"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/accounts/sam"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/win"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// redacted stands for a password in results.
const redacted = "XXX-REDACTED-XXX"

func (m module) userStates() []*state.Function {
	doc := fn.StateDocs("user")
	return []*state.Function{
		state.Declare("present", m.planUser, doc("Create or update a local user.", "shop", "present", "groups: [Users]")),
		state.Declare("absent", m.planNoUser, doc("Delete a local user.", "shop", "absent")),
	}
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
	Home            string   `arg:"home,keyword" doc:"The home directory."`
	CreateHome      bool     `arg:"createhome,keyword" default:"true" doc:"Makes no difference: Windows makes the profile at the first logon."`
	HomeDrive       string   `arg:"win_homedrive,keyword" doc:"Its drive, such as H:."`
	Folder          string   `arg:"win_profile,keyword" doc:"The profile's directory."`
	LogonScript     string   `arg:"win_logonscript,keyword" doc:"A script for each logon."`
}

func (a userArgs) profile() sam.Profile {
	return sam.Profile{FullName: a.FullName, Description: a.Description, Home: a.Home, HomeDrive: a.HomeDrive, Folder: a.Folder, LogonScript: a.LogonScript}
}

func (m module) planUser(_ context.Context, _ *state.Run, a userArgs) (state.Plan, error) {
	plan := state.Settled("User %s is present and up to date", a.Name)
	current, err := m.Accounts.User(a.Name)
	if err != nil {
		return plan, err
	}
	memberships, groups, err := m.memberships(a, cmp.Or(current, &sam.User{}))
	if err != nil {
		return plan, err
	}
	if current == nil {
		return state.Steps(m.creation(a, memberships)), nil
	}
	if plan.Steps, err = m.profileSteps(a, current); memberships != nil {
		plan.Steps = append(plan.Steps, step("update", "Updated", "the groups of "+a.Name, memberships, value.DictOf("groups", value.Strings(groups))))
	}
	return plan, err
}

func (m module) creation(a userArgs, memberships machine.Effects) state.Step {
	add := sam.AddUser{DB: m.Accounts, Name: a.Name, Password: sam.NewPassword(a.Password), Profile: a.profile()}
	s := step("create", "Created", "the user "+a.Name, append(machine.Effects{add}, memberships...), nil)
	s.Preview = value.DictOf("name", a.Name)
	s.Report = func(context.Context) (state.Outcome, error) {
		made, err := m.UserInfo(a.Name)
		if made.Len() > 0 && a.Password != "" {
			made.Set("passwd", redacted)
		}
		return state.Outcome{Changes: made}, err
	}
	return s
}

func (m module) profileSteps(a userArgs, current *sam.User) ([]state.Step, error) {
	folder, err := m.ProfileFolder(current)
	if err != nil {
		return nil, err
	}
	change, changes := sam.ChangeUser{DB: m.Accounts, Name: a.Name}, &value.Dict{}
	for _, part := range []struct {
		key, want, have string
		set             *string
	}{
		{"fullname", a.FullName, current.FullName, &change.FullName}, {"description", a.Description, current.Description, &change.Description},
		{"home", a.Home, cmp.Or(current.Home, folder), &change.Home}, {"homedrive", a.HomeDrive, current.HomeDrive, &change.HomeDrive},
		{"profile", a.Folder, folder, &change.Folder}, {"logonscript", a.LogonScript, current.LogonScript, &change.LogonScript},
	} {
		if part.want != "" && part.want != part.have {
			*part.set = part.want
			changes.Set(part.key, part.want)
		}
	}
	if password := sam.NewPassword(a.Password); a.Password != "" && a.EnforcePassword {
		if same, err := m.Accounts.HasPassword(current, password); err != nil {
			return nil, err
		} else if !same {
			change.Password = password
			changes.Set("passwd", redacted)
		}
	}
	if changes.Len() == 0 {
		return nil, nil
	}
	return []state.Step{step("update", "Updated", "the user "+a.Name, change, changes)}, nil
}

// memberships returns what it takes to give a user the groups, and those that the user then has.
func (m module) memberships(a userArgs, current *sam.User) (effects machine.Effects, after []string, _ error) {
	wanted, after := slices.Concat(a.Groups, a.OptionalGroups), slices.Clone(current.Groups)
	for _, name := range without(wanted, current.Groups) {
		switch group, err := m.Accounts.Group(name); {
		case err != nil:
			return nil, nil, err
		case group == nil && slices.Contains(a.Groups, name):
			return nil, nil, state.Missing("the group %s does not exist; create it with group.present, or list it under optional_groups", name)
		case group != nil && !win.ContainsFold(after, name):
			effects, after = append(effects, sam.ChangeMembers{DB: m.Accounts, Name: name, Join: []string{win.Local(a.Name)}}), append(after, name)
		}
	}
	anyOptional := slices.ContainsFunc(a.OptionalGroups, func(name string) bool { return win.ContainsFold(after, name) })
	if !a.RemoveGroups || a.Groups == nil && !anyOptional {
		return effects, after, nil
	}
	leaving := without(current.Groups, wanted)
	for _, name := range leaving {
		effects = append(effects, sam.ChangeMembers{DB: m.Accounts, Name: name, Leave: []string{current.SID}})
	}
	return effects, without(after, leaving), nil
}

func (m module) planNoUser(_ context.Context, _ *state.Run, a win.UserRemoval) (state.Plan, error) {
	if user, err := m.Accounts.User(a.Name); user == nil {
		return state.Settled("User %s is not present", a.Name), err
	}
	return state.Steps(step("remove", "Removed", "the user "+a.Name, m.RemoveUser(a), value.DictOf(a.Name, "removed"))), nil
}
