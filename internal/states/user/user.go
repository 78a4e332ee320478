// Package user holds the states that manage user accounts.
package user

import (
	"context"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/modules/user"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type module struct {
	db *accounts.DB
	fs *files.FS
}

// New returns the module's states.
func New(db *accounts.DB, view *files.FS) []*state.Function {
	m := module{db, view}
	return []*state.Function{
		state.Declare("present", m.planPresent, fn.Doc{
			Summary: "Create a user, and keep its groups, home, shell and password as given.",
			Example: "deploy:\n  user.present:\n    - shell: /bin/bash\n    - groups: [adm]",
		}),
		state.Declare("absent", m.planAbsent, fn.Doc{Summary: "Delete a user.", Example: "deploy:\n  user.absent:\n    - purge: true"}),
	}
}

type absentArgs struct {
	Name  string `arg:"name,required" doc:"The user."`
	Purge bool   `arg:"purge" doc:"Delete the home directory too."`
	Force bool   `arg:"force" doc:"Even if the user is logged in."`
}

func (m module) planAbsent(ctx context.Context, _ *state.Run, a absentArgs) (state.Plan, error) {
	current, err := user.Named(ctx, m.db, a.Name)
	if err != nil {
		return state.Plan{}, err
	}
	if current == nil {
		return state.Settled("User %s is not present", a.Name), nil
	}
	groups, err := m.db.GroupsOf(ctx, current)
	return state.Steps(state.Step{
		Would: "Would delete the user " + a.Name, Did: "Deleted the user " + a.Name, Preview: value.DictOf(a.Name, "removed"),
		Effect: accounts.RemoveUser{DB: m.db, FS: m.fs, Name: a.Name, Purge: a.Purge, Force: a.Force},
		Report: func(ctx context.Context) (state.Outcome, error) {
			changes := value.NewDict(2)
			for _, group := range groups {
				if left, err := m.db.Group(ctx, group.Name); left == nil && err == nil {
					changes.Set(group.Name+" group", "removed")
				}
			}
			left, err := m.db.User(ctx, a.Name)
			if left == nil && err == nil {
				changes.Set(a.Name, "removed")
			}
			return state.Outcome{Changes: changes}, err
		},
	}), err
}
