// Package master is the master daemon. It admits minions by their keys, serves
// them files and pillar, publishes the jobs of local clients, and stores and
// announces the returns.
package master

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"sync"

	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/store/open"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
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
	db, err := open.Store(context.WithoutCancel(ctx), opts)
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
	*saltSide
	log       *slog.Logger
	bus       *event.Bus
	peers     *peers
	content   *content
	desk      *desk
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
	s := &server{options: o, log: log, bus: bus}
	s.peers = newPeers(keys, db, o.KeyLifetime)
	if s.saltSide, err = newSaltSide(opts, o, own, s.peers, bus, log); err != nil {
		return nil, err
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
	s.publisher = &publisher{options: o, roster: s.roster, ledger: s.ledger, secrets: secrets, salt: s.salt, bus: bus, log: log}
	if s.content, err = newContent(opts, o, s.roster, secrets, bus, log); err != nil {
		return nil, err
	}
	if s.desk, err = newDesk(opts, o, s.publisher, log); err != nil {
		return nil, err
	}
	s.commands = commandTable(s.ledger, minionEvents{bus, secrets}, s.content.commands(), s.desk.commands())
	return s, nil
}

func (s *server) serve(ctx context.Context) error {
	// The rest outlives the request port, so that the last requests can still publish and fire events.
	rest, stopRest := context.WithCancel(context.WithoutCancel(ctx))
	var parts sync.WaitGroup
	defer parts.Wait()
	defer stopRest()
	return s.servePorts(ctx, func() error {
		if err := s.desk.invite(); err != nil {
			return err
		}
		parts.Go(func() { s.bus.Serve(rest, func(e event.Event) bool { return s.hear(rest, e) }) })
		parts.Go(func() { s.keepTidy(rest) })
		parts.Go(func() { s.desk.keepInvited(rest) })
		parts.Go(func() { s.content.keepFresh(rest) })
		return nil
	})
}

// TakeLink implements transport.Handler.
func (s *server) TakeLink(_ context.Context, conn net.Conn) { conn.Close() }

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
