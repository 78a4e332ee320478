package agent

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
)

// A Taker is given the jobs of one master.
type Taker struct {
	// Listening is called after each new connection, before its first job. It must not block for long.
	Listening func()
	// Lost is called when such a connection has ended. It may be nil.
	Lost func()
	// Take must not block. It may be given a job twice. Over the link, receipt tells the master whether the job is for this minion.
	Take func(load *value.Dict, receipt func(taken bool))
	// Holding returns the ids of the jobs that Take has had, and whose returns are not yet acknowledged. It may be nil.
	Holding func() []string
}

func (t Taker) holding() []string {
	if t.Holding == nil {
		return nil
	}
	return t.Holding()
}

// TakeJobs keeps the minion signed in and gives its jobs to taker. It ends
// with ctx, or with an error when the master rejects the key.
func (a *Agent) TakeJobs(ctx context.Context, taker Taker) error {
	return Failover(ctx, []*Agent{a}, []Taker{taker})
}

// withoutOwnPorts returns what stays the same in a failure from one try to the next.
func withoutOwnPorts(err error) string {
	return regexp.MustCompile(`:\d+->`).ReplaceAllString(err.Error(), "->")
}

// Failover is TakeJobs from one master at a time: it stays with each for as long
// as that answers, and then tries the next. Each agent has its own taker.
func Failover(ctx context.Context, agents []*Agent, takers []Taker) error {
	var (
		delay    backoff
		refusals int
		reported = make([]string, len(agents))
	)
	for i := 0; ; {
		a := agents[i]
		lasted, err := a.attend(ctx, takers[i], agents[0])
		if ctx.Err() != nil {
			return nil
		}
		if errors.Is(err, ErrRejected) && !errors.Is(err, errUnverified) && !a.options.RejectedRetry {
			return err
		}
		if lasted > 0 {
			refusals, reported[i] = 0, ""
		}
		if lasted > maxRetryDelay {
			delay = backoff{}
		}
		if report := withoutOwnPorts(err); report != reported[i] {
			a.log.Warn("Not taking jobs; will keep trying", "master", a.Master(), "reason", err.Error())
			reported[i] = report
		}
		switch {
		case errors.Is(err, errFailback):
			i = 0
		case errors.Is(err, ErrPending), errors.As(err, new(refusal)) && i == len(agents)-1:
			refusals++
			sleep(ctx, a.options.waitAfter(refusals))
		case i == len(agents)-1:
			sleep(ctx, delay.next())
		}
		if !errors.Is(err, errFailback) && !errors.Is(err, ErrPending) {
			i = (i + 1) % len(agents)
		}
	}
}

var errFailback = errors.New("the first master is back")

// attend signs in and takes jobs until that fails. It returns for how long it was connected.
func (a *Agent) attend(ctx context.Context, taker Taker, first *Agent) (lasted time.Duration, err error) {
	if err := a.SignIn(ctx); err != nil {
		return 0, err
	}
	var watchers sync.WaitGroup
	defer watchers.Wait()
	ctx, leave := context.WithCancelCause(ctx)
	defer leave(nil)
	every := func(interval time.Duration, check func() error) {
		if interval > 0 {
			watchers.Go(func() { leave(repeat(ctx, interval, check)) })
		}
	}
	every(a.options.AliveInterval, func() error { return a.checkAlive(ctx) })
	every(time.Duration(a.options.PingMinutes*float64(time.Minute)), func() error { return a.Fire(ctx, "minion_ping", "ping") })
	if a != first && a.options.Failback {
		every(cmp.Or(a.options.FailbackInterval, a.options.AliveInterval, time.Minute), func() error {
			if first.SignIn(ctx) == nil {
				return errFailback
			}
			return nil
		})
	}
	var connected time.Time
	err = a.jobs(ctx, Taker{
		Listening: func() { connected = time.Now(); taker.Listening() },
		Holding:   taker.Holding,
		Take: func(load *value.Dict, receipt func(bool)) {
			if err := jobs.CheckID(load.Text("jid")); err != nil {
				a.log.Warn("Dropped a job", "reason", err)
				return
			}
			taker.Take(load, receipt)
		},
	})
	if !connected.IsZero() {
		lasted = time.Since(connected)
		if taker.Lost != nil {
			taker.Lost()
		}
	}
	return lasted, cmp.Or(context.Cause(ctx), err)
}

func (a *Agent) jobs(ctx context.Context, taker Taker) error {
	if a.Linked() {
		return a.link.jobs(ctx, taker)
	}
	return a.salt.Jobs(ctx, taker.Listening, func(load *value.Dict) { taker.Take(load, func(bool) {}) })
}

// checkAlive finds a master that has hung, or vanished without closing its connections.
func (a *Agent) checkAlive(ctx context.Context) error {
	if a.Linked() {
		return a.link.connect(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, a.options.AuthTimeout)
	defer cancel()
	_, err := a.salt.Request(ctx, "_file_envs", nil)
	return err
}

// repeat calls check at intervals, until that fails or ctx ends.
func repeat(ctx context.Context, interval time.Duration, check func() error) error {
	for sleep(ctx, interval); ctx.Err() == nil; sleep(ctx, interval) {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}
