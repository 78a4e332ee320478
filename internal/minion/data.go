package minion

import (
	"context"
	"time"

	"github.com/brine-project/brine/internal/bind"
	builtin "github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/returners"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// The events with which a job's process hands data to the daemon. No reader of the bus sees them.
const (
	keepPillarTag = "brine/keep/pillar"
	keepGrainsTag = "brine/keep/grains"
)

// KeepPillar implements builtin.Daemon.
func (p *post) KeepPillar(_ context.Context, pillar *value.Dict) error {
	p.setPillar(pillar.Copy())
	return nil
}

// hear acts on an event from another process, and returns whether readers of the bus may see it.
func (d *daemon) hear(ctx context.Context, e event.Event) bool {
	defer d.trimmer.Busy()
	switch e.Tag {
	case keepPillarTag, keepGrainsTag:
		data, err := wire.UnmarshalExact(wire.Binary(e.Data.Get("data")))
		switch {
		case err != nil:
			d.log.Error("A job handed over data that cannot be read", "error", err)
		case e.Tag == keepPillarTag:
			d.postOf(e.Data.Text("master")).setPillar(data)
		default:
			d.grains.Store(data)
		}
		return false
	case "fire_master":
		d.passOn(ctx, e.Data)
	case returners.WaitingTag:
		d.noteOutboxed()
	case event.RefreshBeacons:
		d.routine.keeper.Reload()
		d.routine.follow()
	case event.RefreshModules:
		d.refreshGrains(ctx)
	case event.RefreshGrains, event.RefreshPillar: // the master learns grains by compiling a pillar
		d.refreshGrains(ctx)
		d.refreshPillars(ctx)
	}
	return true
}

func (d *daemon) refreshGrains(ctx context.Context) {
	facts, err := d.leader().environment().CollectGrains(ctx)
	if err != nil {
		d.log.Error("Cannot refresh the grains; keeping the old ones", "error", err)
		return
	}
	d.grains.Store(facts)
}

// keepGrainsFresh collects them every grains_refresh_every minutes, and tells the masters of a change.
func (d *daemon) keepGrainsFresh(ctx context.Context) {
	var o struct {
		Minutes float64 `arg:"grains_refresh_every"`
	}
	if err := bind.Decode(d.opts, &o); err != nil {
		d.log.Warn("grains_refresh_every is not honoured", "error", err)
	}
	interval := time.Duration(o.Minutes * float64(time.Minute)).Abs()
	if interval == 0 {
		return
	}
	for pause(ctx, interval); ctx.Err() == nil; pause(ctx, interval) {
		before := d.grains.Load().Copy()
		if d.refreshGrains(ctx); !value.Equal(before, d.grains.Load()) {
			d.refreshPillars(ctx)
		}
		d.shrinkSoon()
	}
}

func (d *daemon) refreshPillars(ctx context.Context) {
	for _, p := range d.posts {
		if p.pillar.Load() != nil { // any other gets one when it connects
			p.refreshPillar(ctx)
		}
	}
}

func (p *post) refreshPillar(ctx context.Context) {
	p.fetchPillar(ctx)
	p.followDevice(ctx)
}

func (p *post) fetchPillar(ctx context.Context) {
	pillar, err := builtin.NewPillar(scope.Begin(ctx), p.environment())
	if err != nil {
		p.log.Error("Cannot get the pillar", "error", err)
		return
	}
	p.setPillar(pillar)
}

func (p *post) setPillar(pillar *value.Dict) {
	p.pillar.Store(pillar)
	if p.daemon.proxy == nil { // a proxy's routine waits for followDevice
		p.daemon.routine.follow()
	}
}

// parent is the daemon as a job's own process sees it.
type parent struct{ worker }

func (p parent) KeepPillar(_ context.Context, pillar *value.Dict) error {
	return p.hand(keepPillarTag, pillar)
}

func (p parent) KeepGrains(_ context.Context, facts *value.Dict) error {
	return p.hand(keepGrainsTag, facts)
}

func (p parent) hand(tag string, data *value.Dict) error {
	packed, err := wire.MarshalExact(data)
	if err != nil {
		return err
	}
	if err := event.Send(socketsOf(p.opts), tag, value.DictOf("data", value.Bytes(packed), "master", p.agent.Master())); err != nil {
		// The job may have stopped it, and one that starts gathers everything afresh.
		p.log.Info("The daemon was not told of new data", "reason", err)
	}
	return nil
}
