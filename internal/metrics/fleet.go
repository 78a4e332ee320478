package metrics

import (
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
)

const (
	// other stands for the function and state of calls past the limits.
	other = "other"
	// maxLabel is the length of the longest name that becomes a label.
	maxLabel = 255
)

// Limits bound the series of a Fleet.
type Limits struct {
	Calls   int `arg:"metrics_max_functions" default:"1000"`
	Minions int `arg:"metrics_max_minions" default:"20000"`
}

// A Fleet counts the jobs and returns on a master's bus. It is safe for concurrent use.
type Fleet struct {
	limits Limits

	mu       sync.Mutex
	calls    map[call]callFigures
	minions  map[string]minionFigures
	outcomes map[string]int
	signIns  map[string]int
	unnamed  struct{ calls, minions int } // events that were past a limit
}

// A score counts returns.
type score struct{ passed, failed int }

func (s *score) add(passed bool) {
	if passed {
		s.passed++
	} else {
		s.failed++
	}
}

type callFigures struct {
	published, expected int
	asked, scheduled    score
	last                tally
}

type minionFigures struct {
	returns          score
	heard, heartbeat int64 // in Unix time
	// Of its latest real highstate, and its latest of either kind.
	applied, passed bool
	planned         bool
	pending         int
}

// NewFleet makes one that has heard nothing.
func NewFleet(limits Limits) *Fleet {
	return &Fleet{
		limits: limits, minions: map[string]minionFigures{},
		calls:    map[call]callFigures{{"state.highstate", highstate}: {}, {"state.apply", highstate}: {}},
		outcomes: map[string]int{string(jobs.Lost): 0, string(jobs.DidNotMatch): 0},
		signIns:  map[string]int{"accept": 0, "pend": 0, "denied": 0, "reject": 0, "full": 0},
	}
}

// Hear counts an event.
func (f *Fleet) Hear(e event.Event) {
	origin, rest, _ := strings.Cut(e.Tag, "/")
	kind, rest, _ := strings.Cut(rest, "/")
	_, step, _ := strings.Cut(rest, "/")
	switch {
	case origin == "brine" && kind == "job" && step == "outcome":
		f.countKnown(f.outcomes, e.Data.Text("outcome"))
	case origin != "salt":
	case kind == "job" && strings.HasPrefix(step, "ret/"):
		f.returned(step[len("ret/"):], e.Data)
	case kind == "run" && step == "ret":
		f.returned("", e.Data)
	case (kind == "job" || kind == "run") && step == "new":
		f.published(e.Data)
	case kind == "beacon":
		f.beacon(e.Data.Text("id"), step == "status" || strings.HasPrefix(step, "status/"))
	case kind == "auth" && e.Data.Has("act"):
		f.countKnown(f.signIns, e.Data.Text("act"))
	case kind == "auth":
		f.countKnown(f.signIns, "reject")
	}
}

func (f *Fleet) countKnown(counts map[string]int, name string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if _, known := counts[name]; known {
		counts[name]++
	}
}

func (f *Fleet) published(job *value.Dict) {
	c, _ := callOf(job)
	f.mu.Lock()
	defer f.mu.Unlock()
	c, figures := f.call(c, f.limits.Calls)
	figures.published++
	figures.expected += len(value.Listed(job.Get("minions")))
	f.calls[c] = figures
}

// returned counts the return of a minion, or of a runner when id is "".
func (f *Fleet) returned(id string, ret *value.Dict) {
	c, dry := callOf(ret)
	states := tallyOf(ret.Get("return"))
	ok, isHighstate := passed(ret, states), c.isHighstateIn(ret, states)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.countReturn(c, ret.Has("schedule"), ok, states)
	m, counted := f.minion(id)
	if !counted {
		return
	}
	m.returns.add(ok)
	if isHighstate && states.States > 0 {
		m.planned, m.pending = true, states.Pending
	}
	if isHighstate && !dry && states.Pending == 0 {
		m.applied, m.passed = true, ok
	}
	f.minions[strings.Clone(id)] = m
}

func (f *Fleet) countReturn(c call, scheduled, ok bool, states tally) {
	c, figures := f.call(c, f.limits.Calls/2) // names that only minions give cannot crowd out those of the master's jobs
	if scheduled {
		figures.scheduled.add(ok)
	} else {
		figures.asked.add(ok)
	}
	if states.States > 0 {
		figures.last = states
	}
	f.calls[c] = figures
}

func (f *Fleet) beacon(id string, isStatus bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if m, counted := f.minion(id); counted {
		if isStatus {
			m.heartbeat = m.heard
		}
		f.minions[strings.Clone(id)] = m
	}
}

// call returns the labels that a call is counted under, which hold on to no message, and their figures.
func (f *Fleet) call(c call, limit int) (call, callFigures) {
	if _, known := f.calls[c]; !known && (len(f.calls) >= limit || !fitsLabel(c.function) || !fitsLabel(c.state)) {
		f.unnamed.calls++
		c = call{other, other}
	}
	return call{strings.Clone(c.function), strings.Clone(c.state)}, f.calls[c]
}

// minion returns the figures of one that has just been heard, unless it is past the limit.
func (f *Fleet) minion(id string) (m minionFigures, counted bool) {
	if id == "" {
		return m, false
	}
	m, known := f.minions[id]
	if !known && (len(f.minions) >= f.limits.Minions || !fitsLabel(id)) {
		f.unnamed.minions++
		return m, false
	}
	m.heard = time.Now().Unix()
	return m, true
}

// fitsLabel refuses what is not UTF-8, for which Prometheus would drop the whole page.
func fitsLabel(name string) bool { return len(name) <= maxLabel && utf8.ValidString(name) }
