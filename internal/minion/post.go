package minion

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brine-project/brine/internal/agent"
	builtin "github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/pillar"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
)

// A post is the daemon's dealings with one master. Each master has its own files and pillar.
type post struct {
	worker
	daemon *daemon

	pillar atomic.Pointer[value.Dict] // replaced, never changed
	// preparing is held by connected. Jobs wait for it, and roll calls do not.
	preparing sync.RWMutex
	present   atomic.Bool // it takes jobs from its master
	started   bool        // the start event has been sent
}

// environment is what a job that starts now starts from.
func (p *post) environment() builtin.Environment {
	env := p.worker.environment(p.daemon.grains.Load(), p.pillar.Load(), p)
	if proxy := p.daemon.proxy; proxy != nil {
		proxy.Furnish(&env)
	}
	return env
}

// Jobs lets saltutil see the jobs that run inside the daemon, too.
func (p *post) Jobs() *jobs.Table { return p.daemon.running }

func (p *post) taker(ctx context.Context) agent.Taker {
	d := p.daemon
	return agent.Taker{
		Listening: func() {
			p.preparing.Lock()
			p.setPresent(true, "__master_connected")
			d.goroutines.Go(func() { p.connected(ctx) })
		},
		Lost:    func() { p.setPresent(false, "__master_disconnected") },
		Holding: func() []string { return append(d.intake.held(), spoolOf(d.opts).Open()...) },
		Take: func(load *value.Dict, receipt func(bool)) {
			release := d.intake.hold(load.Text("jid"))
			d.goroutines.Go(func() {
				defer release()
				p.take(ctx, load, receipt)
			})
		},
	}
}

func (p *post) setPresent(present bool, tag string) {
	p.present.Store(present)
	p.daemon.bus.Fire(tag, value.DictOf("master", p.opts.Get("master")))
}

// connected runs before the first job of each connection.
func (p *post) connected(ctx context.Context) {
	d := p.daemon
	defer p.preparing.Unlock()
	defer d.trimmer.Busy()
	p.log.Info("Connected to the master, and ready for jobs", "master", p.agent.Master(), "link", p.agent.Linked())
	d.courier.wake()
	if p.pillar.Load() == nil || p.opts.Text("master_type") == "failover" {
		p.refreshPillar(ctx)
	}
	p.started = p.started || p.announceStart(ctx, d.grains.Load())
	d.routine.follow()
	d.runStartupStates(ctx, p)
}

func (d *daemon) runStartupStates(ctx context.Context, p *post) {
	d.startup.Do(func() {
		if call, _ := startupCall(p.opts); call != nil { // newDaemon has checked it
			call.Set("ret", p.opts.Text("ext_job_cache"))
			d.goroutines.Go(func() { p.runUnasked(ctx, call) })
		}
	})
}

func (w worker) announceStart(ctx context.Context, grains *value.Dict) (sent bool) {
	id := w.opts.Text("id")
	tags := []string{"salt/minion/" + id + "/start"}
	if value.Truthy(w.opts.Get("enable_legacy_startup_events")) {
		tags = append(tags, "minion_start")
	}
	for _, tag := range tags {
		load := value.DictOf("tag", tag, "data", fmt.Sprintf("Minion %s started at %s", id, time.Now().Format(time.ANSIC)), "pretag", nil)
		if names := w.opts.Get("start_event_grains"); value.Truthy(names) {
			load.Set("grains", only(grains, value.Listed(names)))
		}
		if _, err := w.agent.Request(ctx, "_minion_event", load); err != nil {
			w.log.Warn("Cannot send the start event", "error", err)
			return false
		}
	}
	return true
}

func only(all *value.Dict, names []value.Value) *value.Dict {
	some := value.NewDict(len(names))
	for _, name := range names {
		if v, ok := all.Lookup(name); ok {
			some.Set(name, v)
		}
	}
	return some
}

// startupCall returns the fields fun and arg of the job that startup_states asks for, or nil.
func startupCall(opts *value.Dict) (*value.Dict, error) {
	switch kind := opts.Get("startup_states"); {
	case !value.Truthy(kind):
		return nil, nil
	case kind == "highstate":
		return value.DictOf("fun", "state.highstate", "arg", value.NewList()), nil
	case kind == "sls":
		return value.DictOf("fun", "state.sls", "arg", value.NewList(opts.Get("sls_list"))), nil
	case kind == "top":
		return value.DictOf("fun", "state.top", "arg", value.NewList(opts.Get("top_file"))), nil
	}
	return nil, diag.Errorf(diag.Config, opts.Pos("startup_states"), "startup_states must be highstate, sls or top")
}

// take runs a published job, if it is meant for this minion.
func (p *post) take(ctx context.Context, load *value.Dict, receipt func(taken bool)) {
	d, jid := p.daemon, load.Text("jid")
	defer d.trimmer.Busy()
	defer d.survive(load)
	matcher, err := d.targets.Of(load)
	if err != nil {
		p.log.Warn("Dropped a job whose target cannot be read", "jid", jid, "error", err)
	}
	p.preparing.RLock()
	data, _ := pillar.WithoutNotes(p.pillar.Load())
	p.preparing.RUnlock()
	matches := err == nil && matcher.Matches(target.Minion{ID: p.opts.Text("id"), Grains: d.grains.Load(), Pillar: data})
	if !matches || !d.intake.isNew(jid) {
		receipt(matches)
		return
	}
	p.log.Info("Taking a job", "jid", jid, "function", jobs.FunctionNames(load), "user", load.Text("user"))
	if value.Truthy(p.opts.Get("grains_refresh_pre_exec")) {
		d.refreshGrains(ctx)
	}
	p.run(ctx, load, receipt)
}

// runUnasked runs a job of the minion's own. The master gives its return an id.
func (p *post) runUnasked(ctx context.Context, call *value.Dict) {
	load := value.DictOf("jid", p.daemon.intake.ids.Next(), unaskedField, jobs.AssignID)
	if load.Update(call); p.alone() {
		load.Set(unaskedField, unsent)
	}
	defer p.daemon.shrinkSoon()
	defer p.daemon.survive(load)
	defer p.daemon.intake.hold(load.Text("jid"))()
	p.run(ctx, load, func(bool) {})
}

func (p *post) run(ctx context.Context, load *value.Dict, receipt func(taken bool)) {
	defer p.daemon.meter.jobEnded(time.Now())
	env := p.environment()
	job, err := builtin.NewJob(env) // perform meets a fault again, and reports it
	if err == nil && acts(job, load) {
		receipt(true)
		leave, entered := p.daemon.places.enter(ctx, load)
		if !entered {
			p.log.Warn("A job that waited for process_count_max was not run", "jid", load.Text("jid"))
			return
		}
		defer leave()
		if p.daemon.proxy != nil {
			p.runInside(ctx, env, job, load)
		} else {
			p.runInChild(ctx, env, load)
		}
		return
	}
	finished := receiptUnlessQuick(load, receipt)
	p.performInside(ctx, env, job, load, func(fields *value.Dict) {
		finished()
		p.deliver(ctx, nil, load, fields)
	})
}

// performInside is perform for a job that saltutil can see and stop.
func (p *post) performInside(ctx context.Context, env builtin.Environment, job *fn.Job, load *value.Dict, deliver func(fields *value.Dict)) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer p.daemon.running.AddInside(load, stop)()
	p.perform(ctx, env, job, load, deliver)
}

// survive, when deferred, keeps a bug that one job meets from ending the daemon.
func (d *daemon) survive(load *value.Dict) {
	if fault := recover(); fault != nil {
		d.log.Error("A bug in Brine ended a job", "jid", load.Text("jid"), "panic", fault, "stack", string(debug.Stack()))
	}
}

// acts reports whether any function or returner of a job may change the host. A job
// that is faulty does not, as it will only report its fault.
func acts(job *fn.Job, load *value.Dict) bool {
	calls, _, err := jobs.Calls(load)
	if err != nil {
		return false
	}
	if load.Text("ret") != "" {
		return true
	}
	for _, call := range calls {
		if f, known := job.Functions.Builtin(call.Function); !known || !f.ReadOnly {
			return true
		}
	}
	return false
}
