package runner

import (
	"context"
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/secret"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// callForeign runs a state that acts for itself, and takes its word for what happened.
func (c *call) callForeign(ctx context.Context, about *state.Run, args *value.Dict, react bool, result *Result) error {
	dryRun := c.mode != applying
	if c.mode == previewing {
		c.job.Opts().Set("test", true)
		defer c.job.Opts().Set("test", c.run.Test)
	}
	answer, err := c.function.Foreign(secret.Carry(ctx, c.run.Secrets), about, state.ForeignCall{Args: args, Low: c.Value(), DryRun: dryRun, React: react, Builtin: c.callBuiltin})
	if !dryRun {
		c.run.Host.Forget()
	}
	if err != nil {
		return err
	}
	report, _ := answer.(*value.Dict)
	changes, changesFit := report.Get("changes").(*value.Dict)
	if !report.Has("result") || !changesFit {
		return fmt.Errorf("%s must return a mapping with name, result, changes (a mapping) and comment", c.function.Name)
	}
	switch status := report.Get("result"); {
	case status == nil:
		result.Status, c.swept = Pending, true
	case !value.Truthy(status):
		result.Status = Failed
	}
	result.Name, result.Changes, result.JID = report.Get("name"), changes, report.Text("__jid__")
	for _, line := range value.Listed(report.Get("comment")) {
		result.say(value.Str(line))
	}
	for _, warning := range value.Listed(report.Get("warnings")) {
		result.Warnings = append(result.Warnings, value.Str(warning))
	}
	return nil
}

// callBuiltin serves __states__. As in Salt, the inner state has no guards or requisites.
func (c *call) callBuiltin(ctx context.Context, name string, args bind.Args) (*value.Dict, error) {
	function, err := c.run.States.Lookup(name)
	if err != nil {
		return nil, err
	}
	chunk, params := *c.Chunk, function.Signature().Params
	if len(args.Positional) > len(params) {
		return nil, fmt.Errorf("%s takes at most %d positional arguments", name, len(params))
	}
	chunk.Module, chunk.Function, _ = strings.Cut(name, ".")
	chunk.Args = args.Keywords.Clone()
	for i, v := range args.Positional {
		chunk.Args.Set(params[i].Name, v)
	}
	if c.mode == applying {
		c.run.Host.Forget() // the caller may have changed the host since
	}
	inner := *c
	inner.node, inner.args = &node{Chunk: &chunk, function: function}, chunk.Args
	result := newResult(Succeeded, "")
	if err := inner.planAndCarryOut(ctx, false, result); err != nil {
		inner.fail(result, err)
	}
	return value.DictOf("name", result.Name, "result", result.Status.Value(), "changes", result.Changes.Clone(), "comment", result.Comment), nil
}
