package device

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/ssh/dial"
)

// A Session is a connection in some protocol. It serves one task at a time. Close may be called twice, or during a task, which it ends.
// If it also has `Alive() bool`, which must not wait, a task is not begun on a session that says no.
type Session interface{ Close() }

// An Opener connects and logs in. The session outlives ctx.
type Opener[S Session] func(ctx context.Context, n *Network, l Login) (S, error)

// A Policy says how a connection is kept. The zero Policy keeps it for ever, and tries everything once.
type Policy struct {
	Connect, Task Retries
	// Fallback is tried in order when the device denies the login's own credentials.
	Fallback []Credentials
	// Timeout bounds a task, with its logins and retries. 0 is no bound.
	Timeout time.Duration
	// Idle closes a connection that has had no task for so long. 0 is never, and below 0 is after each task.
	Idle time.Duration
}

// Retries says how often something is tried again. The nth retry waits n times Backoff, and up to Splay more.
type Retries struct {
	Most           int
	Backoff, Splay time.Duration
}

// Tries counts the retries that a task took.
type Tries struct{ Connect, Task int }

// Kept is one connection, made when a task needs it. It is safe for concurrent use; tasks take turns.
type Kept[S Session] struct {
	network *Network
	login   Login
	policy  Policy
	open    Opener[S]

	turn     chan struct{}
	session  atomic.Pointer[S]
	retired  atomic.Bool
	denied   atomic.Bool
	idle     *time.Timer
	lastUsed time.Time
}

// Keep connects to nothing yet.
func Keep[S Session](n *Network, l Login, p Policy, open Opener[S]) *Kept[S] {
	return &Kept[S]{network: n, login: l, policy: p, open: open, turn: make(chan struct{}, 1)}
}

// Read runs a task that changes nothing, so that it can be tried again on a new connection.
// An error closes the connection unless it is a Rejected or a diag.Error, a mistake in the request.
func (k *Kept[S]) Read(ctx context.Context, task func(context.Context, S) error) (Tries, error) {
	return k.run(ctx, k.policy.Task.Most, task)
}

// Change is Read for a task that may change the device. Its login is retried, and the task never.
func (k *Kept[S]) Change(ctx context.Context, task func(context.Context, S) error) (Tries, error) {
	return k.run(ctx, 0, task)
}

// Connect makes the connection, if there is none.
func (k *Kept[S]) Connect(ctx context.Context) (Tries, error) {
	return k.run(ctx, 0, func(context.Context, S) error { return nil })
}

// Connected reports, without asking the device, whether there is a connection that is not known to be broken.
func (k *Kept[S]) Connected() bool {
	session := k.session.Load()
	if session == nil {
		return false
	}
	checked, ok := any(*session).(interface{ Alive() bool })
	return !ok || checked.Alive()
}

// Denied reports whether the device has refused the credentials, and not taken them since.
func (k *Kept[S]) Denied() bool { return k.denied.Load() }

// Disconnect waits for the task under way, and closes the connection. The next task makes another.
func (k *Kept[S]) Disconnect(ctx context.Context) error {
	if err := k.takeTurn(ctx); err != nil {
		return err
	}
	k.drop()
	<-k.turn
	return nil
}

// Close keeps no connection from now on. A task under way may finish.
func (k *Kept[S]) Close() {
	k.retired.Store(true)
	k.dropIf(k.retired.Load)
}

func (k *Kept[S]) run(ctx context.Context, retries int, task func(context.Context, S) error) (tries Tries, err error) {
	if limit := k.policy.Timeout; limit > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf("the task did not end within its time-out of %v", limit))
		defer cancel()
	}
	if err := k.takeTurn(ctx); err != nil {
		return tries, err
	}
	defer k.endTurn()
	for ; ; tries.Task++ {
		session, err := k.connected(ctx, &tries)
		if err != nil {
			return tries, err
		}
		unwatch := context.AfterFunc(ctx, session.Close)
		err = task(ctx, session)
		if unwatch() && (err == nil || IsAnswer(err)) {
			return tries, err
		}
		k.drop()
		if err != nil && ctx.Err() != nil && !errors.Is(err, context.Cause(ctx)) {
			return tries, fmt.Errorf("%w: %w", context.Cause(ctx), err)
		}
		if err == nil || tries.Task >= retries || !k.policy.Task.wait(ctx, tries.Task+1) {
			return tries, err
		}
	}
}

// IsAnswer tells a failure that a new connection would not mend: a Rejected, or a mistake in the request.
func IsAnswer(err error) bool {
	_, rejected := errors.AsType[*Rejected](err)
	_, mistaken := errors.AsType[*diag.Error](err)
	return rejected || mistaken
}

func (k *Kept[S]) connected(ctx context.Context, tries *Tries) (session S, err error) {
	if k.Connected() {
		return *k.session.Load(), nil
	}
	k.drop()
	for retry := 0; ; retry++ {
		if session, err = k.logIn(ctx); err == nil {
			k.session.Store(&session)
			return session, nil
		}
		if isFinal(err) || retry >= k.policy.Connect.Most || !k.policy.Connect.wait(ctx, retry+1) {
			return session, err
		}
		tries.Connect++
	}
}

// isFinal tells a login that is not to be repeated. A denied one could lock the account.
func isFinal(err error) bool {
	return IsAnswer(err) || errors.Is(err, ErrDenied) || errors.Is(err, dial.ErrUnknownHost)
}

// ErrDenied is what an Opener wraps when the device refuses the credentials.
var ErrDenied = dial.ErrDenied

func (k *Kept[S]) logIn(ctx context.Context) (session S, err error) {
	login := k.login
	for _, login.Credentials = range append([]Credentials{k.login.Credentials}, k.policy.Fallback...) {
		err = k.network.inTurn(ctx, func() (err error) {
			session, err = k.open(ctx, k.network, login)
			return err
		})
		if !errors.Is(err, ErrDenied) {
			break
		}
	}
	if err == nil || errors.Is(err, ErrDenied) {
		k.denied.Store(err != nil)
	}
	return session, err
}

func (r Retries) wait(ctx context.Context, retry int) bool {
	select {
	case <-time.After(time.Duration(retry)*r.Backoff + rand.N(r.Splay+1)):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

func (k *Kept[S]) takeTurn(ctx context.Context) error {
	select {
	case k.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("another task has the connection: %w", context.Cause(ctx))
	}
}

func (k *Kept[S]) endTurn() {
	k.lastUsed = time.Now()
	switch idle := k.policy.Idle; {
	case idle < 0:
		k.drop()
	case idle > 0 && k.idle == nil:
		k.idle = time.AfterFunc(idle, k.dropIfIdle)
	case idle > 0:
		k.idle.Reset(idle)
	}
	<-k.turn
	if k.retired.Load() { // looked at after the turn, or a Close during it could be missed
		k.Close()
	}
}

func (k *Kept[S]) dropIfIdle() {
	k.dropIf(func() bool { return time.Since(k.lastUsed) >= k.policy.Idle })
}

// dropIf leaves a connection that is in use to the end of that turn.
func (k *Kept[S]) dropIf(due func() bool) {
	select {
	case k.turn <- struct{}{}:
		if due() {
			k.drop()
		}
		<-k.turn
	default:
	}
}

func (k *Kept[S]) drop() {
	if session := k.session.Swap(nil); session != nil {
		(*session).Close()
	}
}
