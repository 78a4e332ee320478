package postgres

import (
	"context"
	"fmt"
	"path"
	"slices"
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
	OwnerRecurse bool `arg:"owner_recurse,unsupported" doc:"Give the owner all that is in the database too."`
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
		var statements []string
		alter := "ALTER DATABASE " + postgres.Name(a.Name)
		if differs(a.Owner, row.Text("Owner")) {
			statements = append(statements, alter+" OWNER TO "+postgres.Name(a.Owner))
		}
		if differs(a.Tablespace, row.Text("Tablespace")) {
			statements = append(statements, alter+" SET TABLESPACE "+postgres.Name(a.Tablespace))
		}
		return s.change(a.Name, "Parameters changed", statements...), nil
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

// unset returns the options that are not among the current ones, and the statements that set them.
func (a tablespaceArgs) unset(current []string) (options *value.Dict, statements []string) {
	options = value.NewDict(0)
	for key, setting := range a.Options.All() {
		if name, text := value.Str(key), value.Str(setting); !slices.Contains(current, name+"="+text) {
			options.Set(key, setting)
			statements = append(statements, fmt.Sprintf("ALTER TABLESPACE %s SET (%s = %s)", postgres.Name(a.Name), postgres.Name(name), postgres.Text(text)))
		}
	}
	return options, statements
}

func (s server) planTablespace(ctx context.Context, a tablespaceArgs) (state.Plan, error) {
	thing, row := s.listed(ctx, "Tablespace "+a.Name, postgres.Tablespaces, a.Name)
	_, create := a.unset(nil)
	create = slices.Insert(create, 0, "CREATE TABLESPACE "+postgres.Name(a.Name)+postgres.Clause("OWNER", postgres.Name, a.Owner)+" LOCATION "+postgres.Text(a.Directory))
	return thing.Present(s.change(a.Name, "Present", create...), func() (served.Change, error) {
		if row.Text("Location") != path.Clean(a.Directory) {
			return served.Change{}, fmt.Errorf("the tablespace %s is in %s, and cannot move unless it is dropped and made anew", a.Name, row.Text("Location"))
		}
		updates := value.NewDict(0)
		options, statements := a.unset(strings.Split(strings.Trim(row.Text("Opts"), "{}"), ","))
		if options.Len() > 0 {
			updates.Set("options", options)
		}
		if differs(a.Owner, row.Text("Owner")) {
			updates.Set("owner", a.Owner)
			statements = append(statements, "ALTER TABLESPACE "+postgres.Name(a.Name)+" OWNER TO "+postgres.Name(a.Owner))
		}
		return s.change(a.Name, updates, statements...), nil
	})
}

func (s server) planNoTablespace(ctx context.Context, a nameArgs) (state.Plan, error) {
	thing, _ := s.listed(ctx, "Tablespace "+a.Name, postgres.Tablespaces, a.Name)
	return thing.Absent(s.change(a.Name, "Absent", "DROP TABLESPACE "+postgres.Name(a.Name)))
}
