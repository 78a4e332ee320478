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
	"path/filepath"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/link"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// AskMasters is the question to a minion daemon's bus whose answer lists, under "masters", those that it takes jobs from.
const AskMasters = "brine/ask/masters"

// The answers of a master that does not let a minion in.
var (
	ErrPending  = errors.New("the master has not accepted this minion's key yet")
	ErrRejected = errors.New("the master has rejected this minion's key, or holds another key for its id")
)

const (
	firstRetryDelay = 100 * time.Millisecond
	maxRetryDelay   = 3 * time.Second
)

// An Agent speaks for one minion to one master: over the link if the master has
// offered that, and else in Salt's own protocol. It is safe for concurrent use.
type Agent struct {
	options options
	log     *slog.Logger
	salt    *saltChannel
	link    *linkChannel
	tunnel  Tunnel // in place of both

	signingIn sync.Mutex
}

// New prepares to reach the one master that opts name. grains are read only for autosign_grains.
func New(opts, grains *value.Dict, log *slog.Logger) (*Agent, error) {
	var o options
	if err := bind.Decode(opts, &o); err != nil {
		return nil, err
	}
	if err := pki.CheckID(o.ID); err != nil {
		return nil, err
	}
	salt, err := newSaltChannel(opts, o, grains, log)
	if err != nil {
		return nil, err
	}
	return &Agent{options: o, log: log, salt: salt, link: newLinkChannel(salt, DataDir(opts))}, nil
}

// DataDir returns the folder of a minion's own data. It is outside cachedir, which operators delete freely.
func DataDir(opts *value.Dict) string {
	return filepath.Join(opts.Text("root_dir"), "var", "lib", "brine", string(config.MinionRole(opts)), opts.Text("id"))
}

// Master returns the master's address.
func (a *Agent) Master() string { return a.salt.address }

// Linked reports whether the master has proved to be Brine's, and so knows Brine's own commands.
func (a *Agent) Linked() bool { return a.tunnel != nil || a.link.offer.Load() != nil }

// Close ends the connections. The Agent stays usable.
func (a *Agent) Close() {
	a.salt.Close()
	a.link.close()
}

// Connect signs in, trying auth_tries times to reach the master. It does not wait for the key to be accepted.
func (a *Agent) Connect(ctx context.Context) error { return a.options.persist(ctx, a.SignIn) }

// SignIn makes one attempt to be accepted. Keys are accepted Salt's way, so that is tried
// whenever the link fails; but only a verified acceptance without the offer ends the link's use.
func (a *Agent) SignIn(ctx context.Context) error {
	a.signingIn.Lock()
	defer a.signingIn.Unlock()
	if a.options.Link && a.link.recall() {
		if err := a.link.connect(ctx); err == nil || errors.Is(err, link.ErrBusy) { // Salt's way would only add to the rush
			return err
		}
	}
	if err := a.salt.SignIn(ctx); err != nil {
		return err
	}
	s := a.salt.session.Load()
	own, err := a.salt.key()
	if err != nil {
		return err
	}
	if !a.options.Link || !s.offersLink || !link.Fits(s.master) || !link.Fits(own.Public()) {
		a.link.forget()
		return nil
	}
	a.salt.Close()
	a.link.accept(s.master)
	return a.link.connect(ctx)
}

// Request runs a command of Salt's protocol on the master, signing in again if it must.
func (a *Agent) Request(ctx context.Context, command string, load *value.Dict) (value.Value, error) {
	if a.tunnel != nil {
		return a.tunnel(ctx, command, load)
	}
	if !a.Linked() && a.salt.session.Load() == nil {
		if err := a.SignIn(ctx); err != nil && !a.Linked() {
			return nil, err
		}
	}
	var delay backoff
	for try := 1; a.Linked(); try++ {
		reply, err := a.link.request(ctx, command, load)
		if !errors.As(err, new(linkDown)) || try >= max(a.options.RequestTries, 2) || ctx.Err() != nil {
			return reply, err
		}
		if err := a.SignIn(ctx); errors.As(err, new(refusal)) {
			return nil, err
		} else if err != nil {
			sleep(ctx, delay.next())
		}
	}
	return a.salt.Request(ctx, command, load)
}

// Credentials returns what another process needs to Resume, or nil before SignIn.
func (a *Agent) Credentials() *value.Dict {
	if o := a.link.offer.Load(); o != nil {
		credentials := value.DictOf("link", o.master.PEM(), "store", o.store)
		if own, err := a.link.certificate(); err == nil { // which spares the process a signature
			credentials.Set("certificate", value.Bytes(own.Certificate[0]))
		}
		return credentials
	}
	return a.salt.Credentials()
}

// Resume takes up the Credentials of another process, in place of signing in.
func (a *Agent) Resume(credentials *value.Dict) error {
	switch {
	case credentials.Len() == 0:
		return nil
	case !credentials.Has("link"):
		return a.salt.Resume(credentials)
	}
	master, err := pki.ParsePublic(credentials.Text("link"))
	if err == nil {
		a.link.inherited = wire.Binary(credentials.Get("certificate"))
		a.link.offer.Store(&offer{master, credentials.Text("store")})
	}
	return err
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
