// Package match is the execution module that tests this minion against a target.
package match

import (
	"cmp"
	"context"
	"errors"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
)

// New returns the module's functions.
func New() []*fn.Function {
	doc := fn.Docs("match")
	return []*fn.Function{
		fn.ReadOnly("glob", byID("glob"), doc("Report whether the id matches a glob.", "glob 'web*'")),
		fn.ReadOnly("pcre", byID("pcre"), doc("Report whether the id matches a regular expression.", "pcre 'web[0-9]+'")),
		fn.ReadOnly("list", byID("list"), doc("Report whether the id is in a list.", "list web1,web2")),
		fn.ReadOnly("compound", byID("compound"), doc("Report whether the minion matches a compound target.", "compound 'web* and G@os:Debian'")),
		fn.ReadOnly("grain", byData("grain"), doc("Report whether a grain matches a glob.", "grain 'os:Deb*'")),
		fn.ReadOnly("grain_pcre", byData("grain_pcre"), doc("Report whether a grain matches a regular expression.", "grain_pcre 'os:(Debian|Ubuntu)'")),
		fn.ReadOnly("pillar", byData("pillar"), doc("Report whether a pillar value matches a glob.", "pillar 'tier:prod*'")),
		fn.ReadOnly("pillar_pcre", byData("pillar_pcre"), doc("Report whether a pillar value matches a regular expression.", "pillar_pcre 'tier:(prod|stage)'")),
		fn.ReadOnly("ipcidr", ipcidr, doc("Report whether the minion has an address in a subnet.", "ipcidr 10.0.0.0/8")),
		fn.ReadOnly("filter_by", filterBy, doc("Return the value under the first target that matches.", "filter_by '{web*: nginx, db*: postgres}'")),
		fn.ReadOnly("search_by", searchBy, doc("Return the keys whose lists hold a target that matches.", "search_by '{front: [web*], back: [db*]}'")),
		fn.ReadOnly("ifelse", ifelse, doc("Return the value after the first target that matches, or else the last argument.", "ifelse 'web*' nginx none")),
	}
}

// query is a way to read targets.
type query struct{ kind, minionID, delimiter string }

// matches is false for a malformed target, as in Salt, which the log then explains.
func (q query) matches(ctx context.Context, job *fn.Job, expression value.Value) (bool, error) {
	if matched, ok := expression.(bool); ok {
		return matched, nil
	}
	opts := job.Opts()
	matcher, malformed := target.Compile(q.kind, expression,
		target.Options{Delimiter: q.delimiter, Nodegroups: opts.Dict("nodegroups"), RegexTimeout: pyre.TimeoutFrom(opts)})
	if malformed != nil {
		job.Log.Error(malformed.Error())
		return false, nil
	}
	minion := target.Minion{ID: cmp.Or(q.minionID, value.Str(opts.Get("id"))), Grains: job.Grains()}
	if matcher.ReadsPillar {
		var err error
		if minion.Pillar, err = job.Pillar(ctx); err != nil {
			return false, err
		}
	}
	return matcher.Matches(minion), nil
}

type targetArg struct {
	Target value.Value `arg:"tgt,required" doc:"The target."`
}

type idArg struct {
	MinionID string `arg:"minion_id" doc:"An id to test instead of this minion's."`
}

type byIDArgs struct {
	targetArg
	idArg
}

func byID(kind string) fn.Body[byIDArgs, bool] {
	return func(ctx context.Context, job *fn.Job, a byIDArgs) (bool, error) {
		return query{kind: kind, minionID: a.MinionID}.matches(ctx, job, a.Target)
	}
}

type byDataArgs struct {
	targetArg
	Delimiter string `arg:"delimiter" default:":" doc:"What separates the keys and the pattern."`
}

func byData(kind string) fn.Body[byDataArgs, bool] {
	return func(ctx context.Context, job *fn.Job, a byDataArgs) (bool, error) {
		return query{kind: kind, delimiter: a.Delimiter}.matches(ctx, job, a.Target)
	}
}

func ipcidr(ctx context.Context, job *fn.Job, a targetArg) (bool, error) {
	return query{kind: "ipcidr"}.matches(ctx, job, a.Target)
}

type kindArgs struct {
	Kind string `arg:"tgt_type" default:"compound" doc:"The kind of the targets."`
	idArg
}

func (a kindArgs) query() query { return query{kind: a.Kind, minionID: a.MinionID} }

type choiceArgs struct {
	kindArgs
	Merge      value.Value `arg:"merge" doc:"A mapping to merge over the value of a target that matches."`
	MergeLists bool        `arg:"merge_lists" doc:"Extend lists instead of replacing them."`
}

// choose reads targets and their values in turn.
func (a choiceArgs) choose(ctx context.Context, job *fn.Job, pairs []value.Value, fallback value.Value) (value.Value, error) {
	for ; len(pairs) > 0; pairs = pairs[2:] {
		if matched, err := a.query().matches(ctx, job, pairs[0]); err != nil {
			return nil, err
		} else if matched {
			return a.mergedOver(pairs[1])
		}
	}
	return fallback, nil
}

func (a choiceArgs) mergedOver(chosen value.Value) (value.Value, error) {
	over, overIsDict := a.Merge.(*value.Dict)
	under, underIsDict := chosen.(*value.Dict)
	switch {
	case !value.Truthy(a.Merge):
		return chosen, nil
	case overIsDict && chosen == nil:
		return over, nil
	case !overIsDict || !underIsDict:
		return nil, errors.New("merge and the value that it is merged over must both be mappings")
	}
	under.Merge(over.Copy(), a.MergeLists)
	return under, nil
}

type filterByArgs struct {
	Lookup *value.Dict `arg:"lookup,required" doc:"Values keyed by target."`
	choiceArgs
	Default value.Value `arg:"default" default:"default" doc:"The key of the value to use when none matches."`
}

func filterBy(ctx context.Context, job *fn.Job, a filterByArgs) (value.Value, error) {
	var pairs []value.Value
	for expression, v := range a.Lookup.All() {
		pairs = append(pairs, expression, v)
	}
	fallback, _ := a.Lookup.Lookup(a.Default)
	return a.choose(ctx, job, pairs, fallback)
}

type ifelseArgs struct {
	Args []value.Value `arg:",rest" doc:"Targets and their values in turn, then the value for no match."`
	choiceArgs
}

func ifelse(ctx context.Context, job *fn.Job, a ifelseArgs) (value.Value, error) {
	if len(a.Args)%2 == 0 {
		return nil, errors.New("ifelse takes pairs of a target and a value, and then one more value")
	}
	last := len(a.Args) - 1
	return a.choose(ctx, job, a.Args[:last], a.Args[last])
}

type searchByArgs struct {
	Lookup *value.Dict `arg:"lookup,required" doc:"Lists of targets, keyed by name."`
	kindArgs
}

func searchBy(ctx context.Context, job *fn.Job, a searchByArgs) (value.Value, error) {
	var names []value.Value
	for name, targets := range a.Lookup.All() {
		for _, expression := range value.Listed(targets) {
			if matched, err := a.query().matches(ctx, job, expression); err != nil {
				return nil, err
			} else if matched {
				names = append(names, name)
			}
		}
	}
	if names == nil {
		return nil, nil
	}
	return value.NewList(names...), nil
}
