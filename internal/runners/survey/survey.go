// Package survey is the runner that finds the minions whose answer differs from the others'.
package survey

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/dispatch"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
)

// New returns the runner's functions. diff writes to out.
func New(out io.Writer) []*fn.Function {
	doc := fn.RunnerDocs("survey")
	diff := func(ctx context.Context, job *fn.Job, a surveyArgs) ([]*value.Dict, error) {
		pools, err := survey(ctx, job, a)
		if err != nil {
			return nil, err
		}
		return pools, writeDifferences(out, pools)
	}
	return []*fn.Function{
		fn.Acting("hash", survey, doc("Run a function, and group the minions by its result.", "hash '*' file.get_hash /etc/hosts")),
		fn.Acting("diff", diff, doc("Do the same, and print how each group's result differs from the first's.", "diff '*' cp.get_file_str /etc/hosts")),
	}
}

type surveyArgs struct {
	Target   value.Value   `arg:"tgt,required" doc:"The minions."`
	Function string        `arg:"fun,required" doc:"The function."`
	Args     []value.Value `arg:",rest" doc:"Its arguments."`
	Kind     string        `arg:"tgt_type,keyword" default:"compound" doc:"How to read the target."`
	Sort     string        `arg:"survey_sort,keyword" default:"down" doc:"up puts the smallest group first."`
	Kwargs   *value.Dict   `arg:",extra" doc:"Its keyword arguments."`
}

func survey(ctx context.Context, job *fn.Job, a surveyArgs) ([]*value.Dict, error) {
	results, err := dispatch.Of(ctx, job.Opts()).Results(ctx, dispatch.Request{
		Aim: dispatch.Aim{Target: a.Target, Kind: a.Kind}, Function: a.Function, Args: bind.Args{Positional: a.Args, Keywords: a.Kwargs},
	})
	var pools []*value.Dict
	byResult := map[string]*value.List{}
	for id, result := range results.All() {
		text := value.Str(result)
		if byResult[text] == nil {
			byResult[text] = value.NewList()
			pools = append(pools, value.DictOf("pool", byResult[text], "result", text))
		}
		byResult[text].Append(id)
	}
	slices.SortStableFunc(pools, func(x, y *value.Dict) int {
		if a.Sort != "up" {
			x, y = y, x
		}
		return cmp.Compare(len(value.Listed(x.Get("pool"))), len(value.Listed(y.Get("pool"))))
	})
	return pools, err
}

func writeDifferences(out io.Writer, pools []*value.Dict) error {
	names := func(pool *value.Dict) string { return strings.Join(target.IDs(pool.Get("pool")), ", ") }
	for i, pool := range pools {
		if i == 0 {
			fmt.Fprintf(out, "%s:\n%s\n\n", names(pool), pool.Text("result"))
			continue
		}
		err := difflib.WriteUnifiedDiff(out, difflib.UnifiedDiff{
			A: difflib.SplitLines(pools[0].Text("result")), FromFile: names(pools[0]), B: difflib.SplitLines(pool.Text("result")), ToFile: names(pool),
		})
		if err != nil {
			return err
		}
	}
	return nil
}
