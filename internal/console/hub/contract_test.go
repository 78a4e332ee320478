package hub_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/console/hub"
	"github.com/brine-project/brine/internal/console/hub/local"
)

func TestTheLocalHub(t *testing.T) {
	h := local.New()
	testContract(t, h, h)
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for ", what)
		}
	}
}

// work has each hub serve its queue until the test ends.
func work(t *testing.T, handle func(context.Context, hub.Task) error, hubs ...hub.Hub) {
	var working sync.WaitGroup
	t.Cleanup(working.Wait)
	for _, h := range hubs {
		working.Go(func() {
			if err := h.Work(t.Context(), handle); err != nil {
				t.Error(err)
			}
		})
	}
}

func enqueue(t *testing.T, h hub.Hub, task hub.Task) {
	t.Helper()
	if err := h.Enqueue(t.Context(), task); err != nil {
		t.Fatal(err)
	}
}

// testContract takes two instances' hubs.
func testContract(t *testing.T, a, b hub.Hub) {
	t.Run("news", func(t *testing.T) { testNews(t, a, b) })
	t.Run("cache", func(t *testing.T) { testCache(t, a, b) })
	t.Run("queue", func(t *testing.T) { testQueue(t, a, b) })
}

func testNews(t *testing.T, a, b hub.Hub) {
	here, there, other := a.Listen(t.Context(), "a topic"), b.Listen(t.Context(), "a topic"), b.Listen(t.Context(), "another")
	await(t, "the news", func() bool {
		a.Announce("a topic")
		return len(here) > 0 && len(there) > 0
	})
	if len(other) > 0 {
		t.Error("a listener had another topic's news")
	}
}

func testCache(t *testing.T, a, b hub.Hub) {
	computed := 0
	ask := func(h hub.Hub, key string, maxAge time.Duration, fault error) string {
		data, err := h.Cached(t.Context(), t.Name()+key, maxAge, func(context.Context) ([]byte, error) {
			computed++
			return fmt.Append(nil, computed), fault
		})
		if err != nil {
			return err.Error()
		}
		return string(data)
	}
	got := fmt.Sprint([]string{ask(a, "k", time.Hour, errors.New("fault")), ask(a, "k", time.Hour, nil), ask(b, "k", time.Hour, nil), ask(b, "other", time.Hour, nil)})
	if got != "[fault 2 2 3]" {
		t.Errorf("the answers are %s", got)
	}
	first := ask(a, "k", 20*time.Millisecond, nil)
	await(t, "an answer to grow old", func() bool { return ask(b, "k", 20*time.Millisecond, nil) != first })
}

func testQueue(t *testing.T, a, b hub.Hub) {
	var slow, failing, quick atomic.Int64
	release := make(chan struct{})
	enqueue(t, a, hub.Task{Kind: "slow", ID: "1"})
	enqueue(t, b, hub.Task{Kind: "slow", ID: "1"})
	work(t, func(ctx context.Context, task hub.Task) error {
		switch task {
		case hub.Task{Kind: "slow", ID: "1"}:
			slow.Add(1)
			select {
			case <-release:
			case <-ctx.Done():
			}
		case hub.Task{Kind: "failing", ID: "1"}:
			failing.Add(1)
			return errors.New("fault")
		default:
			quick.Add(1)
		}
		return nil
	}, a, b)
	await(t, "the slow task", func() bool { return slow.Load() > 0 })
	enqueue(t, b, hub.Task{Kind: "slow", ID: "1"})
	enqueue(t, b, hub.Task{Kind: "slow", ID: "2"})
	await(t, "a task beside it", func() bool { return quick.Load() == 1 })
	await(t, "a task that failed to be taken again", func() bool {
		enqueue(t, a, hub.Task{Kind: "failing", ID: "1"})
		return failing.Load() > 1
	})
	if slow.Load() != 1 {
		t.Errorf("a task that waited or ran was begun %d times", slow.Load())
	}
	close(release)
	await(t, "a task that has ended to be taken again", func() bool {
		enqueue(t, a, hub.Task{Kind: "slow", ID: "1"})
		return slow.Load() > 1
	})
}
