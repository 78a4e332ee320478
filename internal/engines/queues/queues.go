// Package queues has the engines that turn the messages of a queue into a master's events.
// Each message is acknowledged only once its event is stored, so a crash may repeat one, and loses none.
package queues

import (
	"context"
	"errors"
	"log/slog"

	"github.com/brine-project/brine/internal/engines"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/value"
)

// batch is the most messages that are unacknowledged at a time.
const batch = 100

// Store fires events, and returns nil once all of them are stored.
type Store func(ctx context.Context, events []event.Event) error

// Kinds returns the engines. With a nil store they refuse to run.
func Kinds(store Store) map[string]engines.Kind {
	if store == nil {
		refuse := func(context.Context, *value.Dict, engines.Needs) error {
			return errors.New("a message is acknowledged only once its event is stored: turn the option keep_events on")
		}
		return map[string]engines.Kind{"amqp": refuse, "redis_stream": refuse}
	}
	return map[string]engines.Kind{"amqp": store.listenToAMQP, "redis_stream": store.listenToRedis}
}

// Limit is the argument that both engines have for the size of a message.
type Limit struct {
	MaxSize int `arg:"max_size" default:"1048576"`
}

func (l Limit) admits(size int, log *slog.Logger, message string) bool {
	if size > l.MaxSize {
		log.Error("A message is larger than the engine's max_size, and makes no event", "message", message, "size", size)
	}
	return size <= l.MaxSize
}
