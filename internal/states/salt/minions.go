package salt

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/dispatch"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
)

// fleetArgs are those of the steps that run on minions.
type fleetArgs struct {
	dispatch.Aim
	dispatch.Manner
	Tolerated value.Value `arg:"fail_minions" doc:"Minions whose failure does not count."`
	AllowFail int         `arg:"allow_fail" doc:"How many others may fail."`
	Others    *value.Dict `arg:",extra"`
}

// warnings names the arguments that Salt passes over in silence, such as a misspelt batch.
func (a fleetArgs) warnings() *value.List {
	warnings := value.NewList()
	for _, name := range a.Others.Names() {
		warnings.Append("The argument '" + name + "' means nothing to this state, and was not used.")
	}
	return warnings
}

func (s step) gather(ctx context.Context, a fleetArgs, function string, args bind.Args) ([]client.Return, error) {
	a.FailHard = a.FailHard || s.Low.Get("failhard") == true || value.Truthy(s.Job.Opts().Get("failhard"))
	return s.master.Gather(ctx, dispatch.Request{Aim: a.Aim, Manner: a.Manner, Function: function, Args: args})
}

// judge sums up the returns, of which failed tells the bad ones.
func (a fleetArgs) judge(returns []client.Return, failed func(client.Return) bool, failure, success string) report {
	var r report
	var culprits, reasons []string
	tolerated := target.IDs(a.Tolerated)
	for _, ret := range returns {
		r.jid = cmp.Or(r.jid, ret.JID)
		if ret.Outcome != client.Returned {
			reasons = append(reasons, ret.Minion+": "+strings.ReplaceAll(ret.Reason(), "\n", " "))
		}
		if (ret.Outcome != client.Returned || failed(ret)) && !slices.ContainsFunc(tolerated, func(id string) bool { return strings.TrimSpace(id) == ret.Minion }) {
			culprits = append(culprits, ret.Minion)
		}
	}
	if r.result, r.comment = true, success; len(culprits) > a.AllowFail {
		r.result, r.comment = false, failure+strings.Join(culprits, ", ")
	} else if len(culprits) > 0 {
		r.comment += " It failed, within allow_fail, on " + strings.Join(culprits, ", ") + "."
	}
	r.comment = strings.Join(append([]string{r.comment}, reasons...), "\n")
	return r
}

// present leaves out the minions that never answered.
func present(returns []client.Return) []client.Return {
	return slices.DeleteFunc(returns, func(ret client.Return) bool {
		return ret.Outcome == client.NotConnected || ret.Outcome == client.NoResponse
	})
}

func resultOf(ret client.Return) value.Value {
	if ret.Outcome != client.Returned {
		return false
	}
	return ret.Value
}

type stateArgs struct {
	Name string `arg:"name,required" doc:"A name for the step."`
	fleetArgs
	Highstate  bool        `arg:"highstate" doc:"Apply the highstate."`
	SLS        value.Value `arg:"sls" doc:"Or these SLS files."`
	Top        string      `arg:"top" doc:"Or the highstate of this top file."`
	Saltenv    value.Value `arg:"saltenv" doc:"The file server environment."`
	Pillar     value.Value `arg:"pillar" doc:"Data to lay over the minions' pillar."`
	Pillarenv  value.Value `arg:"pillarenv" doc:"The only pillar environment to read."`
	Exclude    value.Value `arg:"exclude" doc:"SLS names or IDs to leave out."`
	Test       value.Value `arg:"test" doc:"Have the minions make a dry run."`
	Concurrent bool        `arg:"concurrent" doc:"Run beside another state run."`
	Queue      value.Value `arg:"queue" doc:"Wait for one that is under way."`
	Expect     bool        `arg:"expect_minions" default:"true" doc:"Fail if no minion matches, or one is not there."`
}

func (a stateArgs) call(dryRun bool) (function string, args bind.Args, err error) {
	args.Keywords = value.DictOf("queue", value.Truthy(a.Queue), "concurrent", a.Concurrent)
	if dryRun {
		a.Test = true
	}
	for name, v := range value.DictOf("test", a.Test, "pillar", a.Pillar, "pillarenv", a.Pillarenv, "saltenv", a.Saltenv, "exclude", a.Exclude).All() {
		if v != nil {
			args.Keywords.Set(name, v)
		}
	}
	switch {
	case a.Highstate:
		return "state.highstate", args, nil
	case a.Top != "":
		function, args.Positional = "state.top", []value.Value{a.Top}
	case value.Truthy(a.SLS):
		function, args.Positional = "state.sls", []value.Value{strings.Join(target.IDs(a.SLS), ",")}
	default:
		err = errors.New("salt.state needs sls, top or `highstate: true`")
	}
	return function, args, err
}

func applyStates(ctx context.Context, s step, a stateArgs) (report, error) {
	function, args, err := a.call(s.DryRun)
	if err != nil {
		return report{}, err
	}
	returns, err := s.runStates(ctx, a, function, args)
	if !a.Expect {
		returns = present(returns)
	}
	if err != nil || len(returns) == 0 {
		return report{result: !a.Expect, comment: "No minions returned"}, err
	}
	failed := func(ret client.Return) bool { return ret.Retcode != 0 }
	r, changes := a.judge(returns, failed, "Run failed on minions: ", "States ran successfully."), value.NewDict(0)
	for _, ret := range returns {
		if failed(ret) || changedAny(ret.Value) {
			changes.Set(ret.Minion, resultOf(ret))
		}
	}
	if changes.Len() > 0 {
		r.changes = value.DictOf("out", "highstate", "ret", changes)
		if r.result == true && value.Truthy(args.Keywords.Get("test")) {
			r.result = nil
		}
	}
	return r, nil
}

// runStates runs them on a masterless minion itself, whatever the target.
func (s step) runStates(ctx context.Context, a stateArgs, function string, args bind.Args) ([]client.Return, error) {
	opts := s.Job.Opts()
	if opts.Text("__role") == "master" || opts.Text("file_client") != "local" {
		return s.gather(ctx, a.fleetArgs, function, args)
	}
	args.Keywords.Set("concurrent", true) // the orchestration has the turn
	job := s.Job.Fork()
	result, err := job.Call(ctx, function, args)
	return []client.Return{{Minion: opts.Text("id"), Outcome: client.Returned, Retcode: job.Retcode(), Value: result}}, err
}

func changedAny(results value.Value) bool {
	byKey, _ := results.(*value.Dict)
	for _, result := range byKey.All() {
		if fields, _ := result.(*value.Dict); value.Truthy(fields.Get("changes")) || fields.Has("result") && fields.Get("result") == nil {
			return true
		}
	}
	return false
}

type functionArgs struct {
	Name string `arg:"name,required" doc:"The function."`
	fleetArgs
	Args   value.Value `arg:"arg" doc:"Its arguments."`
	Kwargs *value.Dict `arg:"kwarg" doc:"Its keyword arguments."`
	Judge  string      `arg:"fail_function" doc:"An execution function that is given each result, and is false for a bad one."`
	Expect bool        `arg:"expect_minions" doc:"Fail if a minion is not there."`
}

func callFunction(ctx context.Context, s step, a functionArgs) (report, error) {
	if s.DryRun {
		return pending("Would run %s on %s", a.Name, value.Str(a.Target))
	}
	if words, ok := a.Args.(string); ok {
		a.Args = value.Strings(strings.Fields(words))
	}
	returns, err := s.gather(ctx, a.fleetArgs, a.Name, bind.Args{Positional: value.Listed(a.Args), Keywords: a.Kwargs})
	if !a.Expect {
		returns = present(returns)
	}
	if err != nil || len(returns) == 0 {
		return report{result: false, comment: "No minions responded"}, err
	}
	r := a.judge(returns, func(ret client.Return) bool {
		if bad := ret.Retcode != 0 || ret.Value == false; bad || a.Judge == "" {
			return bad
		}
		verdict, fault := s.Job.Call(ctx, a.Judge, bind.Positional(ret.Value))
		err = cmp.Or(err, fault)
		return !value.Truthy(verdict)
	}, "Running function "+a.Name+" failed on minions: ", "Function ran successfully.")
	results := value.NewDict(len(returns))
	for _, ret := range returns {
		results.Set(ret.Minion, resultOf(ret))
	}
	r.changes = value.DictOf("ret", results)
	return r, err
}
