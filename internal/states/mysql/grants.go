package mysql

import (
	"context"
	"fmt"

	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/mysql"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/states/served"
	"github.com/brine-project/brine/internal/value"
)

// Grants returns the states of mysql_grants.
func Grants(host *machine.View) []*state.Function {
	const arguments = ":\n    - grant: select, insert\n    - database: shop.*\n    - user: app"
	return []*state.Function{
		declare(host, "present", server.planGrant, "Have an account hold privileges.", "app-shop:\n  mysql_grants.present"+arguments),
		declare(host, "absent", server.planRevoke, "Have an account hold none of some privileges.", "app-shop:\n  mysql_grants.absent"+arguments),
	}
}

type grantArgs struct {
	Name string `arg:"name,required" doc:"A label."`
	mysql.Granting
	mysql.Login
}

func (a grantArgs) title() string {
	return fmt.Sprintf("Grant of %s on %s to %s@%s", a.Grant, a.Database, a.User, a.Host)
}

type newGrantArgs struct {
	grantArgs
	RevokeFirst bool `arg:"revoke_first" doc:"Before granting, take away what the account holds on the same target."`
	mysql.Requiring
}

func (s server) planGrant(ctx context.Context, a newGrantArgs) (state.Plan, error) {
	wanted, err := a.Parse()
	if err != nil {
		return state.Plan{}, err
	}
	statements, err := a.Require(a.Account())
	if err != nil {
		return state.Plan{}, err
	}
	give := func(ctx context.Context) error { return s.Exec(ctx, append(statements, wanted.Give(a.Account()))...) }
	return s.thing(a.title(), func() (bool, error) {
		held, err := s.Held(ctx, a.Account(), wanted.On)
		if a.RevokeFirst {
			statements = append(statements, held.Take(a.Account())...)
		}
		return held.Covers(wanted), err
	}).Present(served.Change{Do: give, Changes: value.DictOf(a.Name, "Present")}, nil)
}

func (s server) planRevoke(ctx context.Context, a grantArgs) (state.Plan, error) {
	unwanted, err := a.Parse()
	if err != nil {
		return state.Plan{}, err
	}
	take := func(ctx context.Context) error { return s.Exec(ctx, unwanted.Take(a.Account())...) }
	return s.thing(a.title(), func() (bool, error) {
		held, err := s.Held(ctx, a.Account(), unwanted.On)
		unwanted = unwanted.Within(held)
		return len(unwanted.Take(a.Account())) > 0, err
	}).Absent(served.Change{Do: take, Changes: value.DictOf(a.Name, "Absent")})
}
