// Package mysql holds the states for the databases, users and grants of MySQL and MariaDB.
package mysql

import (
	"cmp"
	"context"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/modules/mysql"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/states/served"
	"github.com/brine-project/brine/internal/value"
)

// Modules returns the state modules, by Salt's names.
func Modules(host *machine.View, sources *source.Fetcher) fn.Modules[*state.Function] {
	return fn.Modules[*state.Function]{
		"mysql_database": func() []*state.Function { return Database(host) },
		"mysql_grants":   func() []*state.Function { return Grants(host) },
		"mysql_query":    func() []*state.Function { return Query(host, sources) },
		"mysql_user":     func() []*state.Function { return User(host) },
	}
}

// server is what a planner has to work with.
type server struct {
	*mysql.Client
	host *machine.View
	run  *state.Run
}

func declare[A mysql.Connector](host *machine.View, name string, plan func(server, context.Context, A) (state.Plan, error), summary, example string) *state.Function {
	return state.Declare(name, func(ctx context.Context, run *state.Run, a A) (state.Plan, error) {
		client, err := a.Client(ctx, run.Job)
		if err != nil {
			return state.Plan{}, err
		}
		return plan(server{client, host, run}, ctx, a)
	}, fn.Doc{Summary: summary, Example: example})
}

func (s server) thing(title string, exists func() (bool, error)) served.Thing {
	return served.Thing{Host: s.host, Server: "mysql " + cmp.Or(s.Server, "localhost") + ":" + cmp.Or(s.Port, "3306") + s.Socket, Title: title, Exists: exists}
}

// change runs statements, and reports {name: outcome}.
func (s server) change(name, outcome string, statements ...string) served.Change {
	return served.Change{Changes: value.DictOf(name, outcome), Do: func(ctx context.Context) error { return s.Exec(ctx, statements...) }}
}

// Database returns the states of mysql_database.
func Database(host *machine.View) []*state.Function {
	return []*state.Function{
		declare(host, "present", server.planDatabase, "Have a database.", "shop:\n  mysql_database.present:\n    - character_set: utf8mb4"),
		declare(host, "absent", server.planNoDatabase, "Have no such database.", "shop:\n  mysql_database.absent"),
	}
}

// database fills in *current when the database is found.
func (s server) database(ctx context.Context, name string, current *mysql.Encoding) served.Thing {
	return s.thing("Database "+name, func() (exists bool, err error) {
		*current, exists, err = s.Database(ctx, name)
		return exists, err
	})
}

func (s server) planDatabase(ctx context.Context, a mysql.NewDatabaseArgs) (state.Plan, error) {
	var current mysql.Encoding
	definition := " DATABASE " + mysql.Name(a.Name) + a.SQL()
	return s.database(ctx, a.Name, &current).Present(s.change(a.Name, "Present", "CREATE"+definition), func() (served.Change, error) {
		if satisfies(current.CharacterSet, a.CharacterSet) && satisfies(current.Collate, a.Collate) {
			return served.Change{}, nil
		}
		changes := value.NewDict(0) // either setting may bring a change of the other, so the server is asked afterwards
		return served.Change{Changes: changes, Do: func(ctx context.Context) error {
			if err := s.Exec(ctx, "ALTER"+definition); err != nil {
				return err
			}
			now, _, err := s.Database(ctx, a.Name)
			if now.Collate != current.Collate {
				changes.Set("collate", value.DictOf("before", current.Collate, "now", now.Collate))
			}
			if now.CharacterSet != current.CharacterSet {
				changes.Set("character_set", value.DictOf("before", current.CharacterSet, "now", now.CharacterSet))
			}
			return err
		}}, nil
	})
}

// satisfies compares character sets or collations. Newer servers report utf8 as utf8mb3.
func satisfies(current, wanted string) bool {
	return wanted == "" || strings.EqualFold(current, wanted) || strings.EqualFold(strings.Replace(current, "utf8mb3", "utf8", 1), wanted)
}

func (s server) planNoDatabase(ctx context.Context, a mysql.DatabaseArgs) (state.Plan, error) {
	drop := func(ctx context.Context) error { return s.DropDatabase(ctx, a.Name) }
	return s.database(ctx, a.Name, new(mysql.Encoding)).Absent(served.Change{Do: drop, Changes: value.DictOf(a.Name, "Absent")})
}
