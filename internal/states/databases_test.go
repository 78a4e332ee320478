//go:build unix

package states_test

import (
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/state"
	mysqlstates "github.com/brine-project/brine/internal/states/mysql"
	postgresstates "github.com/brine-project/brine/internal/states/postgres"
	rabbitmqstates "github.com/brine-project/brine/internal/states/rabbitmq"
)

func databaseStates(m *machine.View, sources *source.Fetcher) fn.Modules[*state.Function] {
	return fn.Modules[*state.Function]{
		"mysql_database":      func() []*state.Function { return mysqlstates.Database(m) },
		"mysql_grants":        func() []*state.Function { return mysqlstates.Grants(m) },
		"mysql_query":         func() []*state.Function { return mysqlstates.Query(m, sources) },
		"mysql_user":          func() []*state.Function { return mysqlstates.User(m) },
		"postgres_cluster":    func() []*state.Function { return postgresstates.Cluster(m) },
		"postgres_database":   func() []*state.Function { return postgresstates.Database(m) },
		"postgres_extension":  func() []*state.Function { return postgresstates.Extension(m) },
		"postgres_group":      func() []*state.Function { return postgresstates.Group(m) },
		"postgres_privileges": func() []*state.Function { return postgresstates.Privileges(m) },
		"postgres_schema":     func() []*state.Function { return postgresstates.Schema(m) },
		"postgres_tablespace": func() []*state.Function { return postgresstates.Tablespace(m) },
		"postgres_user":       func() []*state.Function { return postgresstates.User(m) },
		"rabbitmq_plugin":     func() []*state.Function { return rabbitmqstates.Plugin(m) },
		"rabbitmq_policy":     func() []*state.Function { return rabbitmqstates.Policy(m) },
		"rabbitmq_user":       func() []*state.Function { return rabbitmqstates.User(m) },
		"rabbitmq_vhost":      func() []*state.Function { return rabbitmqstates.Vhost(m) },
	}
}
