// Package group holds the states that manage groups of users.
package group

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/modules/group"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ db *accounts.DB }

// New returns the module's states.
func New(db *accounts.DB) []*state.Function {
	m := module{db}
	return []*state.Function{
		state.Declare("present", m.planPresent, fn.Doc{Summary: "Create a group, and set its id and members.", Example: "deployers:\n  group.present:\n    - gid: 4100\n    - addusers: [deploy]"}),
		state.Declare("absent", m.planAbsent, fn.Doc{Summary: "Delete a group.", Example: "deployers:\n  group.absent"}),
	}
}

type presentArgs struct {
	Name      string   `arg:"name,required" doc:"The group."`
	GID       string   `arg:"gid" doc:"Group id; by default the next free one."`
	System    bool     `arg:"system" doc:"Take a new gid from the system's range."`
	AddUsers  []string `arg:"addusers" doc:"Users who must be members."`
	DelUsers  []string `arg:"delusers" doc:"Users who must not be."`
	Members   []string `arg:"members" doc:"The exact members, instead of addusers and delusers."`
	NonUnique bool     `arg:"non_unique" doc:"Allow a gid that another group has."`
}

func (a presentArgs) validate() (gid *int, err error) {
	if a.Members != nil && (a.AddUsers != nil || a.DelUsers != nil) {
		return nil, errors.New("give either members, or addusers and delusers")
	}
	if i := slices.IndexFunc(a.AddUsers, func(name string) bool { return slices.Contains(a.DelUsers, name) }); i >= 0 {
		return nil, fmt.Errorf("%s is in both addusers and delusers", a.AddUsers[i])
	}
	if a.GID == "" {
		return nil, nil
	}
	n, err := strconv.Atoi(a.GID)
	if err != nil {
		return nil, fmt.Errorf("the gid must be a number, not '%s'", a.GID)
	}
	return &n, nil
}

func (m module) planPresent(ctx context.Context, _ *state.Run, a presentArgs) (state.Plan, error) {
	gid, err := a.validate()
	if err != nil {
		return state.Plan{}, err
	}
	current, err := m.db.Group(ctx, a.Name)
	if err != nil {
		return state.Plan{}, err
	}
	if current == nil {
		return m.planNew(ctx, a, gid)
	}
	plan := state.Settled("Group %s is present and up to date", a.Name)
	done := value.DictOf("Final", "All changes applied successfully")
	if gid != nil && *gid != current.GID {
		plan.Steps = append(plan.Steps, state.Step{
			Would: "Would change the gid to " + a.GID, Did: "Changed the gid to " + a.GID, Changes: done, Preview: value.DictOf("gid", *gid),
			Effect: accounts.SetGID{DB: m.db, Name: a.Name, GID: *gid, NonUnique: a.NonUnique},
		})
	}
	plan.Steps = append(plan.Steps, m.memberSteps(a, current.Members, done)...)
	return plan, nil
}

func (m module) planNew(ctx context.Context, a presentArgs, gid *int) (state.Plan, error) {
	if gid != nil && !a.NonUnique {
		holder, err := m.db.Group(ctx, a.GID)
		if err != nil {
			return state.Plan{}, err
		}
		if holder != nil {
			return state.Plan{}, fmt.Errorf("the gid %d belongs to the group %s; choose another, or set non_unique to True", *gid, holder.Name)
		}
	}
	steps := append([]state.Step{{
		Would: "Would create the group " + a.Name, Did: "Created the group " + a.Name, Preview: value.DictOf("name", a.Name),
		Effect: accounts.AddGroup{DB: m.db, Name: a.Name, GID: gid, System: a.System, NonUnique: a.NonUnique},
	}}, m.memberSteps(a, nil, nil)...)
	for i := range steps {
		steps[i].Report = func(ctx context.Context) (state.Outcome, error) {
			made, err := m.db.Group(ctx, a.Name)
			return state.Outcome{Changes: group.Describe(made)}, err
		}
	}
	plan := state.Steps(steps...)
	if a.System && gid == nil && !m.db.SystemIDs {
		plan.Warnings = []string{"This system sets no ids aside for new system accounts, so the group has an ordinary one; give a gid to choose"}
	}
	return plan, nil
}

func (m module) memberSteps(a presentArgs, have []string, changes *value.Dict) []state.Step {
	want := group.Edited(have, a.AddUsers, a.DelUsers)
	if a.Members != nil {
		want = group.Edited(nil, a.Members, nil)
	}
	if joining, leaving := group.Edited(want, nil, have), group.Edited(have, nil, want); len(joining)+len(leaving) == 0 {
		return nil
	}
	list := "[" + strings.Join(want, ", ") + "]"
	return []state.Step{{
		Would: "Would set the members to " + list, Did: "Set the members to " + list, Changes: changes, Preview: value.DictOf("members", value.Strings(want)),
		Effect: accounts.SetMembers{DB: m.db, Name: a.Name, Members: want},
	}}
}

type absentArgs struct {
	Name string `arg:"name,required" doc:"The group."`
}

func (m module) planAbsent(ctx context.Context, _ *state.Run, a absentArgs) (state.Plan, error) {
	if current, err := m.db.Group(ctx, a.Name); err != nil {
		return state.Plan{}, err
	} else if current == nil {
		return state.Settled("Group %s is not present", a.Name), nil
	}
	return state.Steps(state.Step{
		Would: "Would delete the group " + a.Name, Did: "Deleted the group " + a.Name,
		Effect: accounts.RemoveGroup{DB: m.db, Name: a.Name}, Changes: value.DictOf(a.Name, ""),
	}), nil
}
