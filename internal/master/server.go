package master

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"sync"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/link"
	"github.com/brine-project/brine/internal/master/fileservice"
	"github.com/brine-project/brine/internal/master/masking"
	"github.com/brine-project/brine/internal/master/takeover"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/store/open"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// storeKeyPurpose derives the key that seals what the store must not hold in the clear.
const storeKeyPurpose = "brine store"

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
	board     *switchboard
	publisher *publisher
	link      *link.Server
	commands  map[string]command
	routine   *routine
	liaison   *liaison
	takeover  takeover.Takeover
	// Both are nil unless masters can share the store.
	cluster *cluster
	mirror  *mirror
}

func newServer(ctx context.Context, opts *value.Dict, o options, bus *event.Bus, db store.Store, log *slog.Logger) (*server, error) {
	keys := pki.Registry{Dir: o.PKIDir}
	if err := errors.Join(keys.Prepare(), os.MkdirAll(o.CacheDir, 0o755)); err != nil {
		return nil, err
	}
	own, err := pki.LoadPair(o.PKIDir, pki.MasterPair, o.KeySize)
	if err != nil {
		return nil, err
	}
	s := &server{options: o, log: log, bus: bus, peers: newPeers(keys, db, o.KeyLifetime)}
	if err := s.openRecords(ctx, opts, own, db); err != nil {
		return nil, err
	}
	if err := s.openServices(opts, own); err != nil {
		return nil, err
	}
	if s.cluster != nil {
		s.mirror = &mirror{keys: keys, own: own.Public(), cluster: s.cluster, revoked: s.revoked, woken: make(chan struct{}, 1)}
		if err := s.mirror.sync(ctx); err != nil {
			return nil, err
		}
	}
	s.liaison, err = s.newLiaison(ctx, opts, own)
	return s, err
}

// openRecords makes the parts that know of minions and jobs.
func (s *server) openRecords(ctx context.Context, opts *value.Dict, own *pki.PrivateKey, db store.Store) error {
	storeKey, keyErr := wire.DeriveKey(own.Derive, storeKeyPurpose)
	name, nameErr := ownName(open.DataDir(opts))
	err := errors.Join(keyErr, nameErr)
	if err != nil {
		return err
	}
	if shared, ok := db.(store.Shared); ok {
		s.cluster = &cluster{db: shared, name: name, key: storeKey, log: s.log}
	}
	secrets := masking.NewKeeper(s.SecretGlobs, storeKey, db, s.log)
	s.takeover = newTakeover(opts, s.options, name, db, secrets, s.log)
	if err := s.takeover.ImportMinions(ctx); err != nil {
		return fmt.Errorf("importing Salt's cache: %w", err)
	}
	s.ledger = &ledger{
		options: s.options, db: db, secrets: secrets, bus: s.bus, log: s.log, ids: new(jobs.IDs), cluster: s.cluster, unstored: map[string]bool{},
	}
	if s.board, err = newSwitchboard(ctx, name, s.options, s.peers, s.ledger, s.log); err != nil {
		return err
	}
	if s.roster, err = newRoster(opts, s.options, s.peers.keys, db, secrets, s.cluster); err != nil {
		return err
	}
	s.ledger.board, s.ledger.audiences = s.board, &audiences{db: db, targets: s.roster.targets}
	s.peers.spokeSalt = s.board.spokeSalt
	return nil
}

// openServices makes the parts that answer minions and clients.
func (s *server) openServices(opts *value.Dict, own *pki.PrivateKey) (err error) {
	o, bus, log, secrets := s.options, s.bus, s.log, s.ledger.secrets
	if s.saltSide, err = newSaltSide(opts, o, own, s.board, bus, log); err != nil {
		return err
	}
	s.publisher = &publisher{
		options: o, roster: s.roster, ledger: s.ledger, secrets: secrets, salt: s.salt, board: s.board, cluster: s.cluster, bus: bus, log: log,
	}
	if s.content, err = newContent(opts, o, s.roster, secrets, bus, log); err != nil {
		return err
	}
	if s.desk, err = newDesk(opts, o, s.publisher, s.content, log); err != nil {
		return err
	}
	if s.desk.sealKey, err = own.Derive(sealKeyPurpose, 32); err != nil {
		return err
	}
	s.gate.filed = s.desk.noteFiled
	if s.routine, err = s.newRoutine(opts); err != nil {
		return err
	}
	s.desk.office, s.content.office = s.routine.office, s.routine.office
	shaft, events := &mineShaft{roster: s.roster, log: log}, &minionEvents{bus: bus, secrets: secrets, log: log, senders: map[string]*sender{}}
	if err := errors.Join(bind.Decode(opts, shaft), bind.Decode(opts, &events.limits)); err != nil {
		return err
	}
	pushed := &fileservice.Uploads{}
	if err := bind.Decode(opts, pushed); err != nil {
		return err
	}
	s.commands = commandTable(s.ledger, events, pushed, s.content.commands(), s.desk.commands(), shaft.commands(), s.routine.forwarding.commands(events.admit))
	s.link, err = newLinkServer(o, own, s.gate.turns, &links{salt: s.saltSide, peers: s.peers, board: s.board, commands: s.commands, storeID: s.ledger.db.ID(), log: log})
	return err
}

func (s *server) serve(ctx context.Context) error {
	// The rest outlives the request port, so that the last requests can still publish and fire events.
	rest, stopRest := context.WithCancel(context.WithoutCancel(ctx))
	ctx, stop := context.WithCancel(ctx)
	var parts sync.WaitGroup
	defer s.desk.rules.Close()
	defer s.content.rules.Close()
	defer parts.Wait()
	defer stopRest()
	defer s.routine.stop()
	defer stop()
	context.AfterFunc(ctx, s.board.stop)
	return s.servePorts(ctx, func() error {
		if err := errors.Join(s.startMeter(ctx, &parts), s.routine.forwarding.start(ctx), s.desk.invitations.send()); err != nil {
			return err
		}
		parts.Go(func() { s.bus.Serve(rest, func(e event.Event) bool { return s.hear(rest, e) }) })
		parts.Go(func() { s.routine.journal.Serve(rest) })
		s.routine.start()
		parts.Go(func() {
			if err := s.takeover.ImportHistory(ctx); err != nil && ctx.Err() == nil { // first, or an old job could be pruned before its returns are in
				s.log.Error("Salt's job history is not all imported; the next start goes on with it", "error", err)
			}
			s.keepTidy(rest)
		})
		parts.Go(func() { s.keepBeating(rest) })
		parts.Go(func() { s.desk.run(rest) })
		parts.Go(func() { s.content.keepFresh(rest) })
		if s.cluster != nil {
			s.joinCluster(rest, &parts)
		}
		return nil
	})
}

// TakeLink implements transport.Handler.
func (s *server) TakeLink(ctx context.Context, conn net.Conn) {
	if !s.Link {
		conn.Close()
		return
	}
	s.link.Take(ctx, conn)
}
