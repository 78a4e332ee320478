package master

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/store"
)

// attendance writes down in the store which minions this master has. Other masters go
// by that for as long as a connection lasts, so a write that fails is kept for another try.
type attendance struct {
	db interface {
		SetPresence(ctx context.Context, master string, p store.Presence) error
	}
	master string
	log    *slog.Logger

	mu     sync.Mutex
	missed map[string]store.Presence
}

func (a *attendance) record(p store.Presence) (stored bool) {
	const patience = 2 * time.Second // jobs flow without the store
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	err := a.db.SetPresence(ctx, a.master, p)
	a.mu.Lock()
	defer a.mu.Unlock()
	switch former, waits := a.missed[p.Minion]; {
	case former.LastSeen.After(p.LastSeen):
	case err == nil:
		delete(a.missed, p.Minion)
	default:
		if a.missed[p.Minion] = p; !waits {
			a.log.Warn("Cannot store a minion's presence; will keep trying", "id", p.Minion, "error", err)
		}
	}
	return err == nil
}

// catchUp records what was missed, until a write fails again.
func (a *attendance) catchUp(ctx context.Context) {
	a.mu.Lock()
	missed := slices.Collect(maps.Values(a.missed))
	a.mu.Unlock()
	for _, p := range missed {
		if ctx.Err() != nil || !a.record(p) {
			return
		}
	}
}
