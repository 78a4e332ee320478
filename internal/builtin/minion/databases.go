package minion

import (
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/postgres"
	"github.com/brine-project/brine/internal/state"
	postgresstates "github.com/brine-project/brine/internal/states/postgres"
)

func databaseModules(w *wiring) fn.Modules[*fn.Function] {
	m := w.host().machine
	return fn.Modules[*fn.Function]{
		"postgres": func() []*fn.Function { return postgres.New(m) },
	}
}

func databaseStates(w *wiring) fn.Modules[*state.Function] {
	m := w.host().machine
	return fn.Modules[*state.Function]{
		"postgres_cluster":    func() []*state.Function { return postgresstates.Cluster(m) },
		"postgres_database":   func() []*state.Function { return postgresstates.Database(m) },
		"postgres_extension":  func() []*state.Function { return postgresstates.Extension(m) },
		"postgres_group":      func() []*state.Function { return postgresstates.Group(m) },
		"postgres_privileges": func() []*state.Function { return postgresstates.Privileges(m) },
		"postgres_schema":     func() []*state.Function { return postgresstates.Schema(m) },
		"postgres_tablespace": func() []*state.Function { return postgresstates.Tablespace(m) },
		"postgres_user":       func() []*state.Function { return postgresstates.User(m) },
	}
}
