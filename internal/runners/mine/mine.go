// Package mine is the runner that reads what minions share.
package mine

import (
	"context"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/dispatch"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

// Get reads the mine as the master, from which allow_tgt hides nothing.
type Get func(ctx context.Context, aim dispatch.Aim, functions value.Value) (*value.Dict, error)

// New returns the runner's functions.
func New(get Get) []*fn.Function {
	doc := fn.RunnerDocs("mine")
	return []*fn.Function{
		fn.ReadOnly("get", get.get, doc("Return, by minion, what a mine function gave on the minions that match a target.", "get 'web*' address")),
		fn.Acting("update", update, doc("Have minions run their mine_functions now.", "update '*'")),
	}
}

type getArgs struct {
	Target    value.Value `arg:"tgt,required" doc:"Whose data is wanted."`
	Functions value.Value `arg:"fun,required" doc:"The mine function; with several, the result is by function first."`
	Kind      string      `arg:"tgt_type" default:"glob" doc:"How to read the target."`
}

func (get Get) get(ctx context.Context, _ *fn.Job, a getArgs) (*value.Dict, error) {
	return get(ctx, dispatch.Aim{Target: a.Target, Kind: a.Kind}, a.Functions)
}

type updateArgs struct {
	dispatch.Aim
	Clear     bool        `arg:"clear" doc:"Withdraw everything else."`
	Functions value.Value `arg:"mine_functions" doc:"A list or a mapping, to use in place of mine_functions."`
}

func update(ctx context.Context, job *fn.Job, a updateArgs) (*value.Dict, error) {
	args := bind.Args{Keywords: value.DictOf("clear", a.Clear, "mine_functions", a.Functions)}
	return dispatch.Of(ctx, job.Opts()).Results(ctx, dispatch.Request{Aim: a.Aim, Function: "mine.update", Args: args})
}
