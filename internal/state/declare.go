package state

import (
	"context"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

// Run tells a planner which state it is planning. It holds no test flag.
type Run struct {
	Job     *fn.Job
	ID      string
	SLS     string
	Saltenv string
	Pos     diag.Pos // of the state's function, in its SLS file
	// Required returns the names of the states of a module that this one requires, whether or not they ran.
	Required func(module string) []string
	// Triggers names the watched states that changed, as "module: id", for a watch planner.
	Triggers []string
}

// Planner observes the host and plans. A is a struct tagged as package bind
// describes, with `name` first.
//
// The runner keeps requisites and the other global arguments to itself, except
// that `check_cmd`, `runas`, `umask` and `creates` go to a planner that declares
// them, which then honours them. (The runner checks `creates` in any case.) It
// adds a place to the planner's error if that has none, and warns of a near miss
// among the arguments that an `extra` field takes.
type Planner[A any] func(ctx context.Context, run *Run, args A) (Plan, error)

// BoundPlanner is a Planner behind its binder.
type BoundPlanner func(ctx context.Context, run *Run, args bind.Args) (Plan, error)

// Function is a state function.
type Function struct {
	*fn.Declaration
	Plan BoundPlanner
	// Watch is Salt's mod_watch, or nil. It plans the reaction to a watched state
	// that changed while this one did not.
	Watch BoundPlanner
	// Foreign stands for Plan and Watch in a state that acts for itself, and Reacts says whether it has a mod_watch.
	Foreign Foreign
	Reacts  bool
	// Aggregate, or nil, returns own with the work of other calls of this function
	// added, where it can take that on. It changes none of its arguments.
	Aggregate func(own *value.Dict, others []*value.Dict) *value.Dict
}

// Declare declares a state function.
func Declare[A any](name string, plan Planner[A], doc fn.Doc) *Function {
	f := &Function{Declaration: fn.Declare[A](name, doc)}
	f.Plan = bound(f.Declaration, plan)
	return f
}

// Watchable declares a state function that reacts to `watch` and `listen`.
func Watchable[A any](name string, plan, watch Planner[A], doc fn.Doc) *Function {
	f := Declare(name, plan, doc)
	f.Watch, f.Reacts = bound(f.Declaration, watch), true
	return f
}

func bound[A any](declared *fn.Declaration, plan Planner[A]) BoundPlanner {
	return func(ctx context.Context, run *Run, args bind.Args) (Plan, error) {
		var typed A
		if err := declared.Signature().Bind(declared.Name, args, &typed); err != nil {
			return Plan{}, err
		}
		return plan(ctx, run, typed)
	}
}
