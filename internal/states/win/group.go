package win

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/accounts/sam"
	"github.com/brine-project/brine/internal/modules/win"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

func (m module) groupStates() []*state.Function {
	doc := fn.StateDocs("group")
	return []*state.Function{
		state.Declare("present", m.planGroup, doc("Create a local group, and manage its members.", "Shop", "present", "addusers: [shop]")),
		state.Declare("absent", m.planNoGroup, doc("Delete a local group.", "Shop", "absent")),
	}
}

type groupArgs struct {
	win.Named
	AddUsers []string `arg:"addusers,keyword" doc:"Accounts that must be members, each by any of its names or its SID."`
	DelUsers []string `arg:"delusers,keyword" doc:"Accounts that must not be."`
	Members  []string `arg:"members,keyword" doc:"The exact members, instead of addusers and delusers."`
}

func (m module) planGroup(_ context.Context, _ *state.Run, a groupArgs) (state.Plan, error) {
	plan := state.Settled("Group %s is present and up to date", a.Name)
	if a.Members != nil && len(a.AddUsers)+len(a.DelUsers) > 0 {
		return plan, errors.New("give either members, or addusers and delusers")
	}
	current, err := m.Accounts.Group(a.Name)
	if err != nil {
		return plan, err
	}
	if plan.Steps, err = m.memberSteps(a, cmp.Or(current, &sam.Group{})); current != nil || err != nil {
		return plan, err
	}
	plan.Steps = slices.Insert(plan.Steps, 0, step("create", "Created", "the group "+a.Name, sam.AddGroup{DB: m.Accounts, Name: a.Name}, nil))
	plan.Steps[0].Preview = value.DictOf("name", a.Name)
	for i := range plan.Steps {
		plan.Steps[i].Report = func(context.Context) (state.Outcome, error) {
			made, err := m.Accounts.Group(a.Name)
			if made == nil {
				return state.Outcome{}, err
			}
			return state.Outcome{Changes: win.DescribeGroup(made)}, nil
		}
	}
	return plan, nil
}

// memberSteps compares accounts by their SIDs, as each has several names.
func (m module) memberSteps(a groupArgs, have *sam.Group) ([]state.Step, error) {
	wanted, missing, err := m.gather(slices.Concat(a.Members, a.AddUsers))
	unwanted, _, unwantedErr := m.gather(a.DelUsers)
	if err := cmp.Or(err, unwantedErr); err != nil {
		return nil, err
	} else if missing != nil {
		return nil, state.Missing("the account '%s' was not found; one of a domain is written DOMAIN\\name", missing[0])
	}
	change, after := sam.ChangeMembers{DB: m.Accounts, Name: a.Name}, value.NewList()
	for _, member := range have.Members {
		if unwanted.Has(member.SID) || a.Members != nil && !wanted.Has(member.SID) {
			change.Leave = append(change.Leave, member.SID)
		} else {
			after.Append(member.Name)
		}
	}
	for _, member := range wanted.Members {
		if unwanted.Has(member.SID) {
			return nil, fmt.Errorf("%s is in both addusers and delusers", member.Name)
		} else if !have.Has(member.SID) {
			change.Join = append(change.Join, member.Name)
			after.Append(member.Name)
		}
	}
	if len(change.Join)+len(change.Leave) == 0 {
		return nil, nil
	}
	s := step("update", "Updated", "the members of "+a.Name, change, value.DictOf("Final", "All changes applied successfully"))
	s.Preview = value.DictOf("members", after)
	return []state.Step{s}, nil
}

// gather finds accounts, each once.
func (m module) gather(names []string) (found *sam.Group, missing []string, _ error) {
	found = &sam.Group{}
	for _, name := range names {
		switch member, err := m.Accounts.Find(name); {
		case err != nil:
			return nil, nil, err
		case member == nil:
			missing = append(missing, name)
		case !found.Has(member.SID):
			found.Members = append(found.Members, *member)
		}
	}
	return found, missing, nil
}

func (m module) planNoGroup(_ context.Context, _ *state.Run, a win.Named) (state.Plan, error) {
	if group, err := m.Accounts.Group(a.Name); group == nil {
		return state.Settled("Group %s is not present", a.Name), err
	}
	return state.Steps(step("remove", "Removed", "the group "+a.Name, sam.RemoveGroup{DB: m.Accounts, Name: a.Name}, value.DictOf(a.Name, ""))), nil
}
