// Package test has states with chosen results, for trying out trees and for failing a run on purpose.
package test

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// New returns the module's states.
func New() []*state.Function {
	return []*state.Function{
		fixed("nop", "Do nothing.", true, false),
		fixed("succeed_without_changes", "Succeed, and report no change.", true, false),
		fixed("succeed_with_changes", "Succeed, and report a change.", true, true),
		fixed("fail_without_changes", "Fail, and report no change.", false, false),
		fixed("fail_with_changes", "Fail, and report a change.", false, true),
		state.Watchable("configurable_test_state", planConfigurable, reactConfigurable, fn.Doc{
			Summary: "End with the result, changes, comment and warnings that are given.",
			Example: "odd: {test.configurable_test_state: [{result: false}, {changes: false}]}",
		}),
		state.Watchable("show_notification", planNotification, react, fn.Doc{
			Summary: "Show a text among the results.",
			Example: "notice: {test.show_notification: [{text: Reboot when convenient.}]}",
		}),
		state.Watchable("check_pillar", planPillarCheck, react, fn.Doc{
			Summary: "Fail unless the pillar has the given keys, with the given types.",
			Example: "inputs: {test.check_pillar: [{present: [db]}, {integer: ['db:port']}]}",
		}),
	}
}

type fixedArgs struct {
	Name    string      `arg:"name,required" doc:"Any name."`
	Comment string      `arg:"comment,keyword" doc:"The result's comment."`
	Extra   *value.Dict `arg:",extra"`
}

func fixed(name, summary string, succeeds, changes bool) *state.Function {
	plan := func(_ context.Context, _ *state.Run, a fixedArgs) (state.Plan, error) {
		if succeeds {
			return pretend(true, pretendedChanges(changes), cmp.Or(a.Comment, "Success!"))
		}
		return pretend(false, pretendedChanges(changes), cmp.Or(a.Comment, "Failure!"))
	}
	watch := func(_ context.Context, run *state.Run, a fixedArgs) (state.Plan, error) {
		return reaction(run, true, a.Comment)
	}
	return state.Watchable(name, plan, watch, fn.Doc{Summary: summary, Example: "example: test." + name})
}

func pretendedChanges(wanted bool) *value.Dict {
	if !wanted {
		return nil
	}
	return value.DictOf("testing", value.DictOf("old", "Unchanged", "new", "Something pretended to change"))
}

func pretend(succeeds bool, changes *value.Dict, comment string) (state.Plan, error) {
	var failure error
	if !succeeds {
		failure = state.Verdict(comment)
	}
	if changes == nil {
		return state.Settled("%s", comment), failure
	}
	report := func(context.Context) (state.Outcome, error) { return state.Outcome{Changes: changes}, failure }
	return state.Steps(state.Step{Would: comment, Did: comment, Changes: changes, Report: report}), nil
}

func react[A any](_ context.Context, run *state.Run, _ A) (state.Plan, error) {
	return reaction(run, true, "")
}

// reaction has no step, so that it succeeds in a dry run too, as Salt's does.
func reaction(run *state.Run, succeeds bool, comment string) (state.Plan, error) {
	plan, err := pretend(succeeds, nil, cmp.Or(comment, "Watch statement fired."))
	plan.Changes = value.DictOf("Requisites with changes", value.Strings(run.Triggers))
	return plan, err
}

// chance is true, false, or Random for either.
type chance bool

func (c *chance) UnmarshalValue(v value.Value) error {
	if b, ok := v.(bool); ok {
		*c = chance(b)
	} else if strings.EqualFold(value.Str(v), "random") {
		*c = rand.N(2) == 0
	} else {
		return errors.New("must be true, false or Random")
	}
	return nil
}

type configurableArgs struct {
	Name     string   `arg:"name,required" doc:"Any name."`
	Changes  chance   `arg:"changes" default:"true" doc:"Whether to report a change: true, false or Random."`
	Result   chance   `arg:"result" default:"true" doc:"Whether to succeed: true, false or Random."`
	Comment  string   `arg:"comment" doc:"The result's comment."`
	Warnings []string `arg:"warnings" doc:"The result's warnings."`
}

func planConfigurable(_ context.Context, _ *state.Run, a configurableArgs) (state.Plan, error) {
	plan, err := pretend(bool(a.Result), pretendedChanges(bool(a.Changes)), a.Comment)
	plan.Warnings = a.Warnings
	return plan, err
}

func reactConfigurable(_ context.Context, run *state.Run, a configurableArgs) (state.Plan, error) {
	return reaction(run, bool(a.Result), a.Comment)
}

type notificationArgs struct {
	Name  string      `arg:"name,required" doc:"Any name."`
	Text  bind.Given  `arg:"text" doc:"What to show."`
	Extra *value.Dict `arg:",extra"`
}

func planNotification(_ context.Context, _ *state.Run, a notificationArgs) (state.Plan, error) {
	if !value.Truthy(a.Text.Value) {
		return state.Plan{}, diag.Errorf(diag.Argument, a.Text.Pos, "test.show_notification needs a text to show")
	}
	return state.Settled("%s", value.Str(a.Text.Value)), nil
}
