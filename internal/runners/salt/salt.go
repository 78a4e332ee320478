// Package salt is the runner that calls execution functions.
package salt

import (
	"context"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/dispatch"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

// Local calls an execution function on the master's own host, with the master's pillar or none.
type Local func(ctx context.Context, caller *fn.Job, withPillar bool, function string, args bind.Args) (value.Value, error)

// New returns the runner's functions.
func New(local Local) []*fn.Function {
	doc := fn.RunnerDocs("salt")
	return []*fn.Function{
		fn.Acting("cmd", local.cmd, doc("Run an execution function on the master.", "cmd disk.usage")),
		fn.Acting("execute", execute, doc("Run one on minions, and return its results by minion; False for one that did not return.", "execute 'web*' test.echo arg='[hello]'")),
	}
}

type cmdArgs struct {
	Function   string        `arg:"fun,required" doc:"The function."`
	Args       []value.Value `arg:",rest" doc:"Its arguments."`
	WithPillar bool          `arg:"with_pillar,keyword" doc:"Compile the master's own pillar for it."`
	Test       value.Value   `arg:"test,keyword" doc:"Passed on to it."`
	Kwargs     *value.Dict   `arg:",extra" doc:"Its keyword arguments."`
}

func (local Local) cmd(ctx context.Context, job *fn.Job, a cmdArgs) (value.Value, error) {
	if a.Kwargs = a.Kwargs.Clone(); a.Test != nil {
		a.Kwargs.Set("test", a.Test)
	}
	return local(ctx, job, a.WithPillar, a.Function, bind.Args{Positional: a.Args, Keywords: a.Kwargs})
}

// Forward makes a runner of an execution function, which binds the arguments.
func (local Local) Forward(name, function string, doc fn.Doc) *fn.Function {
	type anyArgs struct {
		Args   []value.Value `arg:",rest" doc:"As for the execution function."`
		Kwargs *value.Dict   `arg:",extra"`
	}
	return fn.Foreign(fn.Declare[anyArgs](name, doc), func(ctx context.Context, job *fn.Job, args bind.Args) (value.Value, error) {
		return local(ctx, job, false, function, args)
	})
}

func execute(ctx context.Context, job *fn.Job, a dispatch.CallArgs) (*value.Dict, error) {
	request, err := a.Request()
	if err != nil {
		return nil, err
	}
	return dispatch.Of(ctx, job.Opts()).Results(ctx, request)
}
