package connector

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/bind"
	builtin "github.com/brine-project/brine/internal/builtin/master"
	"github.com/brine-project/brine/internal/console/remote"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/journal"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/secret"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/store/sqlite"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// This file is the connector beside Salt's master, which has no journal: it keeps one of what it hears on the bus.

const (
	// ownName is that of the connector's journal, and of its key pair.
	ownName       = "connector"
	pruneInterval = 10 * time.Minute
)

// DataDir returns the folder of the key and the store of a connector beside Salt's master.
func DataDir(opts *value.Dict) string {
	return filepath.Join(opts.Text("root_dir"), "var", "lib", "brine", ownName)
}

type saltMaster struct {
	*Connector
	saltOptions

	mu sync.Mutex
	// seen has when each minion was last listed as present, and listed when that last happened to any. It takes presence_events.
	seen   map[string]time.Time
	listed time.Time
}

type saltOptions struct {
	CacheDir string `arg:"cachedir,required"`
	KeySize  int    `arg:"keysize" default:"2048"`
	MaxSize  int    `arg:"job_cache_max_size" default:"10737418240"`
}

// RunBesideSalt connects Salt's master on this machine to a central console, until ctx ends.
func RunBesideSalt(ctx context.Context, opts *value.Dict, log *slog.Logger) error {
	s := &saltMaster{seen: map[string]time.Time{}}
	o, err := ReadOptions(opts)
	if err = errors.Join(err, bind.Decode(opts, &s.saltOptions)); err != nil {
		return err
	}
	if o == nil || o.Central == nil {
		return diag.Errorf(diag.Config, opts.Pos(Option), "the master's configuration names no central console").WithHint("add  console: {url: https://HOST}")
	}
	key, err := pki.LoadPair(DataDir(opts), ownName, s.KeySize)
	if err != nil {
		return err
	}
	db, err := sqlite.Open(ctx, filepath.Join(DataDir(opts), "store.db"))
	if err != nil {
		return err
	}
	defer db.Close()
	central := remote.Dial(*o.Central, cmp.Or(o.ID, opts.Text("id")), key, log)
	defer central.Close()
	events := journal.New(Watched(db, func() { s.Grown(ownName) }), ownName, storable, log)
	if s.Connector, err = New(ctx, Needs{Console: central, Master: s, Opts: opts, Journal: events, Store: db, Name: ownName, Log: log}); err != nil {
		return err
	}
	return s.run(ctx)
}

func (s *saltMaster) run(ctx context.Context) error {
	var parts sync.WaitGroup
	defer parts.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	parts.Go(func() { s.Journal.Serve(ctx) })
	parts.Go(func() { s.persist(ctx, "clear away old events", s.keepTidy) })
	var misplaced error
	connected := false
	s.persist(ctx, "listen to the master", func(ctx context.Context) error {
		events, err := s.client.Listen("")
		if err != nil {
			return err
		}
		defer events.Close()
		if !connected { // and not before a job's returns can be heard
			if _, err := s.client.Match(ctx, client.Target{Expression: "*"}); err == nil {
				misplaced = errors.New("this master is Brine's, which dials its console itself")
				return nil
			} else if !errors.Is(err, errors.ErrUnsupported) {
				return err
			}
			connected = true
			parts.Go(func() { s.Run(ctx) })
		}
		s.Log.Info("Listening to the master")
		return s.listen(ctx, events)
	})
	return misplaced
}

func (s *saltMaster) listen(ctx context.Context, events *client.Events) error {
	for {
		e, err := events.Next(ctx)
		if err != nil {
			return err
		}
		s.Journal.Note(event.Event(e))
		s.learnFrom(e)
	}
}

func (s *saltMaster) learnFrom(e client.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	id, refreshed := strings.CutPrefix(e.Tag, "minion/refresh/")
	switch {
	case refreshed:
		s.Changed(id)
	case e.Tag == pki.KeyEventTag:
		s.Changed(e.Data.Text("id"))
	case e.Tag == "salt/presence/present":
		s.listed = time.Now()
		for _, id := range wire.Texts(e.Data.Get("present")) {
			s.seen[id] = s.listed
		}
	}
}

// storable withholds what Brine's history would: the arguments and results of functions such as key.gen.
func storable(_ context.Context, e store.Event) store.Event {
	if kind, ok := journal.KindOf(e.Data.Text("fun")); ok && isSecret(strings.TrimPrefix(e.Data.Text("fun"), string(kind)+".")) {
		e.Data = e.Data.Clone()
		if e.Data.Set("fun_args", value.NewList(secret.Mask)); e.Data.Has("return") {
			e.Data.Set("return", secret.Mask)
		}
	}
	return e
}

func isSecret(function string) bool { return builtin.SecrecyOf(function) != builtin.Public }

func (s *saltMaster) keepTidy(ctx context.Context) error {
	for ; ctx.Err() == nil; pause(ctx, pruneInterval, nil) {
		before, err := s.Horizon(ctx, time.Now().AddDate(0, 0, -1))
		if err == nil {
			err = s.Store.Prune(ctx, before, int64(s.MaxSize))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Sightings implements Master.
func (s *saltMaster) Sightings(_ context.Context, accepted []string) (map[string]Sighting, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listed.IsZero() {
		return nil, nil
	}
	found := make(map[string]Sighting, len(accepted))
	for _, id := range accepted {
		found[id] = Sighting{Connected: new(s.seen[id].Equal(s.listed)), LastSeen: s.seen[id]}
	}
	return found, nil
}

// Grains implements Master, from Salt's default cache.
func (s *saltMaster) Grains(_ context.Context, id string) (*value.Dict, error) {
	path := filepath.Join(s.CacheDir, "minions", id, "data.p")
	packed, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	data, err := wire.UnmarshalDict(packed)
	if err != nil {
		s.Log.Warn("The console will lack a minion's grains", "file", path, "error", err)
	}
	return data.Dict("grains"), nil
}

// Call implements Master. Salt gives the job an id of its own.
func (s *saltMaster) Call(ctx context.Context, order jobs.Order) (value.Value, bool, error) {
	run := s.client.Runner
	if order.Kind == jobs.Wheel {
		run = s.client.Wheel
	}
	result, err := run(ctx, client.Call{Function: order.Function, Args: order.Args.Positional, Kwargs: order.Args.Keywords})
	if isSecret(order.Function) && err == nil {
		result.Value = secret.Mask
	}
	return result.Value, result.Success, err
}
