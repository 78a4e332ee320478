//go:build integration

package hub_test

import (
	"context"
	"log/slog"
	"sync/atomic"
	"testing"

	"github.com/brine-project/brine/internal/console/hub"
	"github.com/brine-project/brine/internal/console/hub/redis"
	"github.com/brine-project/brine/internal/console/hub/redis/redistest"
)

func newRedisHub(t *testing.T, server *redistest.Server) *redis.Hub {
	h, err := redis.New(server.URL, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(h.Close)
	return h
}

func TestTheRedisHub(t *testing.T) {
	server := redistest.Start(t)
	a, b := newRedisHub(t, server), newRedisHub(t, server)
	t.Run("with Redis", func(t *testing.T) { testContract(t, a, b) })
	server.Freeze()
	t.Run("while it hangs", func(t *testing.T) { testContract(t, a, a) })
	server.Kill()
	t.Run("while it is down", func(t *testing.T) { testContract(t, b, b) })
	server.Resume(t)
	await(t, "both to find it", func() bool { return a.Up() && b.Up() })
	t.Run("once it is back", func(t *testing.T) { testContract(t, a, b) })
}

func TestAWorkerOutlastsRedis(t *testing.T) {
	server := redistest.Start(t)
	worker, other := newRedisHub(t, server), newRedisHub(t, server)
	var done atomic.Int64
	work(t, func(context.Context, hub.Task) error { done.Add(1); return nil }, worker)
	enqueue(t, other, hub.Task{Kind: "before"})
	await(t, "the first task", func() bool { return done.Load() == 1 })
	server.Kill()
	await(t, "the loss", func() bool { return !other.Up() && !worker.Up() })
	server.Resume(t)
	await(t, "Redis", other.Up)
	enqueue(t, other, hub.Task{Kind: "after"})
	await(t, "the second task", func() bool { return done.Load() == 2 })
}
