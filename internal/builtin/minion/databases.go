package minion

import (
	"maps"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/mysql"
	"github.com/brine-project/brine/internal/modules/postgres"
	"github.com/brine-project/brine/internal/modules/rabbitmq"
	"github.com/brine-project/brine/internal/state"
	mysqlstates "github.com/brine-project/brine/internal/states/mysql"
	postgresstates "github.com/brine-project/brine/internal/states/postgres"
	rabbitmqstates "github.com/brine-project/brine/internal/states/rabbitmq"
)

func databaseModules(w *wiring) fn.Modules[*fn.Function] {
	m := w.host().machine
	return fn.Modules[*fn.Function]{
		"mysql":    mysql.New,
		"postgres": func() []*fn.Function { return postgres.New(m) },
		"rabbitmq": func() []*fn.Function { return rabbitmq.New(m) },
	}
}

func databaseStates(w *wiring) fn.Modules[*state.Function] {
	m := w.host().machine
	all := postgresstates.Modules(m)
	maps.Copy(all, mysqlstates.Modules(m, w.host().sources))
	maps.Copy(all, rabbitmqstates.Modules(m))
	return all
}
