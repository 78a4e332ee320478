// Package postgres holds the states for PostgreSQL's clusters and what is in them.
package postgres

import (
	"cmp"
	"context"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/postgres"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/states/served"
	"github.com/brine-project/brine/internal/value"
)

// Modules returns the state modules, by Salt's names.
func Modules(host *machine.View) fn.Modules[*state.Function] {
	return fn.Modules[*state.Function]{
		"postgres_cluster":    func() []*state.Function { return Cluster(host) },
		"postgres_database":   func() []*state.Function { return Database(host) },
		"postgres_extension":  func() []*state.Function { return Extension(host) },
		"postgres_group":      func() []*state.Function { return Group(host) },
		"postgres_privileges": func() []*state.Function { return Privileges(host) },
		"postgres_schema":     func() []*state.Function { return Schema(host) },
		"postgres_tablespace": func() []*state.Function { return Tablespace(host) },
		"postgres_user":       func() []*state.Function { return User(host) },
	}
}

type nameArgs struct {
	Name string `arg:"name,required" doc:"Its name."`
	postgres.DBLogin
	MaintenanceDB string `arg:"maintenance_db" doc:"Database to connect to."`
}

func (a nameArgs) connection() postgres.Login { return a.To(a.MaintenanceDB) }

// server is what a planner has to work with.
type server struct {
	*postgres.Client
	host *machine.View
}

type connected interface{ connection() postgres.Login }

func declare[A connected](host *machine.View, name string, plan func(server, context.Context, A) (state.Plan, error), summary, example string) *state.Function {
	return state.Declare(name, func(ctx context.Context, run *state.Run, a A) (state.Plan, error) {
		client, err := a.connection().Client(ctx, run.Job, host)
		if err != nil {
			return state.Plan{}, err
		}
		s := server{client, host}
		client.Unborn = s.thing("Database "+client.Database, nil).Foreseen()
		return plan(s, ctx, a)
	}, fn.Doc{Summary: summary, Example: example})
}

func (s server) thing(title string, exists func() (bool, error)) served.Thing {
	return served.Thing{Host: s.host, Server: "postgres " + s.Host + ":" + cmp.Or(s.Port, "5432"), Title: title, Exists: exists}
}

// listed is a thing that has a row in a catalog. The row is filled in when the thing is found.
func (s server) listed(ctx context.Context, title string, catalog postgres.Catalog, name string) (served.Thing, *value.Dict) {
	row := value.NewDict(0)
	return s.thing(title, func() (bool, error) {
		found, err := s.Find(ctx, catalog, name)
		row.Update(found)
		return found != nil, err
	}), row
}

// change runs statements, and reports {name: outcome}. Without statements it is no change.
func (s server) change(name string, outcome value.Value, statements ...string) served.Change {
	if len(statements) == 0 {
		return served.Change{}
	}
	return served.Change{Changes: value.DictOf(name, outcome), Do: func(ctx context.Context) error { return s.Exec(ctx, statements...) }}
}

// differs reports whether something is asked for, and is not so.
func differs(wanted, current string) bool { return wanted != "" && wanted != current }
