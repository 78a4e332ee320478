package redis

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"sync"
	"time"

	"github.com/hibiken/asynq"
	goredis "github.com/redis/go-redis/v9"

	"github.com/brine-project/brine/internal/console/hub"
)

const (
	queueName = "brine-console"
	workers   = 8
	// lookInterval is how often an idle instance asks for a task.
	lookInterval = 250 * time.Millisecond
	// noTimeout replaces asynq's half hour, after which it would give a running task to another instance.
	noTimeout = 365 * 24 * time.Hour
)

// Enqueue implements hub.Hub.
//
// asynq refuses a task's id for as long as it has the task, and keeps one that has used up its retries for
// 90 days. So the retries never run out, and serve only to take over from a worker that was killed.
func (h *Hub) Enqueue(ctx context.Context, task hub.Task) error {
	queued := h.try(ctx, func(ctx context.Context) error {
		_, err := h.queue.EnqueueContext(ctx, asynq.NewTask(task.Kind, []byte(task.ID)),
			asynq.Queue(queueName), asynq.TaskID(fmt.Sprintf("%q%s", task.Kind, task.ID)), asynq.MaxRetry(math.MaxInt32), asynq.Timeout(noTimeout))
		if errors.Is(err, asynq.ErrTaskIDConflict) {
			return nil
		}
		return err
	})
	if queued {
		return nil
	}
	return h.own.Enqueue(ctx, task)
}

// Work implements hub.Hub.
func (h *Hub) Work(ctx context.Context, handle func(context.Context, hub.Task) error) error {
	client := h.connect()
	defer client.Close()
	client.AddHook(brake{ctx})
	server := asynq.NewServerFromRedisClient(client, asynq.Config{
		Concurrency: workers, Queues: map[string]int{queueName: 1}, Logger: queueLog{h.log},
		TaskCheckInterval: lookInterval, DelayedTaskCheckInterval: patience,
		RetryDelayFunc: func(int, error, *asynq.Task) time.Duration { return 0 },
	})
	running := &runningTasks{handle: handle, done: map[hub.Task]chan struct{}{}}
	defer running.all.Wait()
	// A task has Work's context and not asynq's, which ends when Redis is away. One that fails is still due, and is enqueued again.
	err := server.Start(asynq.HandlerFunc(func(_ context.Context, task *asynq.Task) error {
		_ = running.run(ctx, hub.Task{Kind: task.Type(), ID: string(task.Payload())})
		return nil
	}))
	if err != nil {
		return err
	}
	defer server.Shutdown()
	return h.own.Work(ctx, running.run)
}

// runningTasks keeps an instance from running a task twice at once, when both queues have it.
type runningTasks struct {
	handle func(context.Context, hub.Task) error
	all    sync.WaitGroup

	mu   sync.Mutex
	done map[hub.Task]chan struct{}
}

func (r *runningTasks) run(ctx context.Context, task hub.Task) error {
	r.mu.Lock()
	if done := r.done[task]; done != nil {
		r.mu.Unlock()
		<-done
		return nil
	}
	if ctx.Err() != nil {
		r.mu.Unlock()
		return ctx.Err()
	}
	done := make(chan struct{})
	r.done[task] = done
	r.all.Add(1)
	r.mu.Unlock()
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.done, task)
		close(done)
		r.all.Done()
	}()
	return r.handle(ctx, task)
}

// A brake holds up each command that fails, as asynq asks for tasks again at once, and would spin while Redis is down.
type brake struct{ life context.Context }

func (brake) DialHook(next goredis.DialHook) goredis.DialHook { return next }

func (brake) ProcessPipelineHook(next goredis.ProcessPipelineHook) goredis.ProcessPipelineHook {
	return next
}

func (b brake) ProcessHook(next goredis.ProcessHook) goredis.ProcessHook {
	return func(ctx context.Context, command goredis.Cmder) error {
		err := next(ctx, command)
		if command.Name() == "evalsha" && err != nil && !errors.Is(err, goredis.Nil) && !goredis.HasErrorPrefix(err, "NOSCRIPT") {
			pause(b.life)
		}
		return err
	}
}

// queueLog takes asynq's messages as detail: the hub itself says once that Redis is away, and asynq would every few seconds.
type queueLog struct{ log *slog.Logger }

func (l queueLog) Debug(...any)      {}
func (l queueLog) Info(args ...any)  { l.log.Debug("The queue: " + fmt.Sprint(args...)) }
func (l queueLog) Warn(args ...any)  { l.Info(args...) }
func (l queueLog) Error(args ...any) { l.Info(args...) }
func (l queueLog) Fatal(args ...any) { l.log.Error("The queue: " + fmt.Sprint(args...)) }
