package fleet

import (
	"context"
	"time"

	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/rpc"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// countedEvents is how far past a page the events are counted.
const countedEvents = 10_000

// An Event is one of a master's, as shownEvent leaves it.
type Event struct {
	Seq    int64       `json:"seq"`
	Master string      `json:"master_id"`
	Minion string      `json:"minion_id"`
	At     time.Time   `json:"time"`
	Tag    string      `json:"tag"`
	Data   *value.Dict `json:"data"`
}

// maxEventSize bounds the data that is kept of an event, and so a page of them.
const maxEventSize = 64 << 10

// abridged leaves out the fields that do not fit, and counts them.
func abridged(data *value.Dict) *value.Dict {
	kept, room := value.NewDict(0), maxEventSize
	for key, item := range data.All() {
		if packed, err := wire.Marshal(value.DictOf(key, item)); err == nil && len(packed) <= room {
			room -= len(packed)
			kept.Set(key, item)
		}
	}
	if left := data.Len() - kept.Len(); left > 0 {
		kept.Set("_fields_left_out", left)
	}
	return kept
}

const eventColumns = "seq, master, minion, at, tag, data"

type eventFilter struct {
	Tag    string `arg:"tag" doc:"A glob for the tag."`
	Master string `arg:"master_id" doc:"Only this master's."`
	Minion string `arg:"minion_id" doc:"Only those from or about this minion."`
}

func (v view) eventQuery(a eventFilter) *db.Query {
	q := &db.Query{From: "console_events e"}
	q.Given(db.Like("tag"), db.Glob(a.Tag))
	q.Given("master = ?", a.Master)
	q.Given("minion = ?", a.Minion)
	v.scope.Narrow(q, "e")
	return q
}

type eventsArgs struct {
	eventFilter
	rpc.Period
	rpc.Page
}

func (v view) events(ctx context.Context, a eventsArgs) (rpc.List[Event], error) {
	q := v.eventQuery(a.eventFilter)
	a.Narrow(q, "at")
	count, err := db.One[int](ctx, v.DB.Handle, "SELECT COUNT(*) FROM ("+q.Select("1")+" LIMIT ?) AS found", append(q.Args, max(0, a.Number*a.Limit)+countedEvents)...)
	if err != nil {
		return rpc.List[Event]{}, err
	}
	return rpc.SelectOf[Event](ctx, v.DB.Handle, q, eventColumns, a.Page, rpc.Orders{"": "seq DESC", "time": "at, seq"}, count)
}

func (f *Fleet) followEvents(ctx context.Context, _ *access.User, a eventFilter) (rpc.Poll[[]Event], error) {
	cursor, err := lastSeq(ctx, f.DB.Handle)
	return func(ctx context.Context, u *access.User) (*[]Event, error) {
		v, err := f.viewOf(ctx, u)
		if err != nil {
			return nil, err
		}
		head, err := lastSeq(ctx, f.DB.Handle)
		if err != nil {
			return nil, err
		}
		q := v.eventQuery(a)
		q.Where("seq > ? AND seq <= ?", cursor, head)
		events, err := db.All[Event](ctx, f.DB.Handle, q.Select(eventColumns)+" ORDER BY seq LIMIT ?", append(q.Args, newsAtOnce)...)
		if err != nil {
			return nil, err
		}
		if cursor = head; len(events) == newsAtOnce {
			cursor = events[newsAtOnce-1].Seq
		}
		if events == nil {
			return nil, nil
		}
		return &events, nil
	}, err
}
