package master

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/metrics"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

// The meter shows the master's figures at metrics_listen. Without that option there is none.
type meter struct {
	*server
	fleet    *metrics.Fleet
	requests map[string]*requestFigures // by command
}

type requestFigures struct {
	took             metrics.Histogram
	underWay, failed atomic.Int64
}

// startMeter must be called once the table of commands is whole, and before it or the bus is in use.
func (s *server) startMeter(ctx context.Context, group *sync.WaitGroup) error {
	opts := s.content.opts
	if !metrics.Wanted(opts) {
		return nil
	}
	var limits metrics.Limits
	if err := bind.Decode(opts, &limits); err != nil {
		return err
	}
	m := &meter{server: s, fleet: metrics.NewFleet(limits), requests: map[string]*requestFigures{}}
	for name, c := range s.commands {
		m.requests[name] = new(requestFigures)
		c.run = m.requests[name].measure(c.run)
		s.commands[name] = c
	}
	s.bus.Watch(m.fleet.Hear)
	return metrics.Start(ctx, opts, m, group, s.log)
}

func (f *requestFigures) measure(run handler) handler {
	return func(ctx context.Context, id string, load *value.Dict) (value.Value, error) {
		f.underWay.Add(1)
		defer f.underWay.Add(-1)
		defer f.took.Since(time.Now())
		result, err := run(ctx, id, load)
		if err != nil {
			f.failed.Add(1)
		}
		return result, err
	}
}

// Health implements metrics.Daemon.
func (m *meter) Health(ctx context.Context) error {
	if _, err := m.ledger.db.Protocol(ctx, ""); err != nil { // the error may name the database's address and user
		return errors.New("the store does not answer: run brine doctor")
	}
	return nil
}

// WriteMetrics implements metrics.Daemon.
func (m *meter) WriteMetrics(ctx context.Context, p *metrics.Page) {
	m.writeKeys(p)
	m.fleet.Write(p)
	m.writeConnections(p)
	m.writeQueues(p)
	m.writeRequests(p)
	p.Gauge("brine_store_up", "1 if the store answers.").Flag(m.Health(ctx) == nil)
}

func (m *meter) writeKeys(p *metrics.Page) {
	counts := map[string]int{}
	for label, state := range map[string]pki.State{"accepted": pki.Accepted, "pending": pki.Pending, "rejected": pki.Rejected, "denied": pki.Denied} {
		ids, err := m.peers.keys.List(state)
		if err != nil {
			return
		}
		if counts[label] = len(ids); state == pki.Accepted {
			m.fleet.Enrol(slices.Sorted(slices.Values(ids)), m.keylessGrace())
		}
	}
	p.Gauge("brine_keys", "Keys of minions.", "state").Counts(counts)
	p.Gauge("salt_health_minions_total", "Accepted keys.").Count(counts["accepted"])
}

// keylessGrace is how long a silent minion without a key here is shown. Those of syndics have none.
func (m *meter) keylessGrace() time.Duration {
	if m.OrderMasters {
		return 24 * time.Hour
	}
	return 0
}

func (m *meter) writeConnections(p *metrics.Page) {
	linked, awaited := m.board.census()
	subscribed, cut := 0, map[string]int{"behind": int(m.board.cutOff.Load())}
	for _, d := range m.doors {
		for _, count := range d.Subscribers() {
			subscribed += count
		}
		counts := d.Counts()
		cut["behind"] += int(counts.Behind)
		cut["stalled"] += int(counts.Stalled)
		cut["crowded"] += int(counts.Crowded)
		cut["unlawful"] += int(counts.Unlawful)
	}
	p.Gauge("brine_connected_minions", "Connections that take jobs from this master.", "protocol").Counts(map[string]int{"link": linked, "salt": subscribed})
	p.Gauge("brine_awaited_returns", "Returns that linked minions owe.").Count(awaited)
	p.Counter("brine_connections_cut_total", "Connections that the master has cut off.", "reason").Counts(cut)
}

func (b *switchboard) census() (connected, errands int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, l := range b.lines {
		if errands += len(l.errands); l.stream != nil {
			connected++
		}
	}
	return connected, errands
}

func (m *meter) writeQueues(p *metrics.Page) {
	waiting, dropped := map[string]int{}, map[string]int{}
	waiting["events"], dropped["events"] = m.routine.journal.Backlog()
	waiting["reactor"], dropped["reactor"] = m.routine.reactions.Backlog()
	p.Gauge("brine_queue_length", "Events that wait to be stored, and work that waits for the reactor.", "queue").Counts(waiting)
	p.Counter("brine_queue_dropped_total", "What a full queue has dropped.", "queue").Counts(dropped)
}

func (m *meter) writeRequests(p *metrics.Page) {
	underWay, failed := map[string]int{}, map[string]int{}
	took := p.Histogram("brine_request_duration_seconds", "The time to carry out a minion's request, with its wait for a turn or a commit.", "command")
	for _, name := range slices.Sorted(maps.Keys(m.requests)) {
		f := m.requests[name]
		took.Spread(&f.took, name)
		underWay[name], failed[name] = int(f.underWay.Load()), int(f.failed.Load())
	}
	p.Gauge("brine_requests_under_way", "Requests of minions that are waiting or being carried out.", "command").Counts(underWay)
	p.Counter("brine_request_failures_total", "Requests of minions that failed.", "command").Counts(failed)
}
