package beacon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/value"
)

// retryFault is how soon an entry that could not start is tried again: its code may be synced by then.
const retryFault = 30 * time.Second

// Needs is what a Keeper is handed.
type Needs struct {
	Catalog
	ID string
	// Interval is the time between polls of a beacon that names none.
	Interval time.Duration
	// Send gives the master events, each {tag, data, beacon_name}.
	Send          func(ctx context.Context, events *value.List) error
	StatesRunning func() bool
	Log           *slog.Logger
}

// A Keeper runs a minion's beacons, each in a goroutine of its own. It is an agenda.Engine.
type Keeper struct {
	needs  Needs
	wanted chan *value.Dict // the latest entries
	stale  chan struct{}
}

// NewKeeper makes a Keeper without beacons.
func NewKeeper(needs Needs) *Keeper {
	return &Keeper{needs: needs, wanted: make(chan *value.Dict, 1), stale: make(chan struct{}, 1)}
}

// Reload starts a tree's own beacons again, as their code may have changed.
func (k *Keeper) Reload() {
	select {
	case k.stale <- struct{}{}:
	default:
	}
}

// Set replaces the entries. One goroutine at a time may call it.
func (k *Keeper) Set(entries *value.Dict) {
	select {
	case <-k.wanted:
	default:
	}
	k.wanted <- entries
}

// Status implements agenda.Engine: a beacon's events are all that is known of it.
func (*Keeper) Status() *value.Dict { return value.NewDict(0) }

// RunNow implements agenda.Engine.
func (*Keeper) RunNow(string) error { return errors.ErrUnsupported }

// Serve runs the beacons until ctx ends. One whose entry stays as it is goes on undisturbed.
func (k *Keeper) Serve(ctx context.Context) {
	type running struct {
		entry value.Value
		stop  context.CancelFunc
	}
	var all sync.WaitGroup
	defer all.Wait()
	var entries *value.Dict
	for lit := map[string]running{}; ; {
		stale := false
		select {
		case entries = <-k.wanted:
		case <-k.stale:
			stale = true
		case <-ctx.Done():
			return
		}
		if enabled, said := entries.Lookup("enabled"); said && !value.Truthy(enabled) {
			entries = nil
		}
		for name, r := range lit {
			if entry, kept := entries.Lookup(name); !kept || !value.Equal(entry, r.entry) || stale && k.needs.isOwn(name, entry) {
				r.stop()
				delete(lit, name)
			}
		}
		for _, name := range entries.Names() {
			if _, ok := lit[name]; !ok && name != "enabled" {
				ctx, stop := context.WithCancel(ctx)
				entry := entries.Get(name)
				lit[name] = running{entry, stop}
				all.Go(func() { k.keep(ctx, name, entry) })
			}
		}
	}
}

func (k *Keeper) keep(ctx context.Context, name string, entry value.Value) {
	log := k.needs.Log.With("beacon", name)
	defer func() {
		if fault := recover(); fault != nil {
			log.Error("A bug in Brine ended a beacon", "panic", fault, "stack", string(debug.Stack()))
		}
	}()
	if shared, _, err := Read(name, entry); err == nil && !shared.Enabled {
		return
	}
	for reported := false; ; reported = true {
		shared, b, err := k.needs.Make(ctx, name, entry)
		if err == nil {
			defer b.Close()
			k.watch(ctx, name, shared, b, log)
			return
		}
		if !reported {
			log.Error("A beacon cannot start", "reason", err)
		}
		if !await(ctx, nil, retryFault) {
			return
		}
	}
}

func (k *Keeper) watch(ctx context.Context, name string, shared Shared, b Beacon, log *slog.Logger) {
	var ready <-chan struct{}
	interval := cmp.Or(shared.Interval, k.needs.Interval)
	waker, wakes := b.(Waker)
	if wakes && shared.Interval == 0 {
		ready = waker.Ready()
	}
	var reported string
	for ok := true; ok; ok = await(ctx, ready, interval) {
		hushed := shared.NotInStates && k.needs.StatesRunning()
		if hushed && !wakes { // it will compare the host with its last look, so a service that has died meanwhile is still told
			continue
		}
		found, err := b.Poll(ctx)
		if wakes && (hushed || shared.NotInStates && k.needs.StatesRunning()) { // emptied, so that what the states did is not told later
			continue
		}
		if len(found) > 0 {
			err = cmp.Or(err, k.needs.Send(ctx, k.events(name, shared.Kind, found)))
		}
		if report := fmt.Sprint(err); report != reported && ctx.Err() == nil {
			if reported = report; err != nil {
				log.Warn("A beacon failed", "reason", err)
			}
		}
		if shared.Once && err == nil {
			return
		}
	}
}

func (k *Keeper) events(name, kind string, found []*value.Dict) *value.List {
	events := value.NewList()
	for _, data := range found {
		tag := "salt/beacon/" + k.needs.ID + "/" + name + "/"
		if end, ok := data.Delete("tag"); ok {
			tag += value.Str(end)
		}
		if !data.Has("id") {
			data.Set("id", k.needs.ID)
		}
		events.Append(value.DictOf("tag", tag, "data", data, "beacon_name", kind))
	}
	return events
}

// await waits for ready or, if that is nil, for the interval. It reports false when ctx ends first.
func await(ctx context.Context, ready <-chan struct{}, interval time.Duration) bool {
	var elapsed <-chan time.Time
	if ready == nil {
		elapsed = time.After(interval)
	}
	select {
	case <-ready:
	case <-elapsed:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
