// Package master is the master daemon. It admits minions by their keys, serves
// them files and pillar, publishes the jobs of local clients, and stores and
// announces the returns.
package master

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/host/memory"
	"github.com/brine-project/brine/internal/store/open"
	"github.com/brine-project/brine/internal/value"
)

// Run runs a master until ctx ends. Once its request port takes connections, all of it is ready.
func Run(ctx context.Context, opts *value.Dict, log *slog.Logger) error {
	o, err := readOptions(opts)
	if err != nil {
		return err
	}
	bus, err := event.Listen(event.MasterSockets(o.SockDir), log) // first, as it refuses a second master
	if err != nil {
		return err
	}
	defer bus.Close()
	trimmer := memory.NewTrimmer(2 * time.Second)
	defer trimmer.Stop()
	bus.Watch(func(event.Event) { trimmer.Busy() })
	db, err := open.Store(context.WithoutCancel(ctx), opts)
	if err != nil {
		return err
	}
	s, err := newServer(context.WithoutCancel(ctx), opts, o, bus, db, log)
	if err == nil {
		err = errors.Join(s.serve(ctx), s.liaison.close(context.WithoutCancel(ctx)))
	}
	return errors.Join(err, db.Close())
}

// turns bounds how many goroutines do one kind of costly work at once.
type turns chan struct{}

func newTurns(n int) turns { return make(turns, max(n, 1)) }

func (t turns) take(ctx context.Context) error {
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t turns) release() { <-t }
