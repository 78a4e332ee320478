// Package minion is the minion daemon, and its counterpart for salt-call.
//
// The daemon holds the minion's grains and pillar and waits for jobs. It runs a
// read-only function as a goroutine. For any other it starts its own program
// again, so that the job can restart the daemon, be killed, and take its memory
// with it when it ends. A proxy runs every job as a goroutine, since they share the connection to its device.
package minion

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/agent"
	"github.com/brine-project/brine/internal/bind"
	builtin "github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/host/memory"
	"github.com/brine-project/brine/internal/host/notify"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/upgrade"
	"github.com/brine-project/brine/internal/value"
)

// shrinkDelay is how long the daemon is idle before it gives spare memory back.
const shrinkDelay = time.Second

// FirstSignIns is how many minions of one process make their first attempt at once. More would only wait for the master until they gave up.
const FirstSignIns = 16

// WordParser reads arguments as the command line does. Some clients send a
// keyword argument as the text "name=value".
type WordParser func(words, noParse []string) bind.Args

type daemon struct {
	member
	opts     *value.Dict
	log      *slog.Logger
	posts    []*post
	places   places
	courier  *courier
	routine  *routine
	bus      *event.Bus
	meter    *meter
	outboxed chan struct{}
	trimmer  *memory.Trimmer
	proxy    Proxy // nil for a host's own minion
	// launcher returns the words that start a job's process out of harm's way, or nil.
	launcher func() []string

	startup sync.Once
}

// Run runs a minion until ctx ends, or its masters reject its key; an upgrade replaces the process. The program
// must call RunJob when it is started under the name salt-minion with JobFlag.
func Run(ctx context.Context, opts *value.Dict, log *slog.Logger, parse WordParser) error {
	return upgrade.Serve(ctx, opts, log, func(ctx context.Context, answers upgrade.Answers) error {
		process := NewProcess(parse)
		defer process.Close()
		process.answers = answers
		return process.Run(ctx, opts, log, nil)
	})
}

// A Process is what the minions of one process share. Only proxies come more than one to a process.
type Process struct {
	parse   WordParser
	trimmer *memory.Trimmer
	signIns chan struct{}
	answers upgrade.Answers
}

// NewProcess makes one, to be closed once its minions have ended.
func NewProcess(parse WordParser) *Process {
	return &Process{parse: parse, trimmer: memory.NewTrimmer(shrinkDelay), signIns: make(chan struct{}, FirstSignIns)}
}

// Close ends what its minions shared.
func (s *Process) Close() { s.trimmer.Stop() }

// Run runs a minion in the process: that of a device, or with a nil proxy the host's own.
func (s *Process) Run(ctx context.Context, opts *value.Dict, log *slog.Logger, proxy Proxy) error {
	masters, err := agent.MastersOf(opts)
	if err != nil {
		return err
	}
	d, err := newDaemon(ctx, opts, masters, log, s.parse)
	if err != nil {
		return err
	}
	d.trimmer, d.proxy = s.trimmer, proxy
	defer d.close(context.WithoutCancel(ctx))
	bus, err := event.Listen(socketsOf(opts), log)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer d.goroutines.Wait()
	defer stop()
	d.bus = bus
	bus.Answer(agent.AskMasters, d.connectedMasters)
	for tag, answer := range s.answers {
		bus.Answer(tag, answer)
	}
	if err := errors.Join(d.startMeter(ctx), d.startRoutine(ctx, bus)); err != nil {
		bus.Close()
		return err
	}
	d.startEngines(ctx)
	d.goroutines.Go(func() { bus.Serve(ctx, func(e event.Event) bool { return d.hear(ctx, e) }) })
	d.goroutines.Go(func() { d.courier.run(ctx) })
	d.goroutines.Go(func() { d.keepGrainsFresh(ctx) })
	d.goroutines.Go(func() { d.retryReturners(ctx) })
	if proxy == nil {
		notify.Ready(log)
	}
	if delay, _ := opts.Get("random_startup_delay").(int); delay > 0 {
		pause(ctx, rand.N(time.Duration(delay)*time.Second))
	}
	if proxy != nil {
		d.goroutines.Go(func() { d.keepAlive(ctx) })
		s.takeTurnToSignIn(ctx, d.posts[0])
	}
	return d.takeJobs(ctx, masters.OneAtATime)
}

func socketsOf(opts *value.Dict) event.Sockets {
	return event.MinionSockets(opts.Text("sock_dir"), opts.Text("id"))
}

func newDaemon(ctx context.Context, opts *value.Dict, masters agent.Masters, log *slog.Logger, parse WordParser) (*daemon, error) {
	facts, grainsErr := builtin.CollectGrains(ctx, opts, log)
	targets, targetsErr := jobs.NewTargets(opts)
	_, startupErr := startupCall(opts)
	if err := errors.Join(grainsErr, targetsErr, startupErr); err != nil {
		return nil, err
	}
	d := &daemon{opts: opts, log: log, member: member{targets: targets, running: jobs.NewTable(opts.Text("cachedir"))}, launcher: sync.OnceValue(outsideUnit)}
	d.grains.Store(facts)
	d.places = placesOf(opts)
	if len(masters.Each) == 0 { // its agent is never used
		masters.Each = []*value.Dict{opts.Clone()}
		masters.Each[0].Set("master", "none")
	}
	for _, opts := range masters.Each {
		a, err := agent.New(opts, facts, log)
		if err != nil {
			return nil, err
		}
		d.posts = append(d.posts, &post{daemon: d, station: station{member: &d.member, worker: worker{opts: opts, agent: a, log: log, parse: parse}}})
	}
	d.courier, d.outboxed = newCourier(d), make(chan struct{}, 1)
	return d, nil
}

func (d *daemon) close(ctx context.Context) {
	if d.proxy != nil {
		d.proxy.Disconnect(scope.Begin(ctx), d.leader().environment())
	}
	for _, p := range d.posts {
		p.agent.Close()
	}
}

func (d *daemon) takeJobs(ctx context.Context, oneAtATime bool) error {
	var agents []*agent.Agent
	var takers []agent.Taker
	for _, p := range d.posts {
		agents, takers = append(agents, p.agent), append(takers, p.taker(ctx))
	}
	switch {
	case d.posts[0].alone():
		d.posts[0].refreshPillar(ctx)
		d.runStartupStates(ctx, d.posts[0])
		<-ctx.Done()
		return nil
	case oneAtATime || len(agents) == 1:
		return agent.Failover(ctx, agents, takers)
	}
	rejections := make([]error, len(agents))
	var all sync.WaitGroup
	for i, a := range agents {
		all.Go(func() {
			if rejections[i] = a.TakeJobs(ctx, takers[i]); rejections[i] != nil {
				d.log.Error("Giving up on a master", "master", a.Master(), "reason", rejections[i])
			}
		})
	}
	if all.Wait(); ctx.Err() != nil {
		return nil
	}
	return errors.Join(rejections...)
}

// postOf returns the post of the master at an address, or the first if the configuration no longer has that.
func (d *daemon) postOf(master string) *post {
	return d.posts[max(0, slices.IndexFunc(d.posts, func(p *post) bool { return p.agent.Master() == master }))]
}

// leader returns the first post that is connected, or else the first that has a pillar.
func (d *daemon) leader() *post {
	i := slices.IndexFunc(d.posts, func(p *post) bool { return p.present.Load() })
	if i < 0 {
		i = slices.IndexFunc(d.posts, func(p *post) bool { return p.pillar.Load() != nil })
	}
	return d.posts[max(i, 0)]
}

func (d *daemon) connectedMasters(*value.Dict) *value.Dict {
	masters := value.NewList()
	for _, p := range d.posts {
		if p.present.Load() {
			masters.Append(p.agent.Master())
		}
	}
	return value.DictOf("masters", masters)
}

// shrinkSoon gives memory back after work that recurs.
func (d *daemon) shrinkSoon() { d.trimmer.Routine() }

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
