// Package sources lists the pillar sources that are too large for the minion's program.
package sources

import (
	"log/slog"

	"github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/pillar"
	"github.com/brine-project/brine/internal/pillar/sqlsource"
	"github.com/brine-project/brine/internal/python"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/value"
)

// Drivers returns them by their names in ext_pillar.
func Drivers() pillar.Drivers {
	return pillar.Drivers{"postgres": sqlsource.Postgres, "mysql": sqlsource.MySQL}
}

// NewPillars is minion.NewPillars with the Drivers.
func NewPillars(opts *value.Dict, templates *render.Cache, interpreters *python.Pool, log *slog.Logger) (*pillar.Compiler, error) {
	compiler, err := minion.NewPillars(opts, templates, interpreters, log)
	if err == nil {
		compiler.Drivers = Drivers()
	}
	return compiler, err
}
