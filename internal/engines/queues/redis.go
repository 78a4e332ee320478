package queues

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/brine-project/brine/internal/engines"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/value"
)

type redisArgs struct {
	URL      string `arg:"url,required"`
	Stream   string `arg:"stream,required"`
	Group    string `arg:"group" default:"salt"`
	Consumer string `arg:"consumer"`
	Start    string `arg:"start" default:"0"`
	Tag      string `arg:"tag"`
	Limit
}

func (store Store) listenToRedis(ctx context.Context, args *value.Dict, needs engines.Needs) error {
	a, err := engines.Bind[redisArgs]("redis_stream", args)
	a.Tag, a.Consumer = cmp.Or(a.Tag, "salt/engines/redis_stream/"+a.Stream), cmp.Or(a.Consumer, needs.ID)
	if err := cmp.Or(err, event.CheckTag(a.Tag)); err != nil {
		return err
	}
	options, err := redis.ParseURL(a.URL)
	if err != nil { // which would repeat the password
		return errors.New("url must be like redis://USER:PASSWORD@HOST:PORT/DB, with any other punctuation percent-encoded")
	}
	options.MaxRetries = -1 // a read whose reply was lost leaves entries pending, which only a new start looks for
	client := redis.NewClient(options)
	defer client.Close()
	defer context.AfterFunc(ctx, func() { client.Close() })()
	if err := client.XGroupCreateMkStream(ctx, a.Stream, a.Group, a.Start).Err(); err != nil && !redis.HasErrorPrefix(err, "BUSYGROUP") {
		return err
	}
	needs.Log.Info("Listening to a Redis stream", "stream", a.Stream)
	const pending, fresh = "0", ">"
	for from := pending; ; {
		read, err := client.XReadGroup(ctx, &redis.XReadGroupArgs{
			Group: a.Group, Consumer: a.Consumer, Streams: []string{a.Stream, from}, Count: batch, Block: 10 * time.Second,
		}).Result()
		if err != nil && !errors.Is(err, redis.Nil) {
			return err
		}
		if len(read) == 0 || len(read[0].Messages) == 0 {
			from = fresh
			continue
		}
		events, ids := a.eventsOf(read[0].Messages, from == pending, needs)
		if err := store(ctx, events); err != nil {
			return err
		}
		if err := client.XAck(ctx, a.Stream, a.Group, ids...).Err(); err != nil {
			return err
		}
	}
}

// eventsOf also gives the ids of the entries that make none: they stay in the stream, or were deleted while they were pending.
func (a redisArgs) eventsOf(entries []redis.XMessage, redelivered bool, needs engines.Needs) (events []event.Event, ids []string) {
	for _, entry := range entries {
		fields, size := value.NewDict(len(entry.Values)), 0
		for _, name := range slices.Sorted(maps.Keys(entry.Values)) {
			text, _ := entry.Values[name].(string)
			fields.Set(engines.TextOrBytes(name), engines.TextOrBytes(text))
			size += len(name) + len(text)
		}
		if ids = append(ids, entry.ID); fields.Len() > 0 && a.admits(size, needs.Log, entry.ID) {
			events = append(events, event.Event{Tag: a.Tag, Data: value.DictOf("stream", a.Stream, "message_id", entry.ID, "redelivered", redelivered, "data", fields)})
		}
	}
	return events, ids
}
