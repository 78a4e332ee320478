package saltutil

import (
	"context"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/dispatch"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
)

// masterFunctions returns those that reach a master on the same host.
func masterFunctions() []*fn.Function {
	doc := fn.Docs("saltutil")
	return []*fn.Function{
		fn.Acting("runner", runner, doc("Run a runner of the master on this host.", "runner mine.get tgt='*' fun=address")),
		fn.Acting("wheel", wheel, doc("Run one of its wheel functions.", "wheel key.list_all")),
		fn.Acting("cmd", publish, doc("Run a function on its minions, and return each one's ret, retcode and jid.", "cmd 'web*' test.ping")),
	}
}

type runnerArgs struct {
	Name   string        `arg:"name,required" doc:"The runner."`
	Args   []value.Value `arg:"arg" doc:"Its arguments."`
	Kwargs *value.Dict   `arg:"kwarg" doc:"Its keyword arguments."`
	Whole  bool          `arg:"full_return" doc:"Return the whole event, with jid and success."`
	Test   value.Value   `arg:"test,keyword" doc:"Passed on to it."`
	Others *value.Dict   `arg:",extra" doc:"More keyword arguments."`
}

func runner(ctx context.Context, job *fn.Job, a runnerArgs) (value.Value, error) {
	keywords := a.Kwargs.Clone()
	if keywords.Update(a.Others); a.Test != nil {
		keywords.Set("test", a.Test)
	}
	result := dispatch.Of(ctx, job.Opts()).Order(ctx, jobs.Order{Kind: jobs.Runner, Function: a.Name, Args: bind.Args{Positional: a.Args, Keywords: keywords}})
	if a.Whole && result.Fields != nil {
		return result.Fields, nil
	}
	return result.Value, result.Err
}

type wheelArgs struct {
	Name   string        `arg:"name,required" doc:"The function."`
	Args   []value.Value `arg:",rest" doc:"Its arguments."`
	Kwargs *value.Dict   `arg:",extra" doc:"Its keyword arguments."`
}

func wheel(ctx context.Context, job *fn.Job, a wheelArgs) (*value.Dict, error) {
	result := dispatch.Of(ctx, job.Opts()).Order(ctx, jobs.Order{Kind: jobs.Wheel, Function: a.Name, Args: bind.Args{Positional: a.Args, Keywords: a.Kwargs}})
	return result.Fields, result.Err
}

func publish(ctx context.Context, job *fn.Job, a dispatch.CallArgs) (*value.Dict, error) {
	request, err := a.Request()
	if err != nil {
		return nil, err
	}
	returns, err := dispatch.Of(ctx, job.Opts()).Gather(ctx, request)
	results := value.NewDict(len(returns))
	for _, ret := range returns {
		if ret.Outcome == client.Returned {
			results.Set(ret.Minion, value.DictOf("ret", ret.Value, "retcode", ret.Retcode, "jid", ret.JID))
		}
	}
	return results, err
}
