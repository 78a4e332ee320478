package mysql

import (
	"context"
	"fmt"
	"slices"
	"strings"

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
	Name     string `arg:"name,required" doc:"A label."`
	Grant    string `arg:"grant,required" doc:"Privileges, with commas between."`
	Database string `arg:"database,required" doc:"What they are on, such as shop.* or shop.orders."`
	User     string `arg:"user,required" doc:"The user."`
	Host     string `arg:"host" default:"localhost" doc:"Where the user connects from."`
	Passable bool   `arg:"grant_option" doc:"Include the right to pass them on."`
	Escape   bool   `arg:"escape" default:"true" doc:"Take an underscore in the database's name for itself, not for a wildcard."`
	mysql.Login
}

func (a grantArgs) account() mysql.Account { return mysql.Account{User: a.User, Host: a.Host} }

func (a grantArgs) title() string {
	return fmt.Sprintf("Grant of %s on %s to %s@%s", a.Grant, a.Database, a.User, a.Host)
}

type newGrantArgs struct {
	grantArgs
	RevokeFirst bool        `arg:"revoke_first" doc:"Before granting, take away what the account holds on the same target."`
	TLS         value.Value `arg:"ssl_option" doc:"What to require of connections when granting: a list of SSL, X509, CIPHER, ISSUER or SUBJECT, each with its value."`
}

// require returns the statement, if any, that puts ssl_option into effect.
func (a newGrantArgs) require() ([]string, error) {
	if !value.Truthy(a.TLS) {
		return nil, nil
	}
	var terms []string
	for _, option := range value.Listed(a.TLS) {
		entry, _ := value.Sole(option)
		switch key := strings.ToUpper(value.Str(entry.Key)); {
		case !slices.Contains([]string{"SSL", "X509", "CIPHER", "ISSUER", "SUBJECT"}, key):
			return nil, fmt.Errorf("ssl_option takes SSL, X509, CIPHER, ISSUER and SUBJECT, each with a value, not %s", value.Repr(option))
		case !value.Truthy(entry.Value):
		case key == "SSL" || key == "X509":
			terms = append(terms, key)
		default:
			terms = append(terms, key+" "+mysql.Text(value.Str(entry.Value)))
		}
	}
	if len(terms) == 0 {
		return nil, nil
	}
	return []string{"ALTER USER " + a.account().SQL() + " REQUIRE " + strings.Join(terms, " AND ")}, nil
}

func (s server) planGrant(ctx context.Context, a newGrantArgs) (state.Plan, error) {
	wanted, err := mysql.ParseGrant(a.Grant, a.Database, a.Escape, a.Passable)
	if err != nil {
		return state.Plan{}, err
	}
	statements, err := a.require()
	if err != nil {
		return state.Plan{}, err
	}
	give := func(ctx context.Context) error { return s.Exec(ctx, append(statements, wanted.Give(a.account()))...) }
	return s.thing(a.title(), func() (bool, error) {
		held, err := s.Held(ctx, a.account(), wanted.On)
		if a.RevokeFirst {
			statements = append(statements, held.Take(a.account())...)
		}
		return held.Covers(wanted), err
	}).Present(served.Change{Do: give, Changes: value.DictOf(a.Name, "Present")}, nil)
}

func (s server) planRevoke(ctx context.Context, a grantArgs) (state.Plan, error) {
	unwanted, err := mysql.ParseGrant(a.Grant, a.Database, a.Escape, a.Passable)
	if err != nil {
		return state.Plan{}, err
	}
	take := func(ctx context.Context) error { return s.Exec(ctx, unwanted.Take(a.account())...) }
	return s.thing(a.title(), func() (bool, error) {
		held, err := s.Held(ctx, a.account(), unwanted.On)
		unwanted.Privileges = slices.DeleteFunc(unwanted.Privileges, func(privilege string) bool { return !held.Has(privilege) })
		unwanted.Passable = unwanted.Passable && held.Passable
		return len(unwanted.Take(a.account())) > 0, err
	}).Absent(served.Change{Do: take, Changes: value.DictOf(a.Name, "Absent")})
}
