package master

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/python"
	"github.com/brine-project/brine/internal/returners"
	"github.com/brine-project/brine/internal/returners/databases"
	"github.com/brine-project/brine/internal/schedule"
	"github.com/brine-project/brine/internal/value"
)

const (
	// handedTags begin those of the journal's entries that hold a return for one outlet. They never pass the bus.
	handedTags = "brine/returner/"
	// ownJobCache is Salt's name for the master's own history.
	ownJobCache = "local_cache"
)

// forwarding feeds returners from the journal, so that one that is down loses nothing and slows no job.
type forwarding struct {
	routine *routine
	catalog returners.Catalog
	forwardingOptions
	outlets map[string]*outlet // by name; fixed once the master runs

	starting sync.Mutex // guards each outlet's field started, and keeps any from starting after stop
	stopped  bool
}

type forwardingOptions struct {
	EventReturners []string `arg:"event_return"`
	Allowed        []string `arg:"event_return_whitelist"`
	Denied         []string `arg:"event_return_blacklist"`
	JobCache       string   `arg:"master_job_cache" default:"local_cache"`
	ExtJobCache    string   `arg:"ext_job_cache"`
}

func newForwarding(r *routine, opts *value.Dict) (*forwarding, error) {
	f := &forwarding{routine: r, catalog: databases.Catalog(), outlets: map[string]*outlet{}}
	if err := bind.Decode(opts, &f.forwardingOptions); err != nil {
		return nil, err
	}
	f.EventReturners = returners.Names(strings.Join(f.EventReturners, ","))
	plugins := python.New(opts, nil)
	var faults []error
	add := func(option, name string, kind returners.Kind) *outlet {
		if _, builtIn := f.catalog[name]; builtIn { // any other may yet be synced
			if err := f.catalog.Check(plugins, name, kind); err != nil {
				faults = append(faults, diag.At(diag.Config, opts.Pos(option), err))
			}
		}
		return f.outletFor(returners.Destination{Name: name})
	}
	for _, name := range f.EventReturners {
		add("event_return", name, returners.Event).events = true
	}
	for option, name := range map[string]string{"master_job_cache": f.JobCache, "ext_job_cache": f.ExtJobCache} {
		if name != "" && name != ownJobCache {
			add(option, name, returners.Job).jobs = true
		}
	}
	f.addDatabases(opts)
	f.addScheduled(r.own.Schedule)
	return f, errors.Join(faults...)
}

func (f *forwarding) outletFor(to returners.Destination) *outlet {
	return f.outletNamed(to.String(), to)
}

func (f *forwarding) outletNamed(name string, to returners.Destination) *outlet {
	if f.outlets[name] == nil {
		f.outlets[name] = &outlet{forwarding: f, name: name, to: to}
	}
	return f.outlets[name]
}

// addDatabases gives minions an outlet for each database that the master has options for.
func (f *forwarding) addDatabases(opts *value.Dict) {
	for name, driver := range f.catalog {
		for _, profile := range driver.Profiles(opts) {
			if driver.Database {
				f.outletFor(returners.Destination{Name: name, Profile: profile})
			}
		}
	}
}

func (f *forwarding) addScheduled(entries *value.Dict) {
	for _, name := range entries.Names() {
		job := schedule.Job{Name: name}
		if bind.Decode(entries.Dict(name), &job) != nil {
			continue // the scheduler reports it
		}
		for _, returner := range returners.Names(strings.Join(job.Returners, ",")) {
			f.outletNamed(scheduledOutlet(job, returner), returners.Destination{Name: returner, Profile: job.ReturnConfig, Overrides: job.ReturnKwargs})
		}
	}
}

func scheduledOutlet(job schedule.Job, returner string) string {
	return "schedule/" + job.Name + "/" + returner
}

// start feeds the outlets that follow the bus, and those that may have been handed something before a restart.
func (f *forwarding) start(ctx context.Context) error {
	for _, o := range f.outlets {
		used, err := f.routine.journal.Enrolled(ctx, o.reader())
		if err == nil && (used || o.events || o.jobs) {
			err = f.feed(ctx, o)
		}
		if err != nil {
			return fmt.Errorf("starting the returner %s: %w", o.name, err)
		}
	}
	if len(f.EventReturners) > 0 {
		f.routine.bus.Fire("salt/event_listen/start", value.NewDict(0))
	}
	return nil
}

func (f *forwarding) feed(ctx context.Context, o *outlet) error {
	f.starting.Lock()
	defer f.starting.Unlock()
	if o.started {
		return nil
	}
	r := f.routine
	if err := r.journal.Enrol(ctx, o.reader()); err != nil || f.stopped {
		return err
	}
	o.started = true
	r.running.Go(func() {
		defer o.close()
		r.journal.Feed(r.life, o.reader(), o.deliver)
	})
	return nil
}

// stop leaves what is handed over from now on for the next start.
func (f *forwarding) stop() {
	f.starting.Lock()
	defer f.starting.Unlock()
	f.stopped = true
}

// wants reports whether an event must be stored for a returner's sake.
func (f *forwarding) wants(tag string) bool {
	cachesJobs := f.ExtJobCache != "" || f.JobCache != "" && f.JobCache != ownJobCache
	isOfJob := func(prefix string) bool { return strings.HasPrefix(tag, prefix) }
	return len(f.EventReturners) > 0 && f.lets(tag) || cachesJobs && slices.ContainsFunc([]string{jobs.TagPrefix, jobs.Runner.Tag(""), jobs.Wheel.Tag("")}, isOfJob)
}

// lets applies event_return's lists.
func (f *forwarding) lets(tag string) bool {
	matches := func(glob string) bool { return pyre.Fnmatch(glob, tag) }
	return (len(f.Allowed) == 0 || slices.ContainsFunc(f.Allowed, matches)) && !slices.ContainsFunc(f.Denied, matches) && !strings.HasPrefix(tag, handedTags) && !isProgress(tag)
}

// hand returns once a return, whose secrets are masked, is stored for an outlet.
func (f *forwarding) hand(ctx context.Context, o *outlet, ret *value.Dict) error {
	if err := f.feed(ctx, o); err != nil {
		return err
	}
	journal := f.routine.journal
	return journal.Confirm(ctx, func() { journal.Note(event.Event{Tag: handedTags + o.name, Data: value.DictOf("return", ret)}) })
}
