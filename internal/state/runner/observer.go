package runner

import (
	"context"

	"github.com/brine-project/brine/internal/value"
)

// An Observer is told of a run as it goes. Parallel states call it from their own goroutines.
type Observer struct {
	// Ended gets each state's key and result, as the run's own result will have them.
	Ended func(key string, result *value.Dict)
}

type observerKey struct{}

// Observed has the runs under ctx tell o. Those that their states start do not.
func Observed(ctx context.Context, o Observer) context.Context {
	return context.WithValue(ctx, observerKey{}, o)
}

func (r *run) takeObserver(ctx context.Context) context.Context {
	if r.observer, _ = ctx.Value(observerKey{}).(Observer); r.observer.Ended == nil {
		return ctx
	}
	return Observed(ctx, Observer{})
}

func (r *run) tellEnded(result *Result) {
	r.tellSteward(result)
	if r.observer.Ended != nil {
		shown := result.masked(r.Secrets)
		r.observer.Ended(shown.Chunk.Tag(), shown.Value())
	}
}
