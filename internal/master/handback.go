package master

import (
	"context"
	"errors"
	"log/slog"

	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/master/masking"
	"github.com/brine-project/brine/internal/master/takeover"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/store/open"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// Export hands the store's data back to Salt. No master may be running.
func Export(ctx context.Context, opts *value.Dict, log *slog.Logger) (done takeover.Exported, err error) {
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
	return newTakeover(opts, o, name, db, masking.NewKeeper(o.SecretGlobs, storeKey, db, log), log).Export(ctx)
}

func newTakeover(opts *value.Dict, o options, name string, db store.Store, secrets *masking.Keeper, log *slog.Logger) takeover.Takeover {
	return takeover.Takeover{
		Opts: opts, Name: name, DB: db, Secrets: secrets, Log: log,
		KeepMinionData: o.KeepMinionData, KeepJobs: o.KeepJobs, KeepJobsFor: o.KeepJobsFor, SecretGlobs: o.SecretGlobs, CacheDir: o.CacheDir, HashType: o.HashType,
	}
}
