package runner

import (
	"context"

	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// An Observer follows a run. Any of its functions may be nil.
type Observer struct {
	// Begun is told of the number-th state of total.
	Begun func(id, function string, number, total int)
	// Admit waits for as long as a state is paused, and returns false if the run is to end before it.
	Admit func(ctx context.Context, id string) bool
	// Assuming gets each step of a dry run, before the step is laid over the view of the host.
	Assuming func(state.Step)
	// Ended is told of each result. Parallel states call it from their own goroutines.
	Ended func(Ending)
}

// An Ending is a state's result, with its secrets still in it.
type Ending struct {
	*Result
	Total int // of the run's states

	run *run
}

// Shown returns the state's key and result, as the run's own result will have them.
func (e Ending) Shown() (key string, result *value.Dict) {
	shown := e.masked(e.run.Secrets)
	return shown.Chunk.Tag(), shown.Value()
}

type observerKey struct{}

// Observed has the runs under ctx tell o. Those that their states start do not.
func Observed(ctx context.Context, o Observer) context.Context {
	return context.WithValue(ctx, observerKey{}, o)
}

func (r *run) gatherObservers(ctx context.Context) context.Context {
	r.observers = []Observer{r.Observer}
	outer, found := ctx.Value(observerKey{}).(Observer)
	if !found {
		return ctx
	}
	r.observers = append(r.observers, outer)
	return context.WithValue(ctx, observerKey{}, nil)
}

// admit reports whether a state whose turn has come may run, and otherwise halts the run.
func (r *run) admit(ctx context.Context, n *node) bool {
	for _, o := range r.observers {
		if o.Begun != nil {
			shown := (&Result{Chunk: n.Chunk}).masked(r.Secrets).Chunk
			o.Begun(shown.ID, n.Module+"."+n.Function, len(r.finished)+1, len(r.graph.nodes))
		}
		if o.Admit != nil && !o.Admit(ctx, n.ID) {
			r.halted = true
			return false
		}
	}
	return true
}

func (r *run) assume(step state.Step) {
	for _, o := range r.observers {
		if o.Assuming != nil {
			o.Assuming(step)
		}
	}
	if step.Effect != nil {
		step.Effect.Assume()
	}
}

func (r *run) tellEnded(result *Result) {
	for _, o := range r.observers {
		if o.Ended != nil {
			o.Ended(Ending{Result: result, Total: len(r.graph.nodes), run: r})
		}
	}
}
