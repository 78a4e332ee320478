//go:build unix

package states_test

import (
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/state"
	postgresstates "github.com/brine-project/brine/internal/states/postgres"
)

func databaseStates(m *machine.View) fn.Modules[*state.Function] {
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
