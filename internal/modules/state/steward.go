package state

import (
	"context"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/state/runner"
	"github.com/brine-project/brine/internal/value"
)

// progressEvery bounds how often a minion says which state it is on, so that quick states cost the master nothing.
const progressEvery = 500 * time.Millisecond

// A steward is a run's tie to its operators: their brakes, and the events that they asked for.
type steward struct {
	brakes
	minion                string
	allEvents, isFollowed bool

	sending sync.Mutex
	send    func(tag string, data *value.Dict)

	mu      sync.Mutex
	latest  jobs.Progress
	pending *time.Timer
	closed  bool
}

func newSteward(ctx context.Context, job *fn.Job, allEvents bool) *steward {
	own := job.Fork() // events are sent while states use the job
	return &steward{
		brakes: brakesOf(job, job.ID), minion: job.Opts().Text("id"),
		allEvents: allEvents, isFollowed: value.Truthy(job.Publication.Get(jobs.ProgressField)),
		send: func(tag string, data *value.Dict) {
			if _, err := own.Call(ctx, "event.fire_master", bind.Positional(data, tag, value.DictOf("jid", own.ID))); err != nil {
				own.Log.Warn("The master was not told of a state", "tag", tag, "error", err)
			}
		},
	}
}

func (s *steward) observer() runner.Observer {
	return runner.Observer{Begun: s.begun, Admit: s.admit, Ended: s.ended}
}

func (s *steward) begun(id, function string, number, total int) {
	if !s.isFollowed {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.latest = (jobs.Progress{State: id, Function: function, Number: number, Total: total}); s.pending == nil {
		s.pending = time.AfterFunc(progressEvery, s.sendProgress)
	}
}

func (s *steward) sendProgress() {
	s.sending.Lock()
	defer s.sending.Unlock()
	s.mu.Lock()
	latest, closed := s.latest, s.closed
	s.pending = nil
	s.mu.Unlock()
	if !closed {
		s.send(jobs.ProgressTag(s.jid, s.minion), latest.Fields())
	}
}

func (s *steward) ended(e runner.Ending) {
	fireEvent := e.Chunk.Args.Get("fire_event")
	if !s.allEvents && !value.Truthy(fireEvent) {
		return
	}
	_, ret := e.Shown()
	tag, data := "salt/state_result/"+s.jid+"/"+s.minion+"/", value.DictOf("ret", ret)
	switch {
	case fireEvent == true:
		tag += value.Str(ret.Get("name"))
	case value.Truthy(fireEvent):
		tag += value.Str(fireEvent)
	default:
		tag = jobs.TagPrefix + s.jid + "/prog/" + s.minion + "/" + value.Str(ret.Get("__run_num__"))
		data.Set("len", e.Total)
	}
	s.sending.Lock()
	defer s.sending.Unlock()
	s.send(tag, data)
}

// close waits for an event that is on its way, and lets no further one go.
func (s *steward) close() {
	s.sending.Lock()
	defer s.sending.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
}
