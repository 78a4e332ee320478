// Package schedule runs jobs at their times, on a minion or a master.
package schedule

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/value"
)

// clockCheck bounds a sleep towards a time of day, since the clock may be set, or the host suspended.
const clockCheck = time.Minute

// Needs is what a Scheduler is handed.
type Needs struct {
	// Run runs a job to its end.
	Run func(ctx context.Context, job Job)
	// Running counts an entry's runs that are under way, those of an earlier daemon included. It may be nil.
	Running func(name string) int
	// Whens gives the times that `when` may name. It may be nil.
	Whens func() *value.Dict
	Zone  *time.Location
	Log   *slog.Logger
}

// A Scheduler is an agenda.Engine. It is safe for concurrent use.
type Scheduler struct {
	needs Needs
	woken chan struct{}

	mu      sync.Mutex
	entries map[string]*entry
	running map[string]int
}

type entry struct {
	written value.Value
	plan    *plan // nil when it is faulty
	fault   error

	due, next time.Time // without and with the splay; zero for never
	forced    bool      // it runs at once, whatever its times
	lastRun   time.Time
	skipped   string
}

// New makes a Scheduler without entries.
func New(needs Needs) *Scheduler {
	return &Scheduler{needs: needs, woken: make(chan struct{}, 1), entries: map[string]*entry{}, running: map[string]int{}}
}

func (s *Scheduler) now() time.Time { return time.Now().In(s.needs.Zone) }

// Set replaces the entries. One that is as it was keeps its next time.
func (s *Scheduler) Set(all *value.Dict) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.wake()
	former := s.entries
	s.entries = map[string]*entry{}
	var whens *value.Dict
	if s.needs.Whens != nil {
		whens = s.needs.Whens()
	}
	for key, written := range all.All() {
		name := value.Str(key)
		if IsSetting(name) {
			continue
		}
		written = withSettings(written, all, whens)
		if e := former[name]; e != nil && value.Equal(e.written, written) {
			s.entries[name] = e
			continue
		}
		e := &entry{written: written}
		s.entries[name] = e
		if e.plan, e.fault = parse(name, written, nil, s.needs.Zone); e.fault != nil {
			e.plan = nil
			s.needs.Log.Error("A scheduled job will not run", "name", name, "reason", e.fault)
			continue
		}
		e.forced = e.plan.RunOnStart && e.plan.Enabled && former[name] == nil
		e.advance(s.now())
		if was := former[name]; was != nil && was.plan != nil && e.plan.every() > 0 && was.plan.every() == e.plan.every() && was.due.Before(e.due) {
			e.due, e.next = was.due, was.next // so that a job which is often rewritten still gets its turn
		}
	}
}

// withSettings lays an entry over the settings of its schedule.
func withSettings(written value.Value, all, whens *value.Dict) value.Value {
	fields, ok := written.(*value.Dict)
	if !ok {
		return written
	}
	fields = withTimesNamed(fields, whens).Clone()
	for name, setting := range all.All() {
		if IsSetting(value.Str(name)) && (!fields.Has(name) || name == "enabled" && !value.Truthy(setting)) {
			fields.Set(name, setting)
		}
	}
	return fields
}

func (e *entry) advance(now time.Time) {
	if e.due, e.next = e.plan.after(now), (time.Time{}); !e.due.IsZero() {
		e.next = e.due.Add(e.plan.Splay.draw())
	}
}

func (s *Scheduler) wake() {
	select {
	case s.woken <- struct{}{}:
	default:
	}
}

// RunNow runs an entry once more, even one that is disabled.
func (s *Scheduler) RunNow(name string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.entries[name]
	if e == nil {
		return fmt.Errorf("there is no scheduled job %s", name)
	}
	e.forced = true
	s.wake()
	return e.fault
}

// Status describes each entry under the keys that Salt's schedule.job_status has.
func (s *Scheduler) Status() *value.Dict {
	const layout = "2006-01-02T15:04:05"
	s.mu.Lock()
	defer s.mu.Unlock()
	all := value.NewDict(len(s.entries))
	for name, e := range s.entries {
		status := value.NewDict(0)
		for key, at := range map[string]time.Time{"_next_fire_time": e.next, "_last_run": e.lastRun} {
			if !at.IsZero() {
				status.Set(key, at.In(s.needs.Zone).Format(layout))
			}
		}
		if e.fault != nil {
			status.Set("_error", e.fault.Error())
		}
		if e.skipped != "" {
			status.Update(value.DictOf("_skipped", true, "_skip_reason", e.skipped))
		}
		all.Set(name, status)
	}
	return all
}

// Serve runs jobs until ctx ends, and then waits for them. It wakes only when one is due.
func (s *Scheduler) Serve(ctx context.Context) {
	var runs sync.WaitGroup
	defer runs.Wait()
	for {
		var alarm <-chan time.Time
		if wait, more := s.startDue(ctx, &runs); more {
			alarm = time.After(wait)
		}
		select {
		case <-alarm:
		case <-s.woken:
		case <-ctx.Done():
			return
		}
	}
}

// startDue starts what is due, and returns how long it is until more may be.
func (s *Scheduler) startDue(ctx context.Context, runs *sync.WaitGroup) (wait time.Duration, more bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	wait = math.MaxInt64
	for name, e := range s.entries {
		if e.plan == nil {
			continue
		}
		if job, due := s.take(e); due {
			s.running[name]++
			runs.Go(func() {
				defer s.ended(name)
				s.needs.Run(ctx, job)
			})
		}
		if !e.next.IsZero() {
			wait, more = min(wait, time.Until(e.next)), true
		}
		if !e.next.IsZero() && e.plan.every() == 0 {
			wait = min(wait, clockCheck)
		}
	}
	return wait, more
}

// take returns the job to run if an entry is due, and moves it on to its next time.
func (s *Scheduler) take(e *entry) (job Job, due bool) {
	now, p := s.now(), e.plan
	job = p.Job
	if p.every() > 0 && e.next.Sub(now) > p.every()+time.Duration(p.Splay.End)*time.Second {
		e.advance(now) // the clock has been put back
	}
	switch {
	case e.forced:
		e.forced, e.skipped = false, ""
	case e.next.IsZero() || now.Before(e.next):
		return job, false
	default:
		e.skipped = p.reasonToSkip(e.due, now)
		e.advance(now)
	}
	if e.skipped == inSkipRange && p.RunAfterSkip {
		if end := p.SkipDuring.End.after(now.Add(-time.Second)).Add(time.Second); end.After(now) && (e.next.IsZero() || end.Before(e.next)) {
			e.due, e.next = end, end
		}
	}
	if p.SkipFunction != "" && slices.Contains([]string{inSkipRange, "not_in_range", "skip_explicit"}, e.skipped) {
		job.Function, job.Args, job.Kwargs, e.skipped = p.SkipFunction, nil, nil, ""
	}
	if e.skipped == "" && p.Counted && s.countRunning(p.Name) >= p.MaxRunning {
		e.skipped = "maxrunning"
		s.needs.Log.Info("Skipped a scheduled job, as maxrunning of it are under way", "name", p.Name)
	}
	if e.skipped == "" {
		e.lastRun = now
	}
	return job, e.skipped == ""
}

func (s *Scheduler) countRunning(name string) int {
	if s.needs.Running == nil {
		return s.running[name]
	}
	return max(s.running[name], s.needs.Running(name))
}

func (s *Scheduler) ended(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running[name]--; s.running[name] == 0 {
		delete(s.running, name)
	}
}
