// Package connector is a master's side of the uplink to a console. It reports the master's stored events and
// its minions, carries out the console's commands, and mirrors the console's files and pillar.
package connector

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/fileserver/mirror"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/journal"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/version"
)

// Via is how the audit trail says that a user came through the console.
const Via = "console"

// The waits between attempts to reach the console.
const (
	shortestRetry = 250 * time.Millisecond
	longestRetry  = 10 * time.Second
)

// A Master is what differs between Brine's master and Salt's.
type Master interface {
	// Sightings returns what is known of the presence of these accepted minions.
	Sightings(ctx context.Context, accepted []string) (map[string]Sighting, error)
	// Grains returns a minion's grains as they may be shown, or nil.
	Grains(ctx context.Context, id string) (*value.Dict, error)
	// Call runs a runner or a wheel function, and returns its result as the history has it.
	Call(ctx context.Context, order jobs.Order) (result value.Value, success bool, err error)
}

// A Sighting is whether a minion is there. Connected is nil where the master cannot tell.
type Sighting struct {
	Connected *bool
	LastSeen  time.Time
}

// Needs is what a Connector works with.
type Needs struct {
	Console uplink.Console
	Master  Master
	// Opts are the master's.
	Opts *value.Dict
	// Journal writes to Store under Name. Whoever serves it calls Grown after each page.
	Journal *journal.Journal
	Store   store.Store
	Name    string
	// Brine is false beside Salt's master, which makes no plans and serves no content.
	Brine bool
	Log   *slog.Logger
}

// A Connector joins one master to a console.
type Connector struct {
	Needs
	client   *client.Client
	mirror   *mirror.Mirror
	journals *journals
	mender   *mender
	census   *census
	commands *commands
}

// New must be called before the master takes returns.
func New(ctx context.Context, needs Needs) (_ *Connector, err error) {
	c := &Connector{Needs: needs, mirror: mirror.Open(needs.Opts)}
	if c.client, err = client.FromOptions(needs.Opts); err != nil {
		return nil, err
	}
	c.journals, c.census, c.commands = newJournals(c), newCensus(c), newCommands(c)
	c.mender, err = newMender(ctx, c)
	return c, err
}

// Run works until ctx ends, whatever becomes of the console.
func (c *Connector) Run(ctx context.Context) {
	var parts sync.WaitGroup
	parts.Go(func() { c.mender.run(ctx) })
	parts.Go(func() { c.journals.run(ctx) })
	parts.Go(func() { c.persist(ctx, "tell the console of minions", c.census.run) })
	parts.Go(func() { c.persist(ctx, "take the console's commands", c.commands.run) })
	parts.Wait()
	c.commands.working.Wait()
}

// greet names a journal by its store too, so that a cursor is never used with another's pages.
func (c *Connector) greet(ctx context.Context, journal string) (uplink.Welcome, error) {
	return c.Console.Greet(ctx, uplink.Hello{
		Journal: c.Store.ID() + "/" + journal, Version: version.Brine, Brine: c.Brine, Nodegroups: c.Opts.Dict("nodegroups"),
	})
}

// persist repeats work until it returns nil or ctx ends, and logs each failure that differs from the last.
func (c *Connector) persist(ctx context.Context, what string, work func(context.Context) error) {
	var said string
	for wait := shortestRetry; ; wait = min(2*wait, longestRetry) {
		began := time.Now()
		err := work(ctx)
		if err == nil || ctx.Err() != nil {
			return
		}
		if time.Since(began) > longestRetry {
			wait, said = shortestRetry, ""
		}
		if errors.Is(err, uplink.ErrNotAccepted) { // the transport says so, and an administrator is watching for the master
			wait = min(wait, 2*time.Second)
		} else if err.Error() != said {
			c.Log.Warn("Cannot "+what+"; will keep trying", "error", err)
		}
		said = err.Error()
		pause(ctx, wait/2+rand.N(wait/2), nil)
	}
}

// pause waits for a time or a signal, and reports whether it was the signal.
func pause(ctx context.Context, d time.Duration, woken signal) bool {
	select {
	case <-woken:
		return true
	case <-time.After(d):
	case <-ctx.Done():
	}
	return false
}

// A signal wakes one goroutine, now or when it next waits.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}
