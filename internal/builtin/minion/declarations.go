package minion

import (
	"log/slog"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// Builtins returns the built-in functions and states as env wires them, without a tree's own.
func Builtins(env Environment) (*fn.Registry[*fn.Function], *fn.Registry[*state.Function], error) {
	w, job, err := newJob(env)
	if err != nil {
		return nil, nil, err
	}
	return job.Functions.Over(nil), w.states().Over(nil), nil
}

// Declarations returns the built-in functions and states, each sorted by name, for the reference.
func Declarations() (functions, states []*fn.Declaration, err error) {
	w, job, err := newJob(Environment{Opts: &value.Dict{}, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return nil, nil, err
	}
	for _, f := range job.Functions.Over(nil).All() {
		functions = append(functions, f.Declaration)
	}
	for _, f := range w.states().Over(nil).All() {
		states = append(states, f.Declaration)
	}
	return functions, states, nil
}
