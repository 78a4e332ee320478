package master

import (
	"context"
	"fmt"
	"log/slog"
	"runtime"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/transport"
	"github.com/brine-project/brine/internal/value"
)

// stopGrace is how long requests under way may take once the master is told to stop.
const stopGrace = 5 * time.Second

// saltSide holds the parts that speak Salt's own protocol.
type saltSide struct {
	shared  *sharedKey
	gate    *gate
	replays *replayGuard
	salt    *broadcaster
}

func newSaltSide(_ *value.Dict, o options, own *pki.PrivateKey, peers *peers, bus *event.Bus, log *slog.Logger) (*saltSide, error) {
	shared := newSharedKey(own, o, bus)
	return &saltSide{
		shared: shared, replays: &replayGuard{window: o.RequestTTL}, salt: newBroadcaster(o, own, shared, log),
		gate: &gate{
			options: o, own: own, keys: peers.keys, peers: peers, shared: shared, bus: bus, log: log,
			turns: newTurns(runtime.GOMAXPROCS(0) / 2),
		},
	}, nil
}

// servePorts serves both ports until ctx ends. It calls start when it holds the one, before it opens the other to requests.
func (s *server) servePorts(ctx context.Context, start func() error) error {
	publishPort, err := transport.Listen(ctx, s.address(s.PublishPort))
	if err != nil {
		return fmt.Errorf("cannot open publish_port (is another master running?): %w", err)
	}
	defer publishPort.Close()
	if err := start(); err != nil {
		return err
	}
	requestPort, err := transport.Listen(ctx, s.address(s.RequestPort))
	if err != nil {
		return fmt.Errorf("cannot open ret_port (is another master running?): %w", err)
	}
	s.log.Info("The master is ready", "requests", requestPort.Addr(), "jobs", publishPort.Addr())

	publishing, stop := context.WithCancel(context.WithoutCancel(ctx)) // the last requests may still publish
	var publisher sync.WaitGroup
	publisher.Go(func() { s.salt.out.Serve(publishing, publishPort) })
	limits := transport.Limits{Stranger: s.MaxStrangerSize, Known: s.MaxMessageSize}
	transport.ServeRequests(ctx, requestPort, s, limits, stopGrace, s.log)
	stop()
	publisher.Wait()
	s.log.Info("The master has stopped")
	return nil
}
