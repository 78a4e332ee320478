// Package event is the runner that fires events, and reads those that are past.
package event

import (
	"context"
	"iter"
	"time"

	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/schedule"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
)

// Replay yields the stored events from a time on.
type Replay func(ctx context.Context, from time.Time) iter.Seq2[store.Event, error]

// New returns the runner's functions.
func New(replay Replay) []*fn.Function {
	doc := fn.RunnerDocs("event")
	return []*fn.Function{
		fn.Acting("send", send, doc("Fire an event on the master.", "send shop/notice '{text: maintenance}'")),
		fn.ReadOnly("replay", replay.list, doc("Return stored events, the earliest first.", "replay 10m 'salt/beacon/*'")),
	}
}

type sendArgs struct {
	Tag  string      `arg:"tag,required" doc:"The event's tag."`
	Data *value.Dict `arg:"data" doc:"Its data."`
}

func send(ctx context.Context, job *fn.Job, a sendArgs) (bool, error) {
	data := a.Data.Clone()
	if metadata := jobs.Caused(ctx, nil); metadata != nil {
		data.Set(jobs.MetadataField, metadata)
	}
	return true, event.Send(event.MasterSockets(job.Opts().Text("sock_dir")), a.Tag, data)
}

type replayArgs struct {
	From  schedule.Past `arg:"since,required" doc:"A time in UTC, such as an event's _stamp, or an age such as 90m."`
	Match string        `arg:"tagmatch" default:"*" doc:"A glob or a regular expression for the tags."`
	To    schedule.Past `arg:"until" doc:"The latest time."`
	Count int           `arg:"count" default:"10000" doc:"The most to return."`
}

func (replay Replay) list(ctx context.Context, _ *fn.Job, a replayArgs) (*value.List, error) {
	found, matches := value.NewList(), pyre.GlobOrRegexp(a.Match)
	for e, err := range replay(ctx, a.From.Time) {
		if err != nil || len(found.Items) >= a.Count || !a.To.IsZero() && e.At.After(a.To.Time) {
			return found, err
		}
		if matches(e.Tag) {
			found.Append(value.DictOf("tag", e.Tag, "data", e.Data))
		}
	}
	return found, nil
}
