package minion

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/pillar"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
)

// This file is what a daemon and a Resident have in common.

// A member is one minion, whichever of its masters a job comes from.
type member struct {
	targets    jobs.Targets
	running    *jobs.Table
	intake     intake
	grains     atomic.Pointer[value.Dict] // replaced, never changed
	goroutines sync.WaitGroup
}

// A station is where a member takes the jobs of one master. Each master has its own files and pillar.
type station struct {
	worker
	member *member
	pillar atomic.Pointer[value.Dict] // replaced, never changed
	// preparing is held from a new connection until it is ready. Jobs wait for it, and roll calls do not.
	preparing sync.RWMutex
	started   bool // the start event has been sent
}

// KeepGrains implements builtin.Daemon.
func (s *station) KeepGrains(_ context.Context, grains *value.Dict) error {
	s.member.grains.Store(grains.Copy())
	return nil
}

// Jobs lets saltutil see the jobs that run inside this process, too.
func (s *station) Jobs() *jobs.Table { return s.member.running }

// prepareWith starts what must be done before the first job of a connection.
func (s *station) prepareWith(prepare func()) {
	s.preparing.Lock()
	s.member.goroutines.Go(func() {
		defer s.preparing.Unlock()
		prepare()
	})
}

// hold has take deal with a published job, in a goroutine of its own.
func (s *station) hold(load *value.Dict, take func()) {
	release := s.member.intake.hold(load.Text("jid"))
	s.member.goroutines.Go(func() {
		defer release()
		defer s.survive(load)
		take()
	})
}

// isToRun reports whether a job is meant for this minion, and new to it. If not, it gives the receipt.
func (s *station) isToRun(load *value.Dict, receipt func(taken bool)) bool {
	m, jid := s.member, load.Text("jid")
	matcher, err := m.targets.Of(load)
	if err != nil {
		s.log.Warn("Dropped a job whose target cannot be read", "jid", jid, "error", err)
	}
	s.preparing.RLock()
	data, _ := pillar.WithoutNotes(s.pillar.Load())
	s.preparing.RUnlock()
	matches := err == nil && matcher.Matches(target.Minion{ID: s.opts.Text("id"), Grains: m.grains.Load(), Pillar: data})
	if matches && m.intake.isNew(jid) {
		return true
	}
	receipt(matches)
	return false
}

// survive, when deferred, keeps a bug that one job meets from ending the process.
func (s *station) survive(load *value.Dict) {
	if fault := recover(); fault != nil {
		s.log.Error("A bug in Brine ended a job", "jid", load.Text("jid"), "panic", fault, "stack", string(debug.Stack()))
	}
}

// announceStart sends the start event, unless it has been sent.
func (s *station) announceStart(ctx context.Context) {
	if s.started {
		return
	}
	id := s.opts.Text("id")
	tags := []string{"salt/minion/" + id + "/start"}
	if value.Truthy(s.opts.Get("enable_legacy_startup_events")) {
		tags = append(tags, "minion_start")
	}
	for _, tag := range tags {
		load := value.DictOf("tag", tag, "data", fmt.Sprintf("Minion %s started at %s", id, time.Now().Format(time.ANSIC)), "pretag", nil)
		if names := s.opts.Get("start_event_grains"); value.Truthy(names) {
			load.Set("grains", only(s.member.grains.Load(), value.Listed(names)))
		}
		if _, err := s.agent.Request(ctx, eventCommand, load); err != nil {
			s.log.Warn("Cannot send the start event", "error", err)
			return
		}
	}
	s.started = true
}

func only(all *value.Dict, names []value.Value) *value.Dict {
	some := value.NewDict(len(names))
	for _, name := range names {
		if v, ok := all.Lookup(name); ok {
			some.Set(name, v)
		}
	}
	return some
}
