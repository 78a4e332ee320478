package mysql

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/value"
)

// Granting holds the arguments that describe a grant to an account.
type Granting struct {
	Grant    string `arg:"grant,required" doc:"Privileges, with commas between."`
	Database string `arg:"database,required" doc:"What they are on, such as shop.* or shop.orders."`
	User     string `arg:"user,required" doc:"The user."`
	Host     string `arg:"host" default:"localhost" doc:"Where the user connects from."`
	Passable bool   `arg:"grant_option" doc:"Include the right to pass them on."`
	Escape   bool   `arg:"escape" default:"true" doc:"Take an underscore in the database's name for itself, not for a wildcard."`
}

// Account returns whose grant it is.
func (a Granting) Account() Account { return Account{a.User, a.Host} }

// Parse returns what is granted.
func (a Granting) Parse() (Grant, error) {
	return ParseGrant(a.Grant, a.Database, a.Escape, a.Passable)
}

// Requiring holds the argument that says what to require of an account's connections.
type Requiring struct {
	TLS value.Value `arg:"ssl_option" doc:"What to require of connections when granting: a list of SSL, X509, CIPHER, ISSUER or SUBJECT, each with its value."`
}

// Require returns the statement, if any, that puts ssl_option into effect.
func (a Requiring) Require(of Account) ([]string, error) {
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
			terms = append(terms, key+" "+Text(value.Str(entry.Value)))
		}
	}
	if len(terms) == 0 {
		return nil, nil
	}
	return []string{"ALTER USER " + of.SQL() + " REQUIRE " + strings.Join(terms, " AND ")}, nil
}

type grantArgs struct {
	Granting
	Login
}

// compare returns the grant that is named, and what the account holds on the same target.
func (a grantArgs) compare(ctx context.Context, c *Client) (named, held Grant, err error) {
	if named, err = a.Parse(); err == nil {
		held, err = c.Held(ctx, a.Account(), named.On)
	}
	return named, held, err
}

func grantExists(ctx context.Context, c *Client, a grantArgs) (bool, error) {
	named, held, err := a.compare(ctx, c)
	return held.Covers(named), err
}

type grantAddArgs struct {
	Granting
	Requiring
	Login
}

func grantAdd(ctx context.Context, c *Client, a grantAddArgs) (bool, error) {
	grant, err := a.Parse()
	statements, requireErr := a.Require(a.Account())
	if err = cmp.Or(err, requireErr); err != nil {
		return false, err
	}
	return true, c.Exec(ctx, append(statements, grant.Give(a.Account()))...)
}

func grantRevoke(ctx context.Context, c *Client, a grantArgs) (bool, error) {
	named, held, err := a.compare(ctx, c)
	statements := named.Within(held).Take(a.Account())
	if err != nil || len(statements) == 0 {
		return false, err
	}
	return true, c.Exec(ctx, statements...)
}
