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
	Fresh     bool        // pass over the pillar cache
	Uncached  bool        // leave the pillar cache alone, as the grains are not the minion's own
	// Notes asks for NotesKey in the result. Only Brine asks, and it takes the key out again.
	Notes bool
	// Explain is a key path whose history the notes are to hold.
	Explain string
}

// Source compiles pillars: here, or by asking a master.
type Source interface {
	// Compile returns a new pillar, which the caller owns. Mistakes in the
	// pillar's files are listed under ErrorsKey; err is a failure to compile at all.
	Compile(ctx context.Context, req Request) (*value.Dict, error)
}
