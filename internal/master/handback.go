package master

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/saltcache"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/store/open"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// Exported counts what Export has written.
type Exported struct{ Minions, Jobs int }

// Export writes the minions' grains, pillar and mine, and the history, into cachedir as Salt keeps them, for
// Salt to take over. It first imports what is newer there. No master may be running.
func Export(ctx context.Context, opts *value.Dict, log *slog.Logger) (done Exported, err error) {
	o, err := readOptions(opts)
	if err != nil {
		return done, err
	}
	if daemon, err := event.Dial(event.MasterSockets(o.SockDir)); err == nil {
		daemon.Close()
		return done, errors.New("a master is running, and would change what is exported: stop it first")
	}
	own, err := pki.LoadPair(o.PKIDir, pki.MasterPair, o.KeySize)
	if err != nil {
		return done, err
	}
	db, err := open.Store(ctx, opts)
	if err != nil {
		return done, err
	}
	defer db.Close()
	storeKey, keyErr := wire.DeriveKey(own.Derive, storeKeyPurpose)
	name, nameErr := ownName(open.DataDir(opts))
	if err := errors.Join(keyErr, nameErr); err != nil {
		return done, err
	}
	t := takeover{options: o, opts: opts, name: name, db: db, secrets: newKeeper(o, storeKey, db, log), log: log}
	if err := t.importMinions(ctx); err != nil {
		return done, err
	}
	if done.Minions, err = t.exportMinions(ctx); err == nil {
		done.Jobs, err = t.exportHistory(ctx)
	}
	return done, err
}

func (t takeover) exportMinions(ctx context.Context) (int, error) {
	ids, err := t.db.Minions(ctx)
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

func (t takeover) exportMinion(ctx context.Context, id string) error {
	cache := saltcache.Cache{Dir: t.CacheDir}
	results, err := t.db.SharedBy(ctx, id)
	if err == nil {
		err = cache.Write(id, saltcache.Mine, results)
	}
	if err != nil {
		return err
	}
	data, err := t.db.MinionData(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	data, _ = t.secrets.reveal(data) // Salt matches targets against it
	return cache.Write(id, saltcache.Data, value.DictOf("grains", data.Grains, "pillar", data.Pillar))
}

func (t takeover) exportHistory(ctx context.Context) (count int, err error) {
	for job, err := range t.db.Jobs(ctx, time.Time{}, time.Time{}) {
		var returns []store.Return
		if err == nil {
			returns, err = t.db.Returns(ctx, job.JID)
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
