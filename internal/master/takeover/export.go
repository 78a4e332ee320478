package takeover

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/brine-project/brine/internal/saltcache"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
)

// Exported counts what Export has written.
type Exported struct{ Minions, Jobs int }

// Export writes the minions' grains, pillar and mine, and the history, into cachedir as Salt keeps them.
// It first imports what is newer there.
func (t Takeover) Export(ctx context.Context) (done Exported, err error) {
	if err := t.ImportMinions(ctx); err != nil {
		return done, err
	}
	if done.Minions, err = t.exportMinions(ctx); err == nil {
		done.Jobs, err = t.exportHistory(ctx)
	}
	return done, err
}

func (t Takeover) exportMinions(ctx context.Context) (int, error) {
	ids, err := t.DB.Minions(ctx)
	if err != nil {
		return 0, err
	}
	for _, id := range ids {
		if err := t.exportMinion(ctx, id); err != nil {
			return 0, fmt.Errorf("%s: %w", id, err)
		}
	}
	return len(ids), nil
}

func (t Takeover) exportMinion(ctx context.Context, id string) error {
	cache := saltcache.Cache{Dir: t.CacheDir}
	results, err := t.DB.SharedBy(ctx, id)
	if err == nil {
		err = cache.Write(id, saltcache.Mine, results)
	}
	if err != nil {
		return err
	}
	data, err := t.DB.MinionData(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	data, _ = t.Secrets.Reveal(data) // Salt matches targets against it
	return cache.Write(id, saltcache.Data, value.DictOf("grains", data.Grains, "pillar", data.Pillar))
}

func (t Takeover) exportHistory(ctx context.Context) (count int, err error) {
	for job, err := range t.DB.Jobs(ctx, time.Time{}, time.Time{}) {
		var returns []store.Return
		if err == nil {
			returns, err = t.DB.Returns(ctx, job.JID)
		}
		if err == nil {
			load := job.Load.Clone()
			load.Set("jid", job.JID) // Salt lists no history if one job lacks it
			err = saltcache.Cache{Dir: t.CacheDir}.WriteJob(t.HashType, load, job.Minions, returns...)
		}
		if err != nil {
			return count, fmt.Errorf("the history: %w", err)
		}
		count++
	}
	return count, nil
}
