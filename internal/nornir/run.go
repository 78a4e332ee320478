package nornir

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/value"
)

// A Result is what one task, or one of its commands, gave on one host.
type Result struct {
	Name    string
	Value   value.Value
	Changed bool
	Diff    string
	// Foreseen says that Changed and Diff are a dry run's.
	Foreseen bool
	// Err makes it a failure. Its text stands in for a Value that is None.
	Err error
	// More holds further details, or is nil.
	More *value.Dict
}

// A Visit is one host's part in a run.
type Visit struct {
	Host    Host
	Results []Result

	tries       device.Tries
	overrides   Overrides
	connections *connections
}

// Add adds a result.
func (v *Visit) Add(r Result) { v.Results = append(v.Results, r) }

// Failed reports whether any result is a failure.
func (v *Visit) Failed() bool {
	return slices.ContainsFunc(v.Results, func(r Result) bool { return r.Err != nil })
}

// A Task adds its results to the visit. It is run for many hosts at once.
type Task func(ctx context.Context, v *Visit) error

// Run runs a task for each host, so many at a time. An error that it returns becomes a result of that name.
func (d *Devices) Run(ctx context.Context, hosts []Host, over Overrides, name string, task Task) []*Visit {
	before := d.current.Load()
	workers := over.Workers
	if workers < 1 {
		workers = before.settings.runner.Workers
	}
	d.counts.started.Add(1)
	visits := make([]*Visit, len(hosts))
	inParallel(len(hosts), workers, func(i int) {
		visits[i] = &Visit{Host: hosts[i], overrides: over, connections: &d.connections}
		if err := d.visit(ctx, visits[i], task); err != nil {
			visits[i].Add(Result{Name: name, Err: err})
		}
	})
	if now := d.current.Load(); len(hosts) > 0 && now.inventory != hosts[0].snapshot.inventory {
		d.connections.prune(now) // this run may have connected by the former inventory
	}
	d.counts.add(visits)
	return visits
}

// visit lets a fault in Brine cost one host its result, and not thousands their proxy.
func (d *Devices) visit(ctx context.Context, v *Visit, task Task) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("internal error: %v; this is a bug in Brine", fault)
			d.log.Error("A task failed by a bug in Brine", "host", v.Host.Name(), "stack", string(debug.Stack()))
		}
	}()
	if ctx.Err() != nil {
		return fmt.Errorf("the task was not begun: %w", context.Cause(ctx))
	}
	return task(ctx, v)
}

func inParallel(count, workers int, do func(i int)) {
	var next atomic.Int64
	var running sync.WaitGroup
	for range min(count, workers) {
		running.Go(func() {
			for i := next.Add(1); i <= int64(count); i = next.Add(1) {
				do(int(i - 1))
			}
		})
	}
	running.Wait()
}

type counts struct{ started, completed, tasks, failedTasks, failedHosts atomic.Int64 }

func (c *counts) add(visits []*Visit) {
	c.completed.Add(1)
	for _, v := range visits {
		if v.Failed() {
			c.failedHosts.Add(1)
		}
		for _, r := range v.Results {
			if r.Err != nil {
				c.failedTasks.Add(1)
			} else {
				c.tasks.Add(1)
			}
		}
	}
}

// Stats counts hosts, connections, and what has been run since the start.
func (d *Devices) Stats() *value.Dict {
	names, open := d.Names(), map[*link]bool{}
	for _, name := range names {
		for _, l := range d.connections.open(name) {
			open[l] = true
		}
	}
	c := &d.counts
	return value.DictOf("proxy_minion_id", d.id, "hosts_count", len(names), "hosts_connections_active", len(open),
		"jobs_started", int(c.started.Load()), "jobs_completed", int(c.completed.Load()), "tasks_completed", int(c.tasks.Load()),
		"tasks_failed", int(c.failedTasks.Load()), "hosts_tasks_failed", int(c.failedHosts.Load()))
}
