// Package delegated holds a proxy's states pkg and service. They leave the work to the functions of those names, which its device supplies.
package delegated

import (
	"context"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// Modules returns both modules.
func Modules() fn.Modules[*state.Function] {
	return fn.Modules[*state.Function]{"pkg": packageStates, "service": serviceStates}
}

func call(ctx context.Context, job *fn.Job, function, name string, keywords ...value.Value) (value.Value, error) {
	return job.Call(ctx, function, bind.Args{Positional: []value.Value{name}, Keywords: value.DictOf(keywords...)})
}
