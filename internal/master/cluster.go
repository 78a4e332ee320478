package master

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// The kinds of message between masters.
const (
	relayedJob   = "job"
	relayedEvent = "event"
	relayedData  = "data" // a minion's grains or pillar have changed
	relayedKeys  = "keys"
)

const (
	beatInterval = 2 * time.Second
	// beatLease is how long the minions of a master that has died still count as connected.
	beatLease = 7 * time.Second
)

// A cluster is the other masters that share the store. A nil *cluster is none.
type cluster struct {
	db   store.Shared
	name string
	key  *wire.Key // jobs and returns pass through the database unmasked, and so sealed
	log  *slog.Logger
}

// ownName returns what tells this master from others on its store. It is made once, at random.
func ownName(dataDir string) (string, error) {
	path := filepath.Join(dataDir, "name")
	name, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		name = []byte(rand.Text())
		err = errors.Join(pki.MakePrivateDir(dataDir), pki.WriteFile(path, name, 0o600))
	}
	return string(name), err
}

func (c *cluster) tell(ctx context.Context, kind string, message *value.Dict) {
	if c == nil {
		return
	}
	message.Update(value.DictOf("kind", kind, "from", c.name))
	sealed, err := c.key.Seal(message, "")
	if err == nil {
		err = c.db.Tell(context.WithoutCancel(ctx), []byte(sealed))
	}
	if err != nil {
		c.log.Error("Cannot tell the other masters", "of", kind, "error", err)
	}
}

// presence returns who is connected to any master, or nil when that is unknown.
func (c *cluster) presence(ctx context.Context) map[string]store.Presence {
	if c == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, beatInterval)
	defer cancel()
	all, err := c.db.Presence(ctx)
	if err != nil {
		c.log.Error("Cannot learn which minions the other masters have", "error", err)
		return nil
	}
	return all
}

// listen gives the other masters' messages to take until ctx ends. It calls listening whenever it may have missed some.
func (c *cluster) listen(ctx context.Context, listening func(), take func(*value.Dict)) {
	for reported := false; ; pause(ctx, time.Second) {
		err := c.db.Hear(ctx, func() { reported = false; listening() }, func(sealed []byte) {
			if message, err := c.key.OpenDict(value.Bytes(sealed)); err != nil {
				c.log.Warn("Dropped a message from the store", "reason", err)
			} else if message.Text("from") != c.name {
				take(message)
			}
		})
		if ctx.Err() != nil {
			return
		}
		if !reported {
			c.log.Error("Lost the store, and with it the other masters; will keep trying", "error", err)
			reported = true
		}
	}
}

// joinCluster makes this master act as one with the others, until ctx ends.
func (s *server) joinCluster(ctx context.Context, parts *sync.WaitGroup) {
	parts.Go(func() { s.mirror.run(ctx) })
	parts.Go(func() {
		s.cluster.listen(ctx, func() {
			s.log.Info("Listening to the other masters")
			s.mirror.wake()
			s.roster.unloadAll()
		}, func(message *value.Dict) { s.hearMaster(ctx, message) })
	})
}

func (s *server) hearMaster(ctx context.Context, message *value.Dict) {
	s.liaison.grown(message.Text("from"))
	switch message.Text("kind") {
	case relayedJob:
		if err := s.publisher.relay(ctx, message); err != nil {
			s.log.Error("Cannot pass on another master's job", "jid", message.Dict("job").Text("jid"), "error", err)
		}
	case relayedEvent:
		tag, data := message.Text("tag"), message.Dict("data")
		if tag == jobs.ReturnTag(data.Text("jid"), data.Text("id")) {
			s.board.returned(data.Text("jid"), data.Text("id"))
		}
		s.bus.Echo(tag, data)
	case relayedData:
		s.roster.unload(message.Text("id"))
		s.roster.secrets.Forget(message.Text("id"))
	case relayedKeys:
		s.mirror.wake()
	}
}

// keepBeating vouches for this master's connections. Alone, that only dates them after a crash, so it is rare.
func (s *server) keepBeating(ctx context.Context) {
	interval, lease := tidyInterval, 2*tidyInterval
	if s.cluster != nil {
		interval, lease = beatInterval, beatLease
	}
	var catchingUp sync.WaitGroup // apart from the beats, as a large fleet may take longer than the lease
	defer catchingUp.Wait()
	catchingUp.Go(func() {
		for ; ctx.Err() == nil; pause(ctx, interval) {
			s.board.attendance.catchUp(ctx)
		}
	})
	for ; ctx.Err() == nil; pause(ctx, interval) {
		if err := s.board.db.Beat(ctx, s.board.name, lease); err != nil {
			s.log.Debug("Cannot tell the store that this master lives", "error", err)
		}
	}
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
