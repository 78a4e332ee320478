package proxy

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brine-project/brine/internal/bind"
	builtin "github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/pillar"
	"github.com/brine-project/brine/internal/secret"
	"github.com/brine-project/brine/internal/value"
)

// farewell is how long a proxy that is stopping waits for its device.
const farewell = 10 * time.Second

type options struct {
	KeepAlive        bool    `arg:"proxy_keep_alive"`
	KeepAliveMinutes float64 `arg:"proxy_keep_alive_interval"`
	MergePillar      bool    `arg:"proxy_merge_pillar_in_opts"`
	MergeStrategy    string  `arg:"proxy_merge_pillar_in_opts_strategy"`
	MergeLists       bool    `arg:"proxy_deep_merge_pillar_in_opts"`
}

// A standIn keeps one minion's driver in step with its pillar. It implements minion.Proxy.
type standIn struct {
	options
	process    *process
	controller *delta
	opts       *value.Dict // as configured
	log        *slog.Logger
	passwords  *secret.Words

	changing sync.Mutex
	followed bool // there has been a pillar
	current  atomic.Pointer[attachment]
}

// An attachment is a driver, with the options that its jobs see. It is replaced, never changed.
type attachment struct {
	driver driver
	opts   *value.Dict
}

func newStandIn(p *process, opts *value.Dict, log *slog.Logger, controller *delta) (*standIn, error) {
	s := &standIn{process: p, controller: controller, opts: opts, passwords: new(secret.Words)}
	s.log = s.passwords.Logger(log)
	s.learnPasswords(opts)
	if err := bind.Decode(opts, &s.options); err != nil {
		return nil, err
	}
	if !pillar.IsStrategy(s.MergeStrategy) {
		return nil, diag.Errorf(diag.Config, opts.Pos("proxy_merge_pillar_in_opts_strategy"), "there is no merge strategy '%s'", s.MergeStrategy).
			WithHint("use smart, recurse, overwrite, list or none")
	}
	s.current.Store(&attachment{absent{reason: fmt.Errorf("%s has not had its pillar yet", opts.Text("id"))}, opts})
	return s, nil
}

func (s *standIn) Furnish(env *builtin.Environment) {
	env.Templates = s.process.templates
	s.current.Load().furnish(env)
	s.conceal(env)
}

func (a *attachment) furnish(env *builtin.Environment) {
	env.Device, env.Opts, env.Interpreters = a.driver, a.opts, nil
	if own, ok := a.driver.(*ownDriver); ok {
		env.Interpreters = &own.interpreters
	}
}

// use calls the driver with a job of its own.
func (a *attachment) use(env builtin.Environment, call func(job *fn.Job) error) error {
	a.furnish(&env)
	env.Pillar = cmp.Or(env.Pillar, &value.Dict{})
	job, err := builtin.NewJob(env)
	if err != nil {
		return err
	}
	defer job.Close()
	return call(job)
}

func (s *standIn) Follow(ctx context.Context, env builtin.Environment) (changed bool) {
	s.changing.Lock()
	defer s.changing.Unlock()
	if env.Pillar == nil && !s.opts.Has("proxy") {
		return false
	}
	data, _ := pillar.WithoutNotes(env.Pillar)
	s.learnPasswords(data)
	old := s.current.Load()
	_, unreached := old.driver.(absent)
	if faults := data.Get(pillar.ErrorsKey); faults != nil && !s.opts.Has("proxy") {
		if unreached { // a device that works is not given up for a slip in some pillar file
			s.giveUp(old.opts, fmt.Errorf("its pillar has errors: %s", value.Str(faults)))
		}
		return false
	}
	opts := s.optionsWith(data)
	settings, former := opts.Dict("proxy"), old.opts.Dict("proxy")
	s.followed = true
	if running, ok := old.driver.(follower); ok && settings.Text("proxytype") == former.Text("proxytype") {
		changed, err := running.Follow(data)
		if err != nil {
			s.log.Error("The proxy keeps its former inventory and settings: " + err.Error())
			opts = old.opts
		}
		s.current.Store(&attachment{old.driver, opts})
		return changed
	}
	if !unreached && value.Equal(settings, former) {
		s.current.Store(&attachment{old.driver, opts})
		return false
	}
	if running, ok := old.driver.(adopter); ok && settings.Text("proxytype") == former.Text("proxytype") {
		if err := running.Adopt(settings); err != nil {
			s.log.Error("The proxy keeps its former settings: " + err.Error())
		} else {
			s.current.Store(&attachment{old.driver, opts})
		}
		return false
	}
	return s.reconnect(ctx, env, opts) || !unreached
}

// optionsWith adds to the configuration what it takes from a pillar. Its own option proxy outranks the pillar's.
func (s *standIn) optionsWith(data *value.Dict) *value.Dict {
	opts := s.opts.Clone()
	if s.MergePillar {
		opts, data = s.opts.Copy(), data.Copy()
		data.Delete("master")
		pillar.MergeBy(s.MergeStrategy, s.MergeLists, opts, data)
	} else if settings, ok := data.Lookup("proxy"); ok && !opts.Has("proxy") {
		opts.Set("proxy", settings)
	}
	return opts
}

func (s *standIn) ReviveEvery() time.Duration {
	if !s.KeepAlive {
		return 0
	}
	return time.Duration(s.KeepAliveMinutes * float64(time.Minute))
}

func (s *standIn) Revive(ctx context.Context, env builtin.Environment) (revived bool) {
	s.changing.Lock()
	defer s.changing.Unlock()
	current := s.current.Load()
	return s.followed && !current.alive(ctx, env) && ctx.Err() == nil && s.reconnect(ctx, env, current.opts)
}

// alive outlasts ctx a little, as a probe that is cut short leaves no connection to close in good order.
func (a *attachment) alive(ctx context.Context, env builtin.Environment) (alive bool) {
	probe, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(farewell, cancel) })()
	_ = a.use(env, func(job *fn.Job) error { // a new connection meets the fault again, and reports it
		alive = a.driver.Alive(probe, job)
		return nil
	})
	return alive
}

func (s *standIn) Disconnect(ctx context.Context, env builtin.Environment) {
	ctx, cancel := context.WithTimeout(ctx, farewell)
	defer cancel()
	s.changing.Lock()
	defer s.changing.Unlock()
	s.close(ctx, env, s.current.Load())
}

func (s *standIn) reconnect(ctx context.Context, env builtin.Environment, opts *value.Dict) (connected bool) {
	s.close(ctx, env, s.current.Load())
	d, err := s.newDriver(opts)
	if err != nil {
		s.giveUp(opts, err)
		return false
	}
	next := &attachment{d, opts}
	err = s.controller.inTurn(ctx, func() error {
		return next.use(env, func(job *fn.Job) error { return d.Connect(ctx, job) })
	})
	if err != nil {
		s.close(ctx, env, next)
		s.giveUp(opts, err)
		return false
	}
	s.current.Store(next)
	s.log.Info("The proxy has its device", "proxytype", opts.Dict("proxy").Text("proxytype"))
	return true
}

func (s *standIn) close(ctx context.Context, env builtin.Environment, a *attachment) {
	if err := a.use(env, func(job *fn.Job) error { return a.driver.Close(ctx, job) }); err != nil {
		s.log.Warn("The connection to the device did not close cleanly: " + err.Error())
	}
}

// giveUp logs a reason only when it is new, as Revive meets the same one again and again.
func (s *standIn) giveUp(opts *value.Dict, cause error) {
	reason := fmt.Errorf("the proxy has no connection to its device: %w", cause)
	former, _ := s.current.Swap(&attachment{absent{reason: reason}, opts}).driver.(absent)
	if former.reason == nil || former.reason.Error() != reason.Error() {
		s.log.Error("The proxy has no connection to its device: " + cause.Error())
	}
}
