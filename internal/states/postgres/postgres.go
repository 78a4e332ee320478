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

// login holds the arguments that say how to connect, but for the database.
type login struct {
	RunAs      string `arg:"user" doc:"Whom to run psql as; postgres for a local server."`
	DBUser     string `arg:"db_user" doc:"Role to connect as."`
	DBPassword string `arg:"db_password" doc:"Password to connect with."`
	DBHost     string `arg:"db_host" doc:"Server, or its socket's folder."`
	DBPort     string `arg:"db_port" doc:"Server's port."`
}

func (l login) to(database string) postgres.Login {
	return postgres.Login{User: l.DBUser, Host: l.DBHost, Port: l.DBPort, Database: database, Password: l.DBPassword, RunAs: l.RunAs}
}

type nameArgs struct {
	Name string `arg:"name,required" doc:"Its name."`
	login
	MaintenanceDB string `arg:"maintenance_db" doc:"Database to connect to."`
}

func (a nameArgs) connection() postgres.Login { return a.to(a.MaintenanceDB) }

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
