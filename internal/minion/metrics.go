package minion

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/metrics"
)

// The meter shows the daemon's figures at metrics_listen. Without that option it is nil.
type meter struct {
	daemon      *daemon
	jobs        metrics.Histogram
	disconnects atomic.Int64
}

// startMeter must be called before the bus is in use.
func (d *daemon) startMeter(ctx context.Context) error {
	if !metrics.Wanted(d.opts) {
		return nil
	}
	d.meter = &meter{daemon: d}
	d.bus.Watch(func(e event.Event) {
		if e.Tag == "__master_disconnected" {
			d.meter.disconnects.Add(1)
		}
	})
	return metrics.Start(ctx, d.opts, d.meter, &d.goroutines, d.log)
}

func (m *meter) jobEnded(began time.Time) {
	if m != nil {
		m.jobs.Since(began)
	}
}

// Health implements metrics.Daemon.
func (m *meter) Health(context.Context) error {
	if !slices.ContainsFunc(m.daemon.posts, func(p *post) bool { return p.alone() || p.present.Load() }) {
		return errors.New("not connected to a master: run brine-minion doctor")
	}
	return nil
}

// WriteMetrics implements metrics.Daemon.
func (m *meter) WriteMetrics(_ context.Context, page *metrics.Page) {
	d := m.daemon
	defer d.shrinkSoon()
	metrics.WriteHighstate(page, d.opts)
	connected := map[string]int{}
	for _, p := range d.posts {
		if p.present.Load() {
			connected[p.agent.Master()] = 1
		} else if !p.alone() {
			connected[p.agent.Master()] += 0
		}
	}
	page.Gauge("brine_minion_connected", "1 if the minion takes jobs from this master.", "master").Counts(connected)
	page.Counter("brine_minion_disconnects_total", "Connections to a master that were lost.").Sample(float64(m.disconnects.Load()))
	inHand := d.intake.held()
	waiting := slices.DeleteFunc(d.courier.spool.Open(), func(jid string) bool { return slices.Contains(inHand, jid) })
	page.Gauge("brine_minion_running_jobs", "Jobs that the daemon has in hand.").Count(len(inHand))
	page.Gauge("brine_minion_spooled_returns", "Returns that wait in the spool for a master.").Count(len(waiting))
	page.Histogram("brine_minion_job_duration_seconds", "The time from the start of a job until it has ended.").Spread(&m.jobs)
}
