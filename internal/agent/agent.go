// Package agent is a minion's side of the conversation with its master: it signs
// in, takes jobs, returns their results, and asks for pillar and files. It runs
// nothing itself.
package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

// A Channel is one way to reach a master. It is safe for concurrent use.
type Channel interface {
	// SignIn makes one attempt to be accepted.
	SignIn(ctx context.Context) error
	// Request runs a command of Salt's protocol on the master, signing in again if it must.
	Request(ctx context.Context, command string, load *value.Dict) (value.Value, error)
	// Jobs calls listening, and then take for each job, until the connection or ctx ends.
	Jobs(ctx context.Context, listening func(), take func(load *value.Dict)) error
	// Credentials returns the secrets with which another process can Resume, or nil before SignIn.
	Credentials() *value.Dict
	// Resume takes up the Credentials of another process, in place of signing in.
	Resume(credentials *value.Dict) error
	Close()
}

// The answers of a master that does not let a minion in.
var (
	ErrPending  = errors.New("the master has not accepted this minion's key yet")
	ErrRejected = errors.New("the master has rejected this minion's key, or holds another key for its id")
)

const (
	firstRetryDelay = 100 * time.Millisecond
	maxRetryDelay   = 3 * time.Second
	// recentJobs is how many job ids are remembered, so that none is taken twice.
	recentJobs = 100
)

// An Agent speaks for one minion. It is safe for concurrent use.
type Agent struct {
	Channel
	options options
	log     *slog.Logger
}

// New prepares to reach the master that opts name. grains are read only for autosign_grains.
func New(opts, grains *value.Dict, log *slog.Logger) (*Agent, error) {
	var o options
	if err := bind.Decode(opts, &o); err != nil {
		return nil, err
	}
	if err := pki.CheckID(o.ID); err != nil {
		return nil, err
	}
	channel, err := newSaltChannel(opts, o, grains, log)
	if err != nil {
		return nil, err
	}
	return &Agent{Channel: channel, options: o, log: log}, nil
}

// Linked reports whether the master has proved to be Brine's, and so knows Brine's own commands.
func (a *Agent) Linked() bool {
	s := a.Channel.(*saltChannel).session.Load()
	return s != nil && s.offersLink
}

// Connect signs in, trying auth_tries times to reach the master. It does not wait for the key to be accepted.
func (a *Agent) Connect(ctx context.Context) error { return a.options.persist(ctx, a.SignIn) }

// TakeJobs keeps the minion signed in and gives each job to take, once. It
// calls listening after each new connection. It ends with ctx, or with an error
// when the master rejects the key.
func (a *Agent) TakeJobs(ctx context.Context, listening func(), take func(load *value.Dict)) error {
	var (
		delay      backoff
		refusals   int
		lastReport string
		connected  time.Time
	)
	onConnect := func() {
		connected, refusals, lastReport = time.Now(), 0, ""
		listening()
	}
	take = a.withoutRepeats(take)
	for {
		connected = time.Time{}
		err := a.SignIn(ctx)
		if err == nil {
			err = a.Jobs(ctx, onConnect, take)
		}
		if ctx.Err() != nil {
			return nil
		}
		if errors.Is(err, ErrRejected) && !errors.Is(err, errUnverified) && !a.options.RejectedRetry {
			return err
		}
		if !connected.IsZero() && time.Since(connected) > maxRetryDelay {
			delay = backoff{}
		}
		if report := err.Error(); report != lastReport {
			a.log.Warn("Not taking jobs; will keep trying", "reason", report)
			lastReport = report
		}
		if errors.As(err, new(refusal)) {
			refusals++
			sleep(ctx, a.options.waitAfter(refusals))
		} else {
			sleep(ctx, delay.next())
		}
	}
}

func (a *Agent) withoutRepeats(take func(*value.Dict)) func(*value.Dict) {
	var recent []string
	return func(load *value.Dict) {
		jid := load.Text("jid")
		if err := jobs.CheckID(jid); err != nil {
			a.log.Warn("Dropped a job", "reason", err)
			return
		}
		if slices.Contains(recent, jid) {
			return
		}
		recent = append(recent[max(0, len(recent)-recentJobs+1):], jid)
		take(load)
	}
}

// Return sends the result of a job, as wire.Marshal can write it. While the
// master is away it keeps trying for as long as patience.
func (a *Agent) Return(ctx context.Context, ret *value.Dict, patience time.Duration) error {
	var delay backoff
	for deadline := time.Now().Add(patience); ; sleep(ctx, delay.next()) {
		reply, err := a.Request(ctx, "_return", ret)
		if err == nil && reply != nil {
			err = fmt.Errorf("the master did not store the return: %.200s", value.Repr(reply))
		}
		if err == nil || errors.Is(err, ErrUnsendable) || ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
	}
}

// Fire puts an event on the master's bus.
func (a *Agent) Fire(ctx context.Context, tag string, data value.Value) error {
	_, err := a.Request(ctx, "_minion_event", value.DictOf("tag", tag, "data", data, "pretag", nil))
	return err
}

// backoff gives growing delays, jittered so that a fleet does not knock in step.
type backoff struct{ last time.Duration }

func (b *backoff) next() time.Duration {
	b.last = min(max(2*b.last, firstRetryDelay), maxRetryDelay)
	return b.last/2 + rand.N(b.last/2)
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
