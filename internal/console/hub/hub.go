// Package hub is what the instances of a console share besides their database: news, a cache and a queue of work.
// Nothing in it is the only copy. When it fails or is emptied, the console is slower, and loses nothing.
package hub

import (
	"context"
	"time"
)

// A Hub is safe for concurrent use.
type Hub interface {
	// Announce tells the listeners of every instance that the database has something new on a topic. It does not wait.
	Announce(topic string)
	// Listen returns a channel that is ready after an Announce, until ctx ends. News can be lost, so a listener also looks every few seconds.
	Listen(ctx context.Context, topic string) <-chan struct{}

	// Cached returns what was computed for a key within maxAge, or else computes it.
	Cached(ctx context.Context, key string, maxAge time.Duration, compute func(context.Context) ([]byte, error)) ([]byte, error)

	// Enqueue adds a task, unless one with its Kind and ID waits or runs. What is due is recorded in the database,
	// and is enqueued again and again until it is done.
	Enqueue(ctx context.Context, task Task) error
	// Work runs tasks until ctx ends. One may run twice, so its handler must do nothing twice.
	Work(ctx context.Context, handle func(context.Context, Task) error) error
}

// A Task is a piece of background work. Its details are in the database.
type Task struct{ Kind, ID string }
