package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/postgres"
	"github.com/brine-project/brine/internal/state"
)

// Privileges returns the states of postgres_privileges.
func Privileges(host *machine.View) []*state.Function {
	const arguments = ":\n    - object_name: orders\n    - object_type: table\n    - privileges: [SELECT]"
	return []*state.Function{
		declare(host, "present", server.planGrant, "Have a role hold privileges.", "app:\n  postgres_privileges.present"+arguments),
		declare(host, "absent", server.planRevoke, "Have a role hold none of some privileges.", "app:\n  postgres_privileges.absent"+arguments),
	}
}

type privilegeArgs struct {
	nameArgs
	postgres.Privileges
}

func (s server) grantTitle(a privilegeArgs) string {
	return fmt.Sprintf("Grant of %s to %s in %s", strings.TrimSpace(strings.Join(a.Names, ", ")+" on "+a.Type+" "+a.Object), a.Name, s.Database+"."+a.Schema)
}

type grantArgs struct {
	privilegeArgs
	Passable bool `arg:"grant_option" doc:"The role may pass them on."`
}

func (s server) planGrant(ctx context.Context, a grantArgs) (state.Plan, error) {
	statement, err := a.Grant(a.Name, a.Passable)
	if err != nil {
		return state.Plan{}, err
	}
	return s.thing(s.grantTitle(a.privilegeArgs), func() (bool, error) {
		all, _, err := a.Held(ctx, s.Client, a.Name, a.Passable)
		return all, err
	}).Present(s.change(a.Name, "Present", statement), nil)
}

func (s server) planRevoke(ctx context.Context, a privilegeArgs) (state.Plan, error) {
	statement, err := a.Revoke(a.Name)
	if err != nil {
		return state.Plan{}, err
	}
	return s.thing(s.grantTitle(a), func() (bool, error) {
		_, some, err := a.Held(ctx, s.Client, a.Name, false)
		return some, err
	}).Absent(s.change(a.Name, "Absent", statement))
}
