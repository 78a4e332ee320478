package state

import (
	"context"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/value"
)

// Foreign is a state from a tree's own Python. Unlike a planner it acts for
// itself and is trusted with the dry run. It returns Salt's {result, changes, comment}.
type Foreign func(ctx context.Context, run *Run, call ForeignCall) (value.Value, error)

// ForeignCall is what a Foreign state is told.
type ForeignCall struct {
	Args   *value.Dict // its own arguments
	Low    *value.Dict // the whole chunk
	DryRun bool
	React  bool // call its mod_watch
	// Builtin runs a built-in state as part of this one, and returns its result in the same shape.
	Builtin func(ctx context.Context, name string, args bind.Args) (*value.Dict, error)
}
