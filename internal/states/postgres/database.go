package postgres

import (
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/postgres"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/states/served"
	"github.com/brine-project/brine/internal/value"
)

// Database returns the states of postgres_database.
func Database(host *machine.View) []*state.Function {
	return []*state.Function{
		declare(host, "present", server.planDatabase, "Have a database.", "shop:\n  postgres_database.present:\n    - owner: app"),
		declare(host, "absent", server.planNoDatabase, "Have no such database.", "shop:\n  postgres_database.absent"),
	}
}

type databaseArgs struct {
	nameArgs
	postgres.Database
	OwnerRecurse bool `arg:"owner_recurse" doc:"When the owner changes, give the new one all that is in the database too."`
}

func (s server) planDatabase(ctx context.Context, a databaseArgs) (state.Plan, error) {
	thing, row := s.listed(ctx, "Database "+a.Name, postgres.Databases, a.Name)
	return thing.Present(s.change(a.Name, "Present", a.Create(a.Name)), func() (served.Change, error) {
		plain := func(name string) string { return strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name)) }
		for _, fixed := range [][2]string{{"Encoding", a.Encoding}, {"Collate", a.Collate}, {"Ctype", a.Ctype}} {
			if current := row.Text(fixed[0]); differs(plain(fixed[1]), plain(current)) {
				return served.Change{}, fmt.Errorf("the database %s has the %s %s, which cannot become %s unless it is dumped and made anew", a.Name, fixed[0], current, fixed[1])
			}
		}
		change := s.change(a.Name, "Parameters changed", a.Alter(a.Name, row)...)
		if alter := change.Do; a.OwnerRecurse && differs(a.Owner, row.Text("Owner")) {
			giveAll := func(ctx context.Context) error { return s.GiveAll(ctx, a.Name, a.Owner) }
			change.Do = machine.Effects{machine.Do(giveAll), machine.Do(alter)}.Apply
		}
		return change, nil
	})
}

func (s server) planNoDatabase(ctx context.Context, a nameArgs) (state.Plan, error) {
	thing, _ := s.listed(ctx, "Database "+a.Name, postgres.Databases, a.Name)
	return thing.Absent(s.change(a.Name, "Absent", postgres.DropDatabase(a.Name)...))
}

// Tablespace returns the states of postgres_tablespace.
func Tablespace(host *machine.View) []*state.Function {
	return []*state.Function{
		declare(host, "present", server.planTablespace, "Have a tablespace.", "fast:\n  postgres_tablespace.present:\n    - directory: /srv/fast"),
		declare(host, "absent", server.planNoTablespace, "Have no such tablespace.", "fast:\n  postgres_tablespace.absent"),
	}
}

type tablespaceArgs struct {
	nameArgs
	Directory string      `arg:"directory,required" doc:"An empty folder that the server's user owns."`
	Options   *value.Dict `arg:"options" doc:"Settings, such as seq_page_cost."`
	Owner     string      `arg:"owner" doc:"The role that owns it."`
}

func (s server) planTablespace(ctx context.Context, a tablespaceArgs) (state.Plan, error) {
	thing, row := s.listed(ctx, "Tablespace "+a.Name, postgres.Tablespaces, a.Name)
	space := postgres.Tablespace{Name: a.Name, Location: a.Directory, Options: a.Options, Owner: a.Owner}
	return thing.Present(s.change(a.Name, "Present", space.Create()...), func() (served.Change, error) {
		if row.Text("Location") != path.Clean(a.Directory) {
			return served.Change{}, fmt.Errorf("the tablespace %s is in %s, and cannot move unless it is dropped and made anew", a.Name, row.Text("Location"))
		}
		updates, statements := space.Alter(row)
		return s.change(a.Name, updates, statements...), nil
	})
}

func (s server) planNoTablespace(ctx context.Context, a nameArgs) (state.Plan, error) {
	thing, _ := s.listed(ctx, "Tablespace "+a.Name, postgres.Tablespaces, a.Name)
	return thing.Absent(s.change(a.Name, "Absent", "DROP TABLESPACE "+postgres.Name(a.Name)))
}
