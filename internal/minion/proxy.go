package minion

import (
	"context"
	"time"

	builtin "github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/value"
)

// A Proxy makes a minion stand in for a device. It is safe for concurrent use.
type Proxy interface {
	// Furnish gives the device to the environment that a job starts from.
	Furnish(env *builtin.Environment)
	// Follow connects to the device that env's pillar describes, if that is a new one, and reports whether it was.
	Follow(ctx context.Context, env builtin.Environment) (changed bool)
	// Revive connects again if the device was lost or never reached, and reports whether that has worked.
	Revive(ctx context.Context, env builtin.Environment) (revived bool)
	// ReviveEvery says how often Revive is due; 0 is never.
	ReviveEvery() time.Duration
	Disconnect(ctx context.Context, env builtin.Environment)
}

func (s *Process) takeTurnToSignIn(ctx context.Context, p *post) {
	if p.alone() {
		return
	}
	select {
	case s.signIns <- struct{}{}:
		_ = p.agent.SignIn(ctx) // taking jobs meets any fault again, and reports it
		<-s.signIns
	case <-ctx.Done():
	}
}

// runInside runs a job that acts as a goroutine. It goes through the spool as a child's does, and ends with the daemon.
func (p *post) runInside(ctx context.Context, env builtin.Environment, job *fn.Job, load *value.Dict) {
	if admitted, _ := p.admit(ctx, load); !admitted {
		return
	}
	defer p.daemon.courier.wake()
	claim, err := spoolOf(p.opts).Claim(load.Text("jid"))
	if err == nil { // else admit could not begin it either, and has said so
		defer claim.Release()
	}
	p.performInside(ctx, env, job, load, func(fields *value.Dict) {
		if p.pillar.Load() != env.Pillar {
			p.followDevice(ctx) // not sooner, or a state run would lose the connection that it began with
		}
		p.deliver(ctx, claim, load, fields)
	})
}

// followDevice takes up what the pillar now says of a proxy's device, and then of the schedule and beacons that need it.
func (p *post) followDevice(ctx context.Context) {
	d := p.daemon
	if d.proxy == nil || p != d.leader() {
		return
	}
	if d.proxy.Follow(scope.Begin(ctx), p.environment()) {
		p.learnDevice(ctx)
	}
	d.routine.follow()
}

// learnDevice gathers the device's grains, which the master learns by compiling a pillar.
func (p *post) learnDevice(ctx context.Context) {
	p.daemon.refreshGrains(scope.Begin(ctx))
	p.fetchPillar(ctx)
}

func (d *daemon) keepAlive(ctx context.Context) {
	for every := d.proxy.ReviveEvery(); every > 0; d.shrinkSoon() {
		if pause(ctx, every); ctx.Err() != nil {
			return
		}
		if p := d.leader(); d.proxy.Revive(scope.Begin(ctx), p.environment()) {
			p.learnDevice(ctx)
			p.followDevice(ctx) // the pillar may depend on the new grains
		}
	}
}
