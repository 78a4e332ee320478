package master

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/audit"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

const tidyInterval = 10 * time.Minute

// keepTidy forgets old jobs and removed minions, now and then at intervals.
func (s *server) keepTidy(ctx context.Context) {
	interval := tidyInterval
	if s.KeepJobsFor > 0 {
		interval = min(interval, max(s.KeepJobsFor, time.Second))
	}
	for ; ctx.Err() == nil; pause(ctx, interval) {
		if err := errors.Join(s.ledger.prune(ctx), s.forgetRemoved(ctx)); err != nil && ctx.Err() == nil {
			s.log.Error("Cannot clear away old records", "error", err)
		}
	}
}

// forgetRemoved catches the keys that were removed by hand, or while the master was down.
func (s *server) forgetRemoved(ctx context.Context) error {
	ids, err := s.roster.db.Minions(ctx)
	for _, id := range ids {
		err = errors.Join(err, s.forgetUnlessAccepted(ctx, id))
	}
	return err
}

func (s *server) forgetUnlessAccepted(ctx context.Context, id string) error {
	if _, err := s.roster.keys.Stat(pki.Accepted, id); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	s.peers.forget(id)
	s.board.forget(id)
	if s.KeepRemovedData {
		return nil
	}
	return s.roster.forget(ctx, id)
}

// revoked acts on a key that another master has removed or replaced, as salt-key would have here.
func (s *server) revoked(_ context.Context, id string) error {
	s.peers.forget(id)
	s.board.forget(id)
	s.roster.unload(id)
	return pki.RequestRotation(s.CacheDir)
}

// hear sees each event that a local program fires, and reports whether readers may.
func (s *server) hear(ctx context.Context, e event.Event) bool {
	s.desk.overhear(ctx, e)
	if id, changed := strings.CutPrefix(e.Tag, "minion/refresh/"); changed {
		s.roster.unload(id)
		s.cluster.tell(ctx, relayedData, value.DictOf("id", id))
	}
	if e.Tag == pki.KeyEventTag {
		if s.mirror != nil {
			s.mirror.wake()
		}
		if err := s.forgetUnlessAccepted(ctx, e.Data.Text("id")); err != nil {
			s.log.Error("Cannot forget a removed minion", "error", err)
		}
	}
	return e.Tag != audit.APITag
}
