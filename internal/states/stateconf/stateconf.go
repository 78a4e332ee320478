// Package stateconf has the states that carry parameters for the stateconf renderer. They do nothing when run.
package stateconf

import (
	"context"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// New returns the module's states.
func New() []*state.Function {
	return []*state.Function{
		state.Declare("set", planNothing, fn.Doc{
			Summary: "Hold parameters for a file that the stateconf renderer reads.",
			Example: "settings: {stateconf.set: [{port: 80}]}",
		}),
		state.Declare("context", planNothing, fn.Doc{
			Summary: "Do as stateconf.set does.",
			Example: "settings: {stateconf.context: [{port: 80}]}",
		}),
	}
}

type parameters struct {
	Name  string      `arg:"name,required" doc:"Any name."`
	Extra *value.Dict `arg:",extra" doc:"The parameters."`
}

func planNothing(context.Context, *state.Run, parameters) (state.Plan, error) {
	return state.Plan{}, nil
}
