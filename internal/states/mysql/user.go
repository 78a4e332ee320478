package mysql

import (
	"cmp"
	"context"

	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/mysql"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/states/served"
	"github.com/brine-project/brine/internal/value"
)

// User returns the states of mysql_user.
func User(host *machine.View) []*state.Function {
	return []*state.Function{
		declare(host, "present", server.planUser, "Have an account.", "app:\n  mysql_user.present:\n    - password: secret"),
		declare(host, "absent", server.planNoUser, "Have no such account.", "app:\n  mysql_user.absent"),
	}
}

type accountArgs struct {
	Name string `arg:"name,required" doc:"The user."`
	Host string `arg:"host" default:"localhost" doc:"Where the user connects from."`
	mysql.Login
}

func (a accountArgs) account() mysql.Account { return mysql.Account{User: a.Name, Host: a.Host} }

func (a accountArgs) title() string { return "User " + a.Name + "@" + a.Host }

type userArgs struct {
	accountArgs
	mysql.Credentials
}

func (s server) planUser(ctx context.Context, a userArgs) (state.Plan, error) {
	if err := a.Check(); err != nil {
		return state.Plan{}, err
	}
	save := func(verb, outcome string) served.Change {
		return served.Change{Changes: value.DictOf(a.Name, outcome), Do: func(ctx context.Context) error {
			return s.SaveAccount(ctx, verb, a.account(), a.Credentials)
		}}
	}
	return s.thing(a.title(), func() (bool, error) {
		exists, err := s.HasAccount(ctx, a.account())
		if mysql.Denied(err) && a.Password != "" && a.Name == cmp.Or(s.As, "root") { // an earlier run changed the password that it connects with
			s.Pass = a.Password
			return s.HasAccount(ctx, a.account())
		}
		return exists, err
	}).Present(save("CREATE", "Present"), func() (served.Change, error) {
		if accepted, err := s.Accepts(ctx, a.account(), a.Credentials); accepted || err != nil {
			return served.Change{}, err
		}
		return save("ALTER", "Updated"), nil
	})
}

func (s server) planNoUser(ctx context.Context, a accountArgs) (state.Plan, error) {
	thing := s.thing(a.title(), func() (bool, error) { return s.HasAccount(ctx, a.account()) })
	return thing.Absent(s.change(a.Name, "Absent", "DROP USER "+a.account().SQL()))
}
