package postgres

import (
	"cmp"
	"context"
	"slices"

	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/postgres"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/states/served"
	"github.com/brine-project/brine/internal/value"
)

// User returns the states of postgres_user.
func User(host *machine.View) []*state.Function {
	return []*state.Function{
		declare(host, "present", server.planUser, "Have a role that may log in.", "app:\n  postgres_user.present:\n    - password: secret"),
		declare(host, "absent", server.planNoRole, "Have no such role.", "app:\n  postgres_user.absent"),
	}
}

// Group returns the states of postgres_group.
func Group(host *machine.View) []*state.Function {
	return []*state.Function{
		declare(host, "present", server.planGroup, "Have a role for others to be members of.", "readers:\n  postgres_group.present"),
		declare(host, "absent", server.planNoRole, "Have no such role.", "readers:\n  postgres_group.absent"),
	}
}

type roleArgs struct {
	nameArgs
	postgres.Role
	Password        *string `arg:"password" doc:"Its password, plain or hashed."`
	DefaultPassword *string `arg:"default_password" doc:"A password that is set only when the role is created."`
	Refresh         bool    `arg:"refresh_password" doc:"Set the password every time, without reading the stored one."`
}

func (s server) planUser(ctx context.Context, a roleArgs) (state.Plan, error) {
	return s.planRole(ctx, a, false)
}

func (s server) planGroup(ctx context.Context, a roleArgs) (state.Plan, error) {
	return s.planRole(ctx, a, true)
}

func (s server) planRole(ctx context.Context, a roleArgs, group bool) (state.Plan, error) {
	role := postgres.RoleChange{Role: a.Role, Name: a.Name, Password: cmp.Or(a.Password, a.DefaultPassword), Group: group}
	save := func(ctx context.Context) error { return s.SaveRole(ctx, role) }
	thing := s.thing("Role "+a.Name, func() (bool, error) {
		roles, err := s.Roles(ctx, a.Password != nil && !a.Refresh)
		role.Current = roles.Dict(a.Name)
		return role.Current != nil, err
	})
	return thing.Present(served.Change{Do: save, Changes: value.DictOf(a.Name, "Present")}, func() (served.Change, error) {
		updates, err := s.roleUpdates(ctx, a, role.Current)
		if updates.Len() == 0 {
			return served.Change{}, err
		}
		if !updates.Has("password") {
			role.Password = nil
		}
		return served.Change{Do: save, Changes: value.DictOf(a.Name, updates), Shown: true}, err
	})
}

func (s server) roleUpdates(ctx context.Context, a roleArgs, current *value.Dict) (*value.Dict, error) {
	updates := value.NewDict(0)
	for _, flag := range a.Flags() {
		if flag.Wanted != nil && current.Get(flag.Column) != *flag.Wanted {
			updates.Set(flag.Argument, *flag.Wanted)
		}
	}
	if a.Password != nil && (a.Refresh || !a.HasPassword(a.Name, *a.Password, current.Text("password"))) {
		updates.Set("password", true)
	}
	if a.ValidUntil != "" {
		rows, err := s.Query(ctx, "SELECT "+postgres.Text(a.ValidUntil)+"::timestamptz::timestamp(0) AS expiry")
		if len(rows) == 0 {
			return nil, err
		}
		if !value.Equal(postgres.Moment(rows[0].Text("expiry")), current.Get("expiry time")) {
			updates.Set("valid_until", a.ValidUntil)
		}
	}
	joined := func(group string) bool { return value.Contains(value.Listed(current.Get("groups")), group) }
	if missing := slices.DeleteFunc(a.GroupNames(), joined); len(missing) > 0 {
		updates.Set("groups", value.Strings(missing))
	}
	return updates, nil
}

func (s server) planNoRole(ctx context.Context, a nameArgs) (state.Plan, error) {
	thing, _ := s.listed(ctx, "Role "+a.Name, postgres.RoleNames, a.Name)
	return thing.Absent(s.change(a.Name, "Absent", "DROP ROLE "+postgres.Name(a.Name)))
}
