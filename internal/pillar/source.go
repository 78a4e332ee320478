// Package pillar compiles the data that one minion may see.
package pillar

import (
	"context"

	"github.com/brine-project/brine/internal/value"
)

// ErrorsKey holds the list of what went wrong, in a pillar that did not compile.
const ErrorsKey = "_errors"

// Request says whose pillar is wanted.
type Request struct {
	ID        string
	Grains    *value.Dict
	Saltenv   string      // "" when the minion names none
	Pillarenv string      // "" for every environment
	Override  *value.Dict // laid over the result; may be nil
}

// Source compiles pillars: here, or by asking a master.
type Source interface {
	// Compile returns a new pillar, which the caller owns. Mistakes in the
	// pillar's files are listed under ErrorsKey; err is a failure to compile at all.
	Compile(ctx context.Context, req Request) (*value.Dict, error)
}
