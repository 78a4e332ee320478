package state

import (
	"cmp"
	"context"
	"io"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

// eventFunctions returns those that orchestrate and listen on a minion. Events are printed to out.
func eventFunctions(out io.Writer) []*fn.Function {
	type eventArgs struct {
		event.Printing
		Node string `arg:"node" default:"minion" doc:"Whose bus: master or minion."`
	}
	listen := func(ctx context.Context, job *fn.Job, a eventArgs) (value.Value, error) {
		return nil, a.Print(ctx, out, event.SocketsOf(a.Node, cmp.Or(a.SockDir, job.Opts().Text("sock_dir")), job.Opts().Text("id")), nil)
	}
	return []*fn.Function{
		fn.Acting("event", listen, fn.Doc{Summary: "Print the minion's events as they happen.", Example: "salt-call state.event pretty=True"}),
		fn.Acting("orchestrate", orchestrate, fn.Doc{
			Summary: "Apply an orchestration without a master: salt.state then applies states on this host.", Example: "salt-call --local state.orchestrate orch.release",
		}),
	}
}

type orchestrateArgs struct {
	Mods   value.Value `arg:"mods,required" doc:"SLS names."`
	Test   value.Value `arg:"test,keyword" doc:"Change nothing, and report what would change."`
	Others *value.Dict `arg:",extra" doc:"As for state.sls."`
}

func orchestrate(ctx context.Context, job *fn.Job, a orchestrateArgs) (*value.Dict, error) {
	keywords := value.DictOf("mods", a.Mods, "test", a.Test)
	keywords.Update(a.Others)
	results, err := job.Call(ctx, "state.sls", bind.Args{Keywords: keywords})
	return value.DictOf("data", value.DictOf(job.Opts().Get("id"), results), "outputter", "highstate", "retcode", min(job.Retcode(), 1)), err
}
