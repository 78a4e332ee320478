package metrics

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// Enrol takes the sorted ids of the accepted keys. Any other minion is forgotten once it has been
// silent for grace. One that is new counts as having had a heartbeat now, so that its silence shows.
func (f *Fleet) Enrol(accepted []string, grace time.Duration) {
	now := time.Now()
	f.mu.Lock()
	defer f.mu.Unlock()
	maps.DeleteFunc(f.minions, func(id string, m minionFigures) bool {
		_, found := slices.BinarySearch(accepted, id)
		return !found && now.Sub(time.Unix(m.heard, 0)) >= grace
	})
	for _, id := range accepted {
		if m, known := f.minions[id]; m.heartbeat == 0 && (known || len(f.minions) < f.limits.Minions && fitsLabel(id)) {
			m.heartbeat = now.Unix()
			f.minions[id] = m
		}
	}
}

// Write writes the figures, mostly under the names of kpetremann/salt-exporter. Returns do not wait for it.
func (f *Fleet) Write(p *Page) {
	f.mu.Lock()
	calls, minions, outcomes, signIns, unnamed := maps.Clone(f.calls), maps.Clone(f.minions), maps.Clone(f.outcomes), maps.Clone(f.signIns), f.unnamed
	f.mu.Unlock()
	writeCalls(p, calls)
	writeMinions(p, minions)
	p.Counter("brine_job_outcomes_total", "Times that a minion was sent a job and will not return it.", "outcome").Counts(outcomes)
	p.Counter("brine_sign_ins_total", "Sign-ins, by what became of the key.", "result").Counts(signIns)
	p.Counter("brine_metrics_overflows_total", "Events whose name was past a limit on labels.", "label").
		Counts(map[string]int{"function": unnamed.calls, "minion": unnamed.minions})
}

// Counts writes a sample for each value of the family's only label.
func (f Family) Counts(counts map[string]int) {
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		f.Count(counts[name], name)
	}
}

// score writes both counts once there is either, so that the first failure shows as an increase.
func (f Family) score(s score, values ...string) {
	if s != (score{}) {
		f.Count(s.passed, append(values, "true")...)
		f.Count(s.failed, append(values, "false")...)
	}
}

func writeCalls(p *Page, all map[call]callFigures) {
	calls := slices.SortedFunc(maps.Keys(all), func(a, b call) int {
		return cmp.Or(cmp.Compare(a.function, b.function), cmp.Compare(a.state, b.state))
	})
	family := p.Counter("salt_new_job_total", "Jobs published, and runners started.", "function", "state")
	for _, c := range calls {
		family.Count(all[c].published, c.function, c.state)
	}
	family = p.Counter("salt_expected_responses_total", "Minions targeted.", "function", "state")
	for _, c := range calls {
		family.Count(all[c].expected, c.function, c.state)
	}
	family = p.Counter("salt_function_responses_total", "Returns, but for those of scheduled jobs.", "function", "state", "success")
	for _, c := range calls {
		family.score(all[c].asked, c.function, c.state)
	}
	family = p.Counter("salt_scheduled_job_return_total", "Returns of scheduled jobs.", "function", "state", "success")
	for _, c := range calls {
		family.score(all[c].scheduled, c.function, c.state)
	}
	family = p.Gauge("salt_job_duration_seconds", "The time of all states in the latest return.", "function", "state")
	for _, c := range calls {
		if last := all[c].last; last.States > 0 {
			family.Sample(last.Seconds, c.function, c.state)
		}
	}
}

func writeMinions(p *Page, all map[string]minionFigures) {
	ids := slices.Sorted(maps.Keys(all))
	family := p.Counter("salt_responses_total", "All returns.", "minion", "success")
	for _, id := range ids {
		family.score(all[id].returns, id)
	}
	family = p.Gauge("salt_function_status", "1 if the latest highstate that was no dry run passed.", "minion", "function", "state")
	for _, id := range ids {
		if m := all[id]; m.applied {
			family.Flag(m.passed, id, "state.highstate", highstate)
		}
	}
	family = p.Gauge("brine_pending_states", "States that would change, by the latest highstate.", "minion")
	for _, id := range ids {
		if m := all[id]; m.planned {
			family.Count(m.pending, id)
		}
	}
	family = p.Gauge("salt_health_last_heartbeat", "The latest status beacon, in Unix time.", "minion")
	for _, id := range ids {
		if at := all[id].heartbeat; at > 0 {
			family.Sample(float64(at), id)
		}
	}
	family = p.Gauge("salt_responses_last_received_response", "The latest return or beacon, in Unix time.", "minion")
	for _, id := range ids {
		if at := all[id].heard; at > 0 {
			family.Sample(float64(at), id)
		}
	}
}
