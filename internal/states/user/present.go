package user

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/modules/user"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type presentArgs struct {
	Name           string   `arg:"name,required" doc:"The user."`
	UID            *int     `arg:"uid" doc:"User id; by default the next free one."`
	GID            string   `arg:"gid" doc:"Primary group, by name or number."`
	UserGroup      *bool    `arg:"usergroup" doc:"Whether the primary group is one of the user's own name, made if need be."`
	Groups         []string `arg:"groups" doc:"Other groups, which must exist."`
	OptionalGroups []string `arg:"optional_groups" doc:"Other groups, where they exist."`
	RemoveGroups   bool     `arg:"remove_groups" default:"true" doc:"When groups are given, leave all others."`
	Home           string   `arg:"home" doc:"Home directory."`
	CreateHome     bool     `arg:"createhome" default:"true" doc:"Create the home directory if it is missing."`
	Shell          string   `arg:"shell" doc:"Login shell."`
	Unique         bool     `arg:"unique" default:"true" doc:"Refuse a uid that another user has."`
	System         bool     `arg:"system" doc:"Take a new uid from the system's range."`
	user.GecosArgs
	passwordArgs
	NoLogInit      bool   `arg:"nologinit" doc:"Leave a new user out of lastlog and faillog."`
	AllowUIDChange bool   `arg:"allow_uid_change" doc:"Let uid renumber an existing user, whose files outside the home keep the old number."`
	AllowGIDChange bool   `arg:"allow_gid_change" doc:"Let gid change an existing user's primary group."`
	WinHomeDrive   string `arg:"win_homedrive" doc:"Applies to Windows alone."`
	WinProfile     string `arg:"win_profile" doc:"Applies to Windows alone."`
	WinLogonScript string `arg:"win_logonscript" doc:"Applies to Windows alone."`
	WinDescription string `arg:"win_description" doc:"Applies to Windows alone."`
}

func (m module) planPresent(ctx context.Context, _ *state.Run, a presentArgs) (state.Plan, error) {
	current, err := user.Named(ctx, m.db, a.Name)
	if err != nil {
		return state.Plan{}, err
	}
	primary, err := m.primaryGroup(ctx, a, current == nil)
	if err != nil {
		return state.Plan{}, err
	}
	groups, err := m.otherGroups(ctx, a)
	if err != nil {
		return state.Plan{}, err
	}
	plan := state.Settled("User %s is present and up to date", a.Name)
	if current == nil {
		plan.Steps, err = m.createSteps(a, primary, groups)
		if a.System && a.UID == nil && !m.db.SystemIDs {
			plan.Warnings = []string{"This system sets no ids aside for new system accounts, so the user has an ordinary one; give a uid to choose"}
		}
	} else {
		plan.Steps, err = m.updateSteps(ctx, a, current, primary, groups)
	}
	if err != nil {
		return state.Plan{}, err
	}
	password, err := m.passwordSteps(ctx, a.Name, a.passwordArgs, current == nil)
	plan.Steps = append(plan.Steps, password...)
	return plan, err
}

// primaryGroup returns the group that the state asks for, or nil if that is left to the system.
func (m module) primaryGroup(ctx context.Context, a presentArgs, creating bool) (*accounts.Group, error) {
	if a.GID != "" {
		group, err := m.db.Group(ctx, a.GID)
		if group == nil {
			return nil, cmp.Or[error](err, state.Missing("the primary group '%s' does not exist", a.GID))
		}
		return group, nil
	}
	// useradd refuses to make a user's own group when it is there already.
	if a.UserGroup != nil && *a.UserGroup || a.UserGroup == nil && creating {
		return m.db.Group(ctx, a.Name)
	}
	return nil, nil
}

// otherGroups returns the groups that the user is to be a member of.
func (m module) otherGroups(ctx context.Context, a presentArgs) ([]accounts.Group, error) {
	var groups []accounts.Group
	var missing []string
	for i, name := range slices.Concat(a.Groups, a.OptionalGroups) {
		switch group, err := m.db.Group(ctx, name); {
		case err != nil:
			return nil, err
		case group != nil:
			groups = append(groups, *group)
		case i < len(a.Groups):
			missing = append(missing, name)
		}
	}
	if missing != nil {
		return nil, state.Missing("these groups do not exist: %s; create them with group.present, or list them under optional_groups", strings.Join(missing, ", "))
	}
	return groups, nil
}

func (m module) createSteps(a presentArgs, primary *accounts.Group, groups []accounts.Group) ([]state.Step, error) {
	gecos, err := a.Over(accounts.Gecos{})
	profile := accounts.Profile{UID: a.UID, Groups: new(accounts.Names(groups)), Gecos: &gecos, Home: a.Home, Shell: a.Shell, NonUnique: !a.Unique}
	if primary != nil {
		profile.Group = primary.Name
	}
	return []state.Step{{
		Would: "Would create the user " + a.Name, Did: "Created the user " + a.Name, Preview: value.DictOf("name", a.Name),
		Effect: accounts.AddUser{DB: m.db, FS: m.fs, Name: a.Name, Profile: profile, OwnGroup: a.UserGroup, CreateHome: a.CreateHome, System: a.System, NoLogInit: a.NoLogInit},
		Report: func(ctx context.Context) (state.Outcome, error) {
			made, err := m.describe(ctx, a.Name)
			if made != nil && !a.CreateHome {
				made.Set("home", "")
			}
			return state.Outcome{Changes: made}, err
		},
	}}, err
}

func (m module) describe(ctx context.Context, name string) (*value.Dict, error) {
	found, err := m.db.User(ctx, name)
	if found == nil {
		return nil, err
	}
	return user.Describe(ctx, m.db, found)
}

func (m module) updateSteps(ctx context.Context, a presentArgs, current *accounts.User, primary *accounts.Group, groups []accounts.Group) ([]state.Step, error) {
	profile, preview, err := drift(a, current, primary)
	if err != nil {
		return nil, err
	}
	if a.Groups != nil || len(groups) > 0 {
		have, err := m.db.GroupsOf(ctx, current)
		if err != nil {
			return nil, err
		}
		if membershipDiffers(a, current, primary, have, groups) {
			profile.Groups = new(accounts.Names(groups))
			preview.Set("groups", value.Strings(*profile.Groups))
		}
	}
	var steps []state.Step
	if !profile.Empty() {
		before, err := user.Describe(ctx, m.db, current)
		if err != nil {
			return nil, err
		}
		steps = append(steps, state.Step{
			Would: "Would update the user " + a.Name, Did: "Updated the user " + a.Name, Preview: preview,
			Effect: accounts.ChangeUser{DB: m.db, Name: a.Name, Profile: profile, KeepGroups: !a.RemoveGroups},
			Report: func(ctx context.Context) (state.Outcome, error) {
				after, err := m.describe(ctx, a.Name)
				return state.Outcome{Changes: differences(before, after)}, err
			},
		})
	}
	home, err := m.homeSteps(a, current, primary)
	return append(steps, home...), err
}

// drift returns what must be set, apart from groups.
func drift(a presentArgs, current *accounts.User, primary *accounts.Group) (profile accounts.Profile, preview *value.Dict, err error) {
	preview = value.NewDict(0)
	if a.UID != nil && *a.UID != current.UID {
		if !a.AllowUIDChange {
			return profile, nil, fmt.Errorf("%s has the uid %d, not %d; set allow_uid_change to True to renumber it, and mend its files' owner yourself", a.Name, current.UID, *a.UID)
		}
		profile.UID, profile.NonUnique = a.UID, !a.Unique
		preview.Set("uid", *a.UID)
	}
	if primary != nil && primary.GID != current.GID {
		if !a.AllowGIDChange {
			return profile, nil, fmt.Errorf("%s has the gid %d, not %d; set allow_gid_change to True to change it, and mend its files' group yourself", a.Name, current.GID, primary.GID)
		}
		profile.Group = primary.Name
		preview.Set("gid", primary.GID)
	}
	if a.Home != "" && a.Home != current.Home {
		profile.Home = a.Home
		preview.Set("home", a.Home)
	}
	if a.Shell != "" && a.Shell != current.Shell {
		profile.Shell = a.Shell
		preview.Set("shell", a.Shell)
	}
	gecos, err := a.Over(current.Gecos)
	for i, key := range []string{"fullname", "roomnumber", "workphone", "homephone", "other"} {
		if gecos[i] != current.Gecos[i] {
			profile.Gecos = &gecos
			preview.Set(key, gecos[i])
		}
	}
	return profile, preview, err
}

// membershipDiffers compares by gid, and does not count the primary group. Nor is a group to be
// left that has the user's own name, or that does not list the user, as macOS's "everyone" does not.
func membershipDiffers(a presentArgs, current *accounts.User, primary *accounts.Group, have, want []accounts.Group) bool {
	gid := current.GID
	if primary != nil {
		gid = primary.GID
	}
	lacks := func(list []accounts.Group, group accounts.Group) bool {
		return group.GID != gid && !slices.ContainsFunc(list, func(g accounts.Group) bool { return g.GID == group.GID })
	}
	joins := slices.ContainsFunc(want, func(g accounts.Group) bool { return lacks(have, g) || g.GID == current.GID && g.GID != gid })
	leaves := slices.ContainsFunc(have, func(g accounts.Group) bool {
		return lacks(want, g) && g.GID != current.GID && g.Name != a.Name && slices.Contains(g.Members, current.Name)
	})
	return joins || leaves && a.RemoveGroups
}

func differences(before, after *value.Dict) *value.Dict {
	changes := value.NewDict(0)
	for key, now := range after.All() {
		if was, _ := before.Lookup(key); !value.Equal(was, now) {
			changes.Set(key, now)
		}
	}
	return changes
}

// homeSteps makes an existing user's missing home.
func (m module) homeSteps(a presentArgs, current *accounts.User, primary *accounts.Group) ([]state.Step, error) {
	home := cmp.Or(a.Home, current.Home)
	if !a.CreateHome || !strings.HasPrefix(home, "/") {
		return nil, nil
	}
	if info, err := m.fs.Lstat(home); err != nil || info.Exists() {
		return nil, err
	}
	attrs := files.Attrs{UID: cmp.Or(a.UID, &current.UID), GID: &current.GID, Mode: new(files.Mode(0o755))}
	if primary != nil {
		attrs.GID = &primary.GID
	}
	return []state.Step{
		{Effect: files.MakeDir{FS: m.fs, Path: filepath.Dir(filepath.Clean(home))}},
		{
			Would: "Would create " + home, Did: "Created " + home, Changes: value.DictOf("home", home),
			Effect: files.MakeDir{FS: m.fs, Path: home, Attrs: attrs},
		},
	}, nil
}
