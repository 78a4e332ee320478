package state

import (
	"cmp"
	"context"
	"iter"

	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/schedule"
	"github.com/brine-project/brine/internal/value"
)

type eventArgs struct {
	event.Printing
	Node  string        `arg:"node" default:"master" doc:"Whose bus: master or minion."`
	Since schedule.Past `arg:"since,keyword" doc:"First print the stored events from this time in UTC, or of this age, such as 90m."`
}

func (n Needs) event(ctx context.Context, job *fn.Job, a eventArgs) (value.Value, error) {
	var past iter.Seq2[event.Event, error]
	if !a.Since.IsZero() {
		past = func(yield func(event.Event, error) bool) {
			for e, err := range n.Replay(ctx, a.Since.Time) {
				if !yield(event.Event{Tag: e.Tag, Data: e.Data}, err) {
					return
				}
			}
		}
	}
	return nil, a.Print(ctx, n.Out, event.SocketsOf(a.Node, cmp.Or(a.SockDir, job.Opts().Text("sock_dir")), job.Opts().Text("id")), past)
}
