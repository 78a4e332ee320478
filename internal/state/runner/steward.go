package runner

import (
	"context"

	"github.com/brine-project/brine/internal/value"
)

// A Steward is a run's tie to its operators: their brakes, and the events that they asked for.
type Steward interface {
	// Admit waits for as long as a state is paused, and returns false if the run is to end before it.
	Admit(ctx context.Context, id string) bool
	// Begun is told of the number-th state of total.
	Begun(id, function string, number, total int)
	// Ended gets a state's argument fire_event, and makes its result if it needs that. Parallel states call it at once.
	Ended(fireEvent value.Value, total int, result func() *value.Dict)
}

// admit reports whether a state whose turn has come may run, and otherwise halts the run.
func (r *run) admit(ctx context.Context, n *node) bool {
	if r.Steward == nil {
		return true
	}
	shown := (&Result{Chunk: n.Chunk}).masked(r.Secrets).Chunk
	r.Steward.Begun(shown.ID, n.Module+"."+n.Function, len(r.finished)+1, len(r.graph.nodes))
	r.halted = !r.Steward.Admit(ctx, n.ID)
	return !r.halted
}

func (r *run) tellSteward(result *Result) {
	if r.Steward != nil {
		r.Steward.Ended(result.Chunk.Args.Get("fire_event"), len(r.graph.nodes), func() *value.Dict {
			shown := result.masked(r.Secrets)
			return shown.Value()
		})
	}
}
