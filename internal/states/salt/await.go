package salt

import (
	"context"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
)

type awaitArgs struct {
	Name    string        `arg:"name,required" doc:"A glob of tags."`
	Senders []value.Value `arg:"id_list,required" doc:"The ids to wait for."`
	Field   string        `arg:"event_id" default:"id" doc:"The field of an event that has the id, or a list of them."`
	Timeout time.Duration `arg:"timeout" default:"300" doc:"Seconds to wait."`
	Node    string        `arg:"node" default:"master" doc:"Whose bus: master or minion."`
}

func await(ctx context.Context, s step, a awaitArgs) (report, error) {
	if s.DryRun {
		return pending("Would wait for the event %s", a.Name)
	}
	ctx, cancel := context.WithTimeout(ctx, a.Timeout)
	defer cancel()
	opts, waiting, seen := s.Job.Opts(), value.NewSet(a.Senders...), value.NewList()
	r := report{result: true, comment: "Each of the events came."}
	if waiting.Len() == 0 {
		return r, nil
	}
	for e, err := range event.Follow(ctx, event.SocketsOf(a.Node, opts.Text("sock_dir"), opts.Text("id")), nil) {
		if err != nil {
			return r, err
		}
		if !pyre.Fnmatch(a.Name, e.Tag) {
			continue
		}
		ids := e.Data.Get(a.Field)
		if ids == nil {
			ids = e.Data.Dict("data").Get(a.Field)
		}
		for _, id := range value.Listed(ids) {
			if value.Hashable(id) && waiting.Remove(id) {
				seen.Append(id)
				r.changes = value.DictOf("minions_seen", seen)
			}
		}
		if waiting.Len() == 0 {
			return r, nil
		}
	}
	r.result, r.comment = false, "Timeout value reached. No event came from "+strings.Join(target.IDs(value.NewList(waiting.Items()...)), ", ")
	return r, nil
}
