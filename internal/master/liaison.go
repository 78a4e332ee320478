package master

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/brine-project/brine/internal/auth"
	"github.com/brine-project/brine/internal/console/connector"
	"github.com/brine-project/brine/internal/console/instance"
	"github.com/brine-project/brine/internal/console/remote"
	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/journal"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
)

// The liaison is the master's part in a console. A nil *liaison is that of a master without one.
type liaison struct {
	server    *server
	connector *connector.Connector
	progress  *progressLog
	embedded  *instance.Instance // nil for a central one
	central   *remote.Client     // nil for an embedded one
}

func (s *server) newLiaison(ctx context.Context, opts *value.Dict, own *pki.PrivateKey) (*liaison, error) {
	o, err := connector.ReadOptions(opts)
	if o == nil || err != nil {
		return nil, err
	}
	if err := checkNothingIsLost(opts); err != nil {
		return nil, err
	}
	l, id := &liaison{server: s, progress: newProgressLog(s.routine.journal)}, cmp.Or(o.ID, s.consoleID(opts))
	console, err := l.reach(ctx, opts, o, id, own)
	if err != nil {
		return nil, err
	}
	l.connector, err = connector.New(ctx, connector.Needs{
		Console: console, Master: l, Opts: opts, Journal: s.routine.journal, Store: s.ledger.db, Name: s.board.name, Brine: true, Log: s.log,
	})
	if err != nil {
		return nil, errors.Join(err, l.release())
	}
	s.roster.changed, s.ledger.horizon = l.connector.Changed, l.connector.Horizon
	s.ledger.storedLate = func(tag string, data *value.Dict) { s.routine.journal.Note(event.Event{Tag: tag, Data: data}) }
	s.bus.Watch(l.progress.hear)
	s.bus.Watch(l.hear)
	return l, nil
}

func (l *liaison) reach(ctx context.Context, opts *value.Dict, o *connector.Options, id string, own *pki.PrivateKey) (_ uplink.Console, err error) {
	if o.Central != nil {
		l.central = remote.Dial(*o.Central, id, own, l.server.log)
		return l.central, nil
	}
	if l.embedded, err = instance.Open(ctx, *o.Embedded, instance.Embedded(opts, l.server.ledger.db, l.server.log)); err != nil {
		return nil, err
	}
	console, err := l.embedded.Embed(ctx, id, own.Public().PEM())
	if err != nil {
		return nil, errors.Join(err, l.release())
	}
	return console, nil
}

func checkNothingIsLost(opts *value.Dict) (faults error) {
	for _, option := range []string{"job_cache", "keep_events", "runner_returns"} {
		if !value.Truthy(opts.Get(option)) {
			faults = errors.Join(faults, diag.Errorf(diag.Config, opts.Pos(option), "a master with a console must keep %s on", option).
				WithHint("the console learns of jobs from the master's history"))
		}
	}
	return faults
}

// consoleID is the same for masters that share a store. They have the same minions, and so are one to a console.
func (s *server) consoleID(opts *value.Dict) string {
	if s.cluster != nil {
		return fmt.Sprintf("cluster-%.8s", s.ledger.db.ID())
	}
	return opts.Text("id")
}

// run works until ctx ends, or an embedded console fails. The request port must be open.
func (l *liaison) run(ctx context.Context) error {
	if l == nil {
		return nil
	}
	var parts sync.WaitGroup
	defer parts.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	parts.Go(func() { l.progress.run(ctx) })
	parts.Go(func() { l.connector.Run(ctx) })
	if l.embedded != nil {
		return l.embedded.Run(ctx)
	}
	<-ctx.Done()
	return nil
}

// close is called once the master stores nothing more.
func (l *liaison) close(ctx context.Context) error {
	if l == nil {
		return nil
	}
	if err := l.connector.Close(ctx); err != nil {
		l.server.log.Warn("The next start will search the history for returns that the console lacks", "reason", err)
	}
	return l.release()
}

func (l *liaison) release() error {
	if l.central != nil {
		l.central.Close()
		return nil
	}
	return l.embedded.Close()
}

// grown says that the journal of this master, or of one that shares its store, has more.
func (l *liaison) grown(master string) {
	if l != nil {
		l.connector.Grown(master)
	}
}

func (l *liaison) hear(e event.Event) {
	if id := e.Data.Text("id"); id != "" && (e.Tag == pki.KeyEventTag || e.Tag == "salt/auth") {
		l.connector.Changed(id)
	}
}

// Sightings implements connector.Master.
func (l *liaison) Sightings(ctx context.Context, accepted []string) (map[string]connector.Sighting, error) {
	known, err := l.server.ledger.db.Presence(ctx)
	connected, sightings := l.server.connectedOf(known), make(map[string]connector.Sighting, len(accepted))
	for _, id := range accepted {
		_, isConnected := connected[id]
		sightings[id] = connector.Sighting{Connected: &isConnected, LastSeen: known[id].LastSeen}
	}
	return sightings, err
}

// Grains implements connector.Master. The store has them masked.
func (l *liaison) Grains(ctx context.Context, id string) (*value.Dict, error) {
	data, err := l.server.ledger.db.MinionData(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	return data.Grains, err
}

// Call implements connector.Master.
func (l *liaison) Call(ctx context.Context, order jobs.Order) (result value.Value, success bool, err error) {
	_, done, err := l.server.desk.order(ctx, auth.Caller{Name: order.User, Via: connector.Via, Unlimited: true}, "", order)
	if err == nil {
		_, err = await(ctx, done)
	}
	if err != nil {
		return nil, false, err
	}
	fields, err := journal.StoredResult(ctx, l.server.ledger.db, order.JID)
	if err != nil {
		return nil, false, fmt.Errorf("it has run, and the master's history lacks its result: %w", err)
	}
	return fields.Get("return"), fields.Get("success") == true, nil
}
