package auth

import (
	"context"
	"maps"
	"strings"
	"sync"
	"time"
)

const (
	checksAtOnce = 8
	freeFailures = 5
	firstPause   = 500 * time.Millisecond
	longestPause = 8 * time.Second
	longestWait  = 20 * time.Second
	forgetAfter  = 15 * time.Minute
	// failureTime is the least that a failure takes, so that its cause cannot be told by the clock.
	failureTime = 250 * time.Millisecond
)

// A throttle spaces out the logins for a name, and those from an address, that
// have failed too often. It locks nobody out: the right password only waits.
type throttle struct {
	turns chan struct{}

	mu     sync.Mutex
	failed map[string]streak
	swept  time.Time
}

type streak struct {
	failures int
	last     time.Time // of the latest failure
	next     time.Time // the earliest further check, once failures are no longer free
}

// streakKeys are those of a login's address, its name, and the two together. A token has no name.
type streakKeys struct{ address, name, both string }

func keysOf(login Login) streakKeys {
	name := strings.ToLower(strings.TrimSpace(login.Name[:min(len(login.Name), maxNameSize)])) // directories ignore case and outer spaces
	keys := streakKeys{address: "from " + login.Address, both: "at " + login.Address + " as " + name}
	if login.Name != "" {
		keys.name = "as " + name
	}
	return keys
}

// slowed returns those whose streaks make a login wait.
func (k streakKeys) slowed() []string {
	if k.name == "" {
		return []string{k.address}
	}
	return []string{k.address, k.name}
}

func (s streak) pause() time.Duration {
	if s.failures < freeFailures {
		return 0
	}
	return min(firstPause<<min(s.failures-freeFailures, 10), longestPause)
}

func newThrottle() *throttle {
	return &throttle{turns: make(chan struct{}, checksAtOnce), failed: map[string]streak{}}
}

// try runs check when the login's turn has come.
func (t *throttle) try(ctx context.Context, login Login, check func() error) error {
	keys := keysOf(login)
	if !t.await(ctx, keys.slowed()) {
		return Unknown("too many logins have failed for this name or from this address")
	}
	slow := time.After(failureTime)
	err := check()
	if err == nil {
		t.forgive(keys)
	} else {
		t.noteFailure(keys)
	}
	<-t.turns
	if err != nil {
		<-slow
	}
	return err
}

// await takes a turn. The streaks are read only then, so that guesses sent together cannot all pass before the first has failed.
func (t *throttle) await(ctx context.Context, keys []string) bool {
	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	for {
		select {
		case t.turns <- struct{}{}:
		case <-ctx.Done():
			return false
		}
		wait := t.reserve(keys)
		if wait <= 0 {
			return true
		}
		<-t.turns
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return false
		}
	}
}

// reserve returns how long to wait. If not at all, it makes the next login wait instead.
func (t *throttle) reserve(keys []string) (wait time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.forgetOld()
	for _, key := range keys {
		wait = max(wait, time.Until(t.failed[key].next))
	}
	for _, key := range keys {
		if s, found := t.failed[key]; found && wait <= 0 {
			t.failed[key] = streak{s.failures, s.last, time.Now().Add(s.pause())}
		}
	}
	return wait
}

func (t *throttle) forgetOld() {
	if now := time.Now(); now.Sub(t.swept) > time.Minute {
		t.swept = now
		maps.DeleteFunc(t.failed, func(_ string, s streak) bool { return now.Sub(s.last) > forgetAfter })
	}
}

func (t *throttle) noteFailure(keys streakKeys) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, key := range append(keys.slowed(), keys.both) {
		s := streak{failures: t.failed[key].failures + 1, last: time.Now()}
		s.next = s.last.Add(s.pause())
		t.failed[key] = s
	}
}

// forgive ends the name's streak. The address loses only that name's failures, or anyone with one account could guess at the others freely.
func (t *throttle) forgive(keys streakKeys) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := t.failed[keys.address]
	if s.failures -= t.failed[keys.both].failures; s.failures > 0 {
		s.next = s.last.Add(s.pause()) // the turn is given back, as many people may share an address
		t.failed[keys.address] = s
	} else {
		delete(t.failed, keys.address)
	}
	delete(t.failed, keys.name)
	delete(t.failed, keys.both)
}
