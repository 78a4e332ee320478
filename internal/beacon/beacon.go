// Package beacon turns happenings on a minion into events. The kinds of beacon are in package beacons.
package beacon

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/value"
)

// A Beacon watches one thing. One goroutine uses it.
type Beacon interface {
	// Poll returns the data of the events since the last call. A key "tag" ends the event's tag.
	Poll(ctx context.Context) ([]*value.Dict, error)
	Close()
}

// A Waker is a Beacon that knows when it has something to tell, and so is not polled on a timer.
type Waker interface{ Ready() <-chan struct{} }

// Func is a Beacon that holds nothing open.
type Func func(ctx context.Context) ([]*value.Dict, error)

// Poll implements Beacon.
func (f Func) Poll(ctx context.Context) ([]*value.Dict, error) { return f(ctx) }

// Close implements Beacon.
func (Func) Close() {}

// A Kind checks a configuration and makes a beacon of it, which starts nothing before it is polled.
type Kind func(config Config) (Beacon, error)

// Config is a beacon's entry, without the settings that all kinds share.
type Config struct {
	Name string
	// Items is the entry as it is written, and Settings all its items in one mapping.
	Items    *value.List
	Settings *value.Dict
	// NewJob makes a job in which to call the minion's functions. The caller closes it.
	NewJob func() (*fn.Job, error)
}

// Call runs one of the minion's functions, with a fresh view of the host.
func (c Config) Call(ctx context.Context, function string, args bind.Args) (value.Value, error) {
	job, err := c.NewJob()
	if err != nil {
		return nil, err
	}
	defer job.Close()
	return job.Call(scope.Begin(ctx), function, args)
}

// Shared is the settings that every kind has.
type Shared struct {
	Kind        string        `arg:"beacon_module"`
	Enabled     bool          `arg:"enabled" default:"true"`
	Interval    time.Duration `arg:"interval"`
	Once        bool          `arg:"run_once"`
	NotInStates bool          `arg:"disable_during_state_run"`
}

// Read splits an entry: a list of mappings, or in its older form one mapping.
func Read(name string, entry value.Value) (Shared, Config, error) {
	shared, config := Shared{Kind: name}, Config{Name: name, Items: value.NewList(), Settings: value.NewDict(0)}
	common := value.NewDict(0)
	for _, item := range value.Listed(entry) {
		fields, ok := item.(*value.Dict)
		if !ok {
			return shared, config, fmt.Errorf("the beacon %s must be a list of 'name: value' items, and has %s", name, value.Describe(item))
		}
		fields = fields.Clone()
		for _, key := range bind.SignatureOf[Shared]().Names() {
			if setting, ok := fields.Delete(key); ok {
				common.Set(key, setting)
			}
		}
		if fields.Len() > 0 {
			config.Items.Append(fields)
			config.Settings.Update(fields)
		}
	}
	err := bind.Decode(common, &shared)
	shared.Kind = cmp.Or(shared.Kind, name)
	return shared, config, err
}

// A Catalog finds the kinds of beacon that a minion has.
type Catalog struct {
	Builtin map[string]Kind
	NewJob  func() (*fn.Job, error)
}

// Make checks an entry and makes its beacon. A tree's own kind stands over a built-in one.
func (c Catalog) Make(ctx context.Context, name string, entry value.Value) (Shared, Beacon, error) {
	shared, config, err := Read(name, entry)
	if err != nil {
		return shared, nil, err
	}
	config.NewJob = c.NewJob
	job, err := c.NewJob()
	if err != nil {
		return shared, nil, err
	}
	if job.Plugins.Provides("beacons", shared.Kind) {
		b, err := newOwn(ctx, job, shared.Kind, config)
		return shared, b, err
	}
	job.Close()
	kind := c.Builtin[shared.Kind]
	if kind == nil {
		return shared, nil, diag.Errorf(diag.Config, diag.Pos{}, "there is no kind of beacon '%s'", shared.Kind).
			WithHint("a tree can supply it in _beacons").Suggest(shared.Kind, slices.Collect(maps.Keys(c.Builtin)))
	}
	b, err := kind(config)
	return shared, b, err
}
