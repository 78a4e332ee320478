package minion

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/brine-project/brine/internal/agent"
	builtin "github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
)

// A post is the daemon's dealings with one master.
type post struct {
	station
	daemon  *daemon
	present atomic.Bool // it takes jobs from its master
}

// environment is what a job that starts now starts from.
func (p *post) environment() builtin.Environment {
	env := p.worker.environment(p.daemon.grains.Load(), p.pillar.Load(), p)
	if proxy := p.daemon.proxy; proxy != nil {
		proxy.Furnish(&env)
		env.Request = concealing(env.Passwords, env.Request)
	}
	return env
}

func (p *post) taker(ctx context.Context) agent.Taker {
	d := p.daemon
	return agent.Taker{
		Listening: func() {
			p.setPresent(true, "__master_connected")
			p.prepareWith(func() { p.connected(ctx) })
		},
		Lost:    func() { p.setPresent(false, "__master_disconnected") },
		Holding: func() []string { return append(d.intake.held(), spoolOf(d.opts).Open()...) },
		Take:    func(load *value.Dict, receipt func(bool)) { p.hold(load, func() { p.take(ctx, load, receipt) }) },
	}
}

func (p *post) setPresent(present bool, tag string) {
	p.present.Store(present)
	p.daemon.bus.Fire(tag, value.DictOf("master", p.opts.Get("master")))
}

// connected runs before the first job of each connection.
func (p *post) connected(ctx context.Context) {
	d := p.daemon
	defer d.trimmer.Busy()
	p.log.Info("Connected to the master, and ready for jobs", "master", p.agent.Master(), "link", p.agent.Linked())
	d.courier.wake()
	if p.pillar.Load() == nil || p.opts.Text("master_type") == "failover" {
		p.refreshPillar(ctx)
	}
	p.announceStart(ctx)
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
	d := p.daemon
	defer d.trimmer.Busy()
	if !p.isToRun(load, receipt) {
		return
	}
	p.log.Info("Taking a job", "jid", load.Text("jid"), "function", jobs.FunctionNames(load), "user", load.Text("user"))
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
	defer p.survive(load)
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
