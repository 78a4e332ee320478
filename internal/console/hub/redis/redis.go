// Package redis is the hub of a console with several instances. While Redis is down, each instance goes on with a hub of its own.
package redis

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hibiken/asynq"
	goredis "github.com/redis/go-redis/v9"

	"github.com/brine-project/brine/internal/console/hub"
	"github.com/brine-project/brine/internal/console/hub/local"
)

const (
	keyPrefix = "brine:console:"
	// patience is the longest that anything waits for Redis, and the time between looks at it.
	patience = time.Second
	// mostUnsent bounds the news that waits for a slow Redis. The rest is lost, as news may be.
	mostUnsent = 1024
)

// A Hub is a hub.Hub in Redis.
type Hub struct {
	options *goredis.Options
	client  *goredis.Client
	queue   *asynq.Client
	own     *local.Hub
	log     *slog.Logger

	id, channel string
	unsent      chan string
	down        atomic.Bool

	stop  context.CancelFunc
	parts sync.WaitGroup
}

var _ hub.Hub = (*Hub)(nil)

// New takes a URL such as redis://:PASSWORD@HOST:6379/0, and connects in the background. The caller must Close the Hub.
func New(url string, log *slog.Logger) (*Hub, error) {
	options, err := goredis.ParseURL(url)
	if err != nil { // whose text may have the password
		return nil, errors.New("the option redis must be a URL such as redis://:PASSWORD@HOST:6379/0, or with rediss:// for TLS")
	}
	options.ContextTimeoutEnabled, options.DialerRetries = true, 1
	ctx, stop := context.WithCancel(context.Background())
	h := &Hub{
		options: options, own: local.New(), log: log, stop: stop, id: rand.Text(), unsent: make(chan string, mostUnsent),
		channel: fmt.Sprintf("%snews:%d", keyPrefix, options.DB), // a server's channels are common to its databases
	}
	h.client = h.connect()
	h.queue = asynq.NewClientFromRedisClient(h.client)
	h.parts.Go(func() { h.watch(ctx) })
	h.parts.Go(func() { h.spread(ctx) })
	h.parts.Go(func() { h.hear(ctx) })
	return h, nil
}

func (h *Hub) connect() *goredis.Client {
	options := *h.options
	return goredis.NewClient(&options)
}

// Close is called after Work has returned.
func (h *Hub) Close() {
	h.stop()
	h.parts.Wait()
	h.client.Close()
}

// Up reports whether Redis answered when it was last asked.
func (h *Hub) Up() bool { return !h.down.Load() }

// try reports whether Redis has done something. After one failure, nothing waits for it until watch finds it well.
func (h *Hub) try(ctx context.Context, do func(context.Context) error) bool {
	return h.Up() && h.attempt(ctx, do)
}

func (h *Hub) attempt(ctx context.Context, do func(context.Context) error) bool {
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := do(limited)
	if err != nil && ctx.Err() == nil && !h.down.Swap(true) {
		h.log.Warn("Lost Redis; going on without it, and more slowly", "error", err)
	}
	return err == nil
}

// watch writes, since a Redis that is full, or has become a replica, still answers a ping.
func (h *Hub) watch(ctx context.Context) {
	probe := func(ctx context.Context) error { return h.client.Set(ctx, keyPrefix+"probe", "", time.Minute).Err() }
	for ; ctx.Err() == nil; pause(ctx) {
		if h.attempt(ctx, probe) && h.down.Swap(false) {
			h.log.Info("Redis is back")
		}
	}
}

func pause(ctx context.Context) {
	select {
	case <-time.After(patience):
	case <-ctx.Done():
	}
}

// Announce implements hub.Hub.
func (h *Hub) Announce(topic string) {
	h.own.Announce(topic)
	select {
	case h.unsent <- topic:
	default:
	}
}

// Listen implements hub.Hub.
func (h *Hub) Listen(ctx context.Context, topic string) <-chan struct{} {
	return h.own.Listen(ctx, topic)
}

func (h *Hub) spread(ctx context.Context) {
	for {
		select {
		case topic := <-h.unsent:
			h.try(ctx, func(ctx context.Context) error { return h.client.Publish(ctx, h.channel, h.id+" "+topic).Err() })
		case <-ctx.Done():
			return
		}
	}
}

// hear passes on the other instances' news. The library subscribes again when it has lost the connection.
func (h *Hub) hear(ctx context.Context) {
	news := h.client.Subscribe(ctx, h.channel)
	context.AfterFunc(ctx, func() { news.Close() })
	for message := range news.Channel() {
		if sender, topic, _ := strings.Cut(message.Payload, " "); sender != h.id {
			h.own.Announce(topic)
		}
	}
}

// Cached implements hub.Hub. maxAge is part of the key, so that Redis alone tells the time.
func (h *Hub) Cached(ctx context.Context, key string, maxAge time.Duration, compute func(context.Context) ([]byte, error)) (data []byte, err error) {
	if maxAge <= 0 {
		return compute(ctx)
	}
	name, found := fmt.Sprintf("%scache:%s:%s", keyPrefix, maxAge, key), false
	answered := h.try(ctx, func(ctx context.Context) error {
		data, err = h.client.Get(ctx, name).Bytes()
		if found = err == nil; errors.Is(err, goredis.Nil) {
			return nil
		}
		return err
	})
	switch {
	case found:
		return data, nil
	case !answered:
		return h.own.Cached(ctx, key, maxAge, compute)
	}
	if data, err = compute(ctx); err == nil {
		h.try(ctx, func(ctx context.Context) error {
			return h.client.Set(ctx, name, data, max(maxAge, time.Millisecond)).Err()
		})
	}
	return data, err
}
