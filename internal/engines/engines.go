// Package engines keeps the programs of the option engines running beside a daemon.
// The listeners for queues are in a subpackage, which the minion does not link.
package engines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/value"
)

// The wait before an engine is started again doubles from one to the other.
const (
	firstWait   = time.Second
	longestWait = time.Minute
)

// Needs is what an engine is handed.
type Needs struct {
	ID string
	// Fire puts an event on the master's bus or, without a master, on the minion's.
	Fire func(ctx context.Context, tag string, data *value.Dict) error
	// NewJob makes a job with an interpreter of its own, and some options changed.
	NewJob func(changed *value.Dict) (*fn.Job, error)
	Log    *slog.Logger
}

// A Kind runs an engine until ctx ends, or it fails.
type Kind func(ctx context.Context, args *value.Dict, needs Needs) error

// Standard returns the kinds that both daemons have.
func Standard() map[string]Kind { return map[string]Kind{"script": runScript, "webhook": runWebhook} }

// Bind fills a tagged struct from an engine's arguments, and refuses any that it has no field for.
func Bind[A any](engine string, args *value.Dict) (a A, err error) {
	return a, bind.SignatureOf[A]().Bind("the engine "+engine, bind.Args{Keywords: args}, &a)
}

// Start runs each engine that opts lists until ctx ends, in goroutines of group. A faulty one is logged, and stops no other.
func Start(ctx context.Context, group *sync.WaitGroup, opts *value.Dict, kinds map[string]Kind, needs Needs) {
	entries, faults := read(opts)
	for _, fault := range faults {
		needs.Log.Error("An engine is not started: " + fault.Error())
	}
	for _, e := range entries {
		own := needs
		own.Log = needs.Log.With("engine", e.name)
		group.Go(func() { e.keepRunning(ctx, kinds, own) })
	}
}

// An entry is one item of the option.
type entry struct {
	name, kind string
	args       *value.Dict
	pos        diag.Pos
}

// Wanted returns the kind of each engine that the options name.
func Wanted(opts *value.Dict) (kinds []string) {
	entries, _ := read(opts) // Start reports the faults
	for _, e := range entries {
		kinds = append(kinds, e.kind)
	}
	return kinds
}

// read takes a list of names and of mappings from a name to its arguments, or one such mapping.
func read(opts *value.Dict) (entries []entry, faults []error) {
	listed := opts.Get("engines")
	if !value.Truthy(listed) {
		return nil, nil
	}
	for _, item := range value.Listed(listed) {
		named, ok := item.(*value.Dict)
		if !ok {
			named = value.DictOf(value.Str(item), nil)
		}
		for key, given := range named.All() {
			name, pos := value.Str(key), named.Pos(key).Or(opts.Pos("engines"))
			args, ok := given.(*value.Dict)
			if !ok && value.Truthy(given) {
				faults = append(faults, diag.Errorf(diag.Config, pos, "the arguments of '%s' must be a mapping, not %s", name, value.Describe(given)).
					WithHint("indent an engine's arguments further than its name"))
				continue
			}
			e := entry{name: name, kind: cmp.Or(args.Text("engine_module"), name), args: args.Clone(), pos: pos}
			e.args.Delete("engine_module")
			entries = append(entries, e)
		}
	}
	return entries, faults
}

func (e entry) keepRunning(ctx context.Context, kinds map[string]Kind, needs Needs) {
	var reported string
	for wait := firstWait; ; wait = min(2*wait, longestWait) {
		began := time.Now()
		err := cmp.Or(e.run(scope.Begin(ctx), kinds, needs), errors.New("it returned"))
		if ctx.Err() != nil {
			return
		}
		if time.Since(began) > longestWait {
			wait, reported = firstWait, ""
		}
		if text := diag.At(diag.Config, e.pos, err).Error(); text != reported {
			reported = text
			needs.Log.Error("An engine has ended, and will be tried again: " + text)
		}
		if !pause(ctx, wait) {
			return
		}
	}
}

func (e entry) run(ctx context.Context, kinds map[string]Kind, needs Needs) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("it crashed, which is a fault in Brine: %v\n%s", fault, debug.Stack())
		}
	}()
	job, err := needs.NewJob(value.DictOf("python_timeout", 0))
	if err != nil {
		return err
	}
	if job.Plugins.Provides("engines", e.kind) {
		defer job.Close()
		_, err := job.Plugins.Call(ctx, job, fn.PluginCall{Kind: "engines", Name: e.kind + ".start", Args: bind.Args{Keywords: e.args}})
		return err
	}
	job.Close()
	if kind := kinds[e.kind]; kind != nil {
		return kind(ctx, e.args, needs)
	}
	names := slices.Sorted(maps.Keys(kinds))
	return diag.Errorf(diag.Config, e.pos, "Brine has no engine '%s'", e.kind).
		WithHint("this daemon has %s, and those that were synced from the tree's _engines", strings.Join(names, ", ")).Suggest(e.kind, names)
}

// pause waits, and reports whether ctx still lasts.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
