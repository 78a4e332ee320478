// Package mine reads what minions share about themselves through mine_functions.
package mine

import (
	"context"
	"errors"
	"fmt"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
)

// Request asks the master. It is nil for a masterless minion, whose mine holds only itself.
type Request func(ctx context.Context, command string, load *value.Dict) (value.Value, error)

// New returns the module's functions.
func New(request Request) []*fn.Function {
	return []*fn.Function{
		fn.Acting("get", request.get, fn.Doc{
			Summary: "Return, by minion, what a mine function gave on the minions that match a target.",
			Example: "salt '*' mine.get 'web*' network.ip_addrs",
		}),
	}
}

type getArgs struct {
	Target      value.Value `arg:"tgt,required" doc:"Whose data is wanted."`
	Functions   value.Value `arg:"fun,required" doc:"The mine function; with several, the result is by function first."`
	Kind        string      `arg:"tgt_type" default:"glob" doc:"How to read the target."`
	ExcludeSelf bool        `arg:"exclude_minion" doc:"Leave out this minion."`
}

func (request Request) get(ctx context.Context, job *fn.Job, a getArgs) (*value.Dict, error) {
	var answer value.Value
	var err error
	switch {
	case job.Opts().Text("__role") == "master":
		err = errors.New("a Brine master keeps no mine")
	case request == nil:
		answer, err = ownMine(ctx, job, a)
	default:
		answer, err = request(ctx, "_mine_get", value.DictOf("tgt", a.Target, "fun", a.Functions, "tgt_type", a.Kind))
	}
	found, ok := answer.(*value.Dict)
	if err == nil && !ok {
		err = fmt.Errorf("the master did not give the mine: %s", value.Str(answer))
	}
	if err == nil && a.ExcludeSelf {
		found.Delete(job.Opts().Get("id"))
	}
	return found, err
}

func ownMine(ctx context.Context, job *fn.Job, a getArgs) (*value.Dict, error) {
	pillar, pillarErr := job.Pillar(ctx)
	matcher, err := target.Compile(a.Kind, a.Target, target.Options{Nodegroups: job.Opts().Dict("nodegroups")})
	if err = errors.Join(pillarErr, err); err != nil {
		return nil, err
	}
	id, found := job.Opts().Text("id"), &value.Dict{}
	if !matcher.Matches(target.Minion{ID: id, Grains: job.Grains(), Pillar: pillar}) {
		return found, nil
	}
	configured := pillar.Dict("mine_functions").Clone()
	configured.Update(job.Opts().Dict("mine_functions"))
	names := target.IDs(a.Functions)
	for _, name := range names {
		if !configured.Has(name) {
			continue
		}
		function, args := callOf(name, configured.Get(name))
		result, err := job.Call(ctx, function, args)
		if err != nil {
			return nil, fmt.Errorf("the mine function %s: %w", name, err)
		}
		found.Set(name, value.DictOf(id, result))
	}
	if _, listed := value.Sequence(a.Functions); !listed && len(names) == 1 {
		return found.Dict(names[0]).Clone(), nil
	}
	return found, nil
}

// callOf reads an entry of mine_functions: keywords, or a list of arguments, either of which may name a mine_function.
func callOf(name string, entry value.Value) (string, bind.Args) {
	args := bind.Args{Keywords: &value.Dict{}}
	for _, item := range value.Listed(entry) {
		if keywords, ok := item.(*value.Dict); ok {
			args.Keywords.Update(keywords)
		} else {
			args.Positional = append(args.Positional, item)
		}
	}
	// A minion may always read its own entries.
	args.Keywords.Delete("allow_tgt")
	args.Keywords.Delete("allow_tgt_type")
	if function, ok := args.Keywords.Delete("mine_function"); ok {
		name = value.Str(function)
	}
	return name, args
}
