// Package master is the master daemon. It admits minions by their keys, serves
// them files and pillar, publishes the jobs of local clients, and stores and
// announces the returns.
package master

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/store/sqlite"
	"github.com/brine-project/brine/internal/transport"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
	"github.com/brine-project/brine/internal/wire/outbox"
)

// stopGrace is how long requests under way may take once the master is told to stop.
const stopGrace = 5 * time.Second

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
	if err := pki.MakePrivateDir(DataDir(opts)); err != nil {
		return err
	}
	db, err := sqlite.Open(context.WithoutCancel(ctx), StorePath(opts))
	if err != nil {
		return err
	}
	s, err := newServer(opts, o, bus, db, log)
	if err == nil {
		err = s.serve(ctx)
	}
	return errors.Join(err, db.Close())
}

// server joins the master's parts, each of which owns its own state.
type server struct {
	options
	log       *slog.Logger
	bus       *event.Bus
	peers     *peers
	shared    *sharedKey
	gate      *gate
	replays   *replayGuard
	ledger    *ledger
	roster    *roster
	publisher *publisher
	commands  map[string]command
}

func newServer(opts *value.Dict, o options, bus *event.Bus, db store.Store, log *slog.Logger) (*server, error) {
	keys := pki.Registry{Dir: o.PKIDir}
	if err := errors.Join(keys.Prepare(), os.MkdirAll(o.CacheDir, 0o755)); err != nil {
		return nil, err
	}
	own, err := pki.LoadPair(o.PKIDir, pki.MasterPair, o.KeySize)
	if err != nil {
		return nil, err
	}
	s := &server{options: o, log: log, bus: bus, replays: &replayGuard{window: o.RequestTTL}}
	s.peers = newPeers(keys, db, o.KeyLifetime)
	s.shared = newSharedKey(own, o, bus)
	s.gate = &gate{
		options: o, own: own, keys: keys, peers: s.peers, shared: s.shared, bus: bus, log: log,
		turns: newTurns(runtime.GOMAXPROCS(0) / 2),
	}
	storeKey, err := wire.DeriveKey(own.Derive, "brine store")
	if err != nil {
		return nil, err
	}
	secrets := &keeper{globs: o.SecretGlobs, key: storeKey, db: db, log: log, byMinion: map[string][]string{}}
	s.ledger = &ledger{options: o, db: db, secrets: secrets, bus: bus, log: log, ids: new(jobs.IDs)}
	if s.roster, err = newRoster(opts, o, keys, db, secrets); err != nil {
		return nil, err
	}
	s.publisher = &publisher{
		options: o, own: own, shared: s.shared, roster: s.roster, ledger: s.ledger, secrets: secrets, bus: bus, log: log,
		user: pki.CurrentUser(), secret: wire.NewKey().Text(),
		out: transport.NewPublisher(outbox.Limits{Messages: o.MaxQueuedJobs, Bytes: o.MaxMessageSize}, log),
	}
	content, err := newContent(opts, o, s.roster, secrets, bus, log)
	if err != nil {
		return nil, err
	}
	s.commands = commandTable(content, s.ledger, minionEvents{bus, secrets})
	return s, nil
}

func (s *server) serve(ctx context.Context) error {
	publishPort, err := transport.Listen(ctx, s.address(s.PublishPort))
	if err != nil {
		return fmt.Errorf("cannot open publish_port (is another master running?): %w", err)
	}
	defer publishPort.Close()
	if err := s.invite(); err != nil {
		return err
	}
	requestPort, err := transport.Listen(ctx, s.address(s.RequestPort))
	if err != nil {
		return fmt.Errorf("cannot open ret_port (is another master running?): %w", err)
	}
	s.log.Info("The master is ready", "requests", requestPort.Addr(), "jobs", publishPort.Addr())

	// The rest outlives the request port, so that the last requests can still publish and fire events.
	rest, stopRest := context.WithCancel(context.WithoutCancel(ctx))
	var parts sync.WaitGroup
	parts.Go(func() { s.publisher.out.Serve(rest, publishPort) })
	parts.Go(func() { s.bus.Serve(rest, func(e event.Event) bool { return s.hear(rest, e) }) })
	parts.Go(func() { s.keepTidy(ctx) })
	parts.Go(func() { s.keepInvited(ctx) })
	limits := transport.Limits{Stranger: s.MaxStrangerSize, Known: s.MaxMessageSize}
	transport.ServeRequests(ctx, requestPort, s, limits, stopGrace, s.log)
	stopRest()
	parts.Wait()
	s.log.Info("The master has stopped")
	return nil
}

// invite leaves what local clients need: the secret that lets them publish, and
// a file that Salt's client looks for but never opens.
func (s *server) invite() error {
	return errors.Join(
		pki.WriteFile(pki.ClientKeyFile(s.CacheDir, s.publisher.user), []byte(s.publisher.secret), 0o600),
		pki.WriteFile(filepath.Join(s.SockDir, "publish_pull.ipc"), nil, 0o600),
	)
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
