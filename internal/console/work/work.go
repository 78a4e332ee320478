// Package work runs the console's background tasks: it finds in the database what is due, and serves the hub's queue.
package work

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/console/hub"
)

// Topic is the news that has the instances look for due work at once, rather than within a second.
const Topic = "work"

// A Kind is one sort of task.
type Kind struct {
	Name string
	// Due returns the ids of the tasks that are to be done now. It is asked every second, so it reads an index.
	Due func(ctx context.Context) ([]string, error)
	// Do does one, after which it is no longer due. It may be called twice, or cut short, and must then do nothing twice.
	Do func(ctx context.Context, id string) error
}

// Run works until ctx ends.
func Run(ctx context.Context, h hub.Hub, log *slog.Logger, kinds []Kind) {
	var serving sync.WaitGroup
	defer serving.Wait()
	serving.Go(func() {
		for ctx.Err() == nil {
			err := h.Work(ctx, func(ctx context.Context, task hub.Task) error { return do(ctx, log, kinds, task) })
			if err != nil && ctx.Err() == nil {
				log.Error("Cannot serve the queue of background work; will keep trying", "error", err)
			}
			Pause(ctx, nil, 5*time.Second)
		}
	})
	news := h.Listen(ctx, Topic)
	for failing := false; Pause(ctx, news, time.Second); {
		err := sweep(ctx, h, kinds)
		if err != nil && !failing && ctx.Err() == nil {
			log.Error("Cannot queue the work that is due; will keep trying", "error", err)
		}
		failing = err != nil
	}
}

// Pause waits for news, or else for a time. It returns false when ctx has ended.
func Pause(ctx context.Context, news <-chan struct{}, atMost time.Duration) bool {
	select {
	case <-news:
	case <-time.After(atMost):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

func sweep(ctx context.Context, h hub.Hub, kinds []Kind) (failures error) {
	for _, kind := range kinds {
		ids, err := kind.Due(ctx)
		for i := 0; i < len(ids) && err == nil; i++ {
			err = h.Enqueue(ctx, hub.Task{Kind: kind.Name, ID: ids[i]})
		}
		failures = errors.Join(failures, err)
	}
	return failures
}

func do(ctx context.Context, log *slog.Logger, kinds []Kind, task hub.Task) error {
	i := slices.IndexFunc(kinds, func(k Kind) bool { return k.Name == task.Kind })
	if i < 0 {
		return fmt.Errorf("this version of Brine has no task %q", task.Kind)
	}
	_, err := fault.Guarded(func() (any, error) { return nil, kinds[i].Do(ctx, task.ID) })
	if err != nil && ctx.Err() == nil {
		log.Error("A background task failed, and will be tried again", "kind", task.Kind, "id", task.ID, "error", err)
	}
	return err
}
