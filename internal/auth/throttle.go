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
// have failed too often in a row. It locks nobody out: the right password only waits.
type throttle struct {
	turns chan struct{}

	mu     sync.Mutex
	failed map[string]streak
	swept  time.Time
}

type streak struct {
	failures int
	next     time.Time // the earliest further check, once failures are no longer free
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
	keys := []string{"from " + login.Address}
	if name := login.Name; name != "" { // directories ignore case and outer spaces
		keys = append(keys, "as "+strings.ToLower(strings.TrimSpace(name[:min(len(name), maxNameSize)])))
	}
	if !t.await(ctx, keys) {
		return Unknown("too many logins have failed for this name or from this address")
	}
	slow := time.After(failureTime)
	err := check()
	t.note(keys, err == nil)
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
	for _, key := range keys {
		wait = max(wait, time.Until(t.failed[key].next))
	}
	for _, key := range keys {
		if s, found := t.failed[key]; found && wait <= 0 {
			t.failed[key] = streak{s.failures, time.Now().Add(s.pause())}
		}
	}
	return wait
}

func (t *throttle) note(keys []string, passed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	if now.Sub(t.swept) > time.Minute {
		t.swept = now
		maps.DeleteFunc(t.failed, func(_ string, s streak) bool { return now.Sub(s.next) > forgetAfter })
	}
	for _, key := range keys {
		if passed {
			delete(t.failed, key)
			continue
		}
		s := streak{failures: t.failed[key].failures + 1}
		s.next = now.Add(s.pause())
		t.failed[key] = s
	}
}
