// Package syndic joins a master to the masters above it. It takes their jobs as a
// minion would, publishes them through the master on its own machine, and sends
// that master's returns and events up. Either master may be Salt's.
package syndic

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/agent"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/link"
	"github.com/brine-project/brine/internal/value"
)

const (
	// maxWaiting bounds the jobs that wait to go down, and what waits to go up to each master.
	maxWaiting = 20_000
	retryDelay = time.Second
)

// A Publisher publishes a job through the master on this machine, keeping its id.
type Publisher func(ctx context.Context, job *value.Dict) error

type options struct {
	Masters  []string `arg:"syndic_master" default:"masterofmasters"`
	Port     int      `arg:"syndic_master_port"`
	Finger   string   `arg:"syndic_finger"`
	MasterID string   `arg:"master_id"`
	SockDir  string   `arg:"sock_dir,required"`
}

type syndic struct {
	options
	id      string
	log     *slog.Logger
	uppers  []*upper
	orders  chan *value.Dict // jobs on their way down
	origins *origins
}

// Run runs a syndic until ctx ends, or an upper master rejects its key. It is
// given the options of the master beside it, and those of the minion whose id and key it uses.
func Run(ctx context.Context, masterOpts, minionOpts *value.Dict, publish Publisher, log *slog.Logger) error {
	s, err := newSyndic(masterOpts, minionOpts, log)
	if err != nil {
		return err
	}
	work, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var parts sync.WaitGroup
	parts.Go(func() { s.passJobsDown(work, publish) })
	for _, u := range s.uppers {
		parts.Go(func() { u.keep(work) })
		parts.Go(func() { u.forward(work) })
		parts.Go(func() { stop(u.agent.TakeJobs(work, s.taker(u))) })
	}
	parts.Wait()
	if ctx.Err() != nil {
		return nil
	}
	return context.Cause(work)
}

func newSyndic(masterOpts, minionOpts *value.Dict, log *slog.Logger) (*syndic, error) {
	s := &syndic{id: minionOpts.Text("id"), log: log, orders: make(chan *value.Dict, maxWaiting), origins: &origins{}}
	if err := bind.Decode(masterOpts, &s.options); err != nil {
		return nil, err
	}
	opts := minionOpts.Clone()
	opts.Update(value.DictOf("__role", link.RoleSyndic, "master", value.Strings(s.Masters), "master_type", "str",
		"master_finger", cmp.Or(minionOpts.Text("syndic_finger"), s.Finger)))
	if s.Port != 0 {
		opts.Set("master_port", s.Port)
	}
	masters, err := agent.MastersOf(opts)
	if err != nil {
		return nil, err
	}
	for _, one := range masters.Each {
		u, err := newUpper(one, log)
		if err != nil {
			return nil, err
		}
		s.uppers = append(s.uppers, u)
	}
	return s, nil
}

func (s *syndic) taker(u *upper) agent.Taker {
	return agent.Taker{
		Listening: func() {
			s.log.Info("The syndic is ready for jobs", "master", u.agent.Master())
			u.send(parcel{started: true})
		},
		Take: func(job *value.Dict, _ func(bool)) {
			circled := s.MasterID != "" && job.Text("master_id") == s.MasterID
			if circled || !s.origins.note(job.Text("jid"), origin{upper: u}) {
				return
			}
			select {
			case s.orders <- job:
			default:
				s.log.Error("Dropped a job, as too many wait for the master on this machine", "jid", job.Text("jid"))
			}
		},
	}
}

// passJobsDown publishes only while it reads the master's events, so that no return goes unheard.
func (s *syndic) passJobsDown(ctx context.Context, publish Publisher) {
	for warned := false; ctx.Err() == nil; pause(ctx) {
		events, err := event.Dial(event.MasterSockets(s.SockDir))
		if err == nil {
			err, warned = s.serve(ctx, events, publish), false
		}
		if !warned && ctx.Err() == nil {
			s.log.Warn("Cannot reach the master on this machine; will keep trying", "reason", err)
			warned = true
		}
		s.dropOrders()
	}
}

// dropOrders keeps a job from running long after whoever sent it has given up.
func (s *syndic) dropOrders() {
	for len(s.orders) > 0 {
		s.log.Error("Dropped a job, as the master on this machine is away", "jid", (<-s.orders).Text("jid"))
	}
}

func (s *syndic) serve(ctx context.Context, events *event.Reader, publish Publisher) error {
	var listener sync.WaitGroup
	defer listener.Wait()
	defer events.Close()
	ctx, lost := context.WithCancelCause(ctx)
	defer lost(nil)
	listener.Go(func() {
		for {
			e, err := events.Next("")
			if err != nil {
				lost(err)
				return
			}
			s.passUp(e)
		}
	})
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case job := <-s.orders:
			if err := publish(ctx, job); err != nil {
				s.log.Error("Cannot pass a job down", "jid", job.Text("jid"), "error", err)
			}
		}
	}
}

func pause(ctx context.Context) {
	select {
	case <-time.After(retryDelay):
	case <-ctx.Done():
	}
}
