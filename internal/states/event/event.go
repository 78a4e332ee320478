// Package event fires events from a state run.
package event

import (
	"context"
	"errors"

	"github.com/brine-project/brine/internal/fn"
	module "github.com/brine-project/brine/internal/modules/event"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type args struct {
	Tag string `arg:"name,required" doc:"The event's tag."`
	module.Content
	Show bool `arg:"show_changed,keyword" default:"true" doc:"Report the event as a change."`
}

// New returns the module's states.
func New(request module.Request) []*state.Function {
	send := func(_ context.Context, run *state.Run, a args) (state.Plan, error) {
		step := state.Step{Would: "Would fire " + a.Tag, Did: "Fired " + a.Tag, Report: func(ctx context.Context) (state.Outcome, error) {
			sent, err := request.Send(ctx, run.Job, module.SendArgs{Tag: a.Tag, Content: a.Content})
			if err == nil && !sent {
				err = errors.New("there is no master, and salt-minion is not running")
			}
			return state.Outcome{}, err
		}}
		if a.Show {
			step.Changes = value.DictOf("tag", a.Tag, "data", a.Data)
		}
		return state.Steps(step), nil
	}
	wait := func(context.Context, *state.Run, args) (state.Plan, error) { return state.Plan{}, nil }
	doc := func(summary, name string) fn.Doc {
		return fn.Doc{Summary: summary, Example: "shop/configured:\n  event." + name + ":\n    - data: {port: 8080}"}
	}
	return []*state.Function{
		state.Watchable("send", send, send, doc("Fire an event on the master.", "send")),
		state.Watchable("fire_master", send, send, doc("Another name for event.send.", "fire_master")),
		state.Watchable("wait", wait, send, doc("Fire an event on the master when a watched state has changed.", "wait")),
	}
}
