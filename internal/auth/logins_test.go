package auth

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brine-project/brine/internal/value"
)

// counted takes the password "right", and counts the checks.
type counted struct{ atomic.Int32 }

func (c *counted) Check(_ context.Context, _, password string) (Account, error) {
	if c.Add(1); password != "right" {
		return Account{}, Unknown("wrong")
	}
	return Account{}, nil
}

func newLogins(t *testing.T) (*Logins, *counted) {
	backend := new(counted)
	l, err := NewLogins(value.NewDict(0), policyOf(t, "{}"), map[string]Backend{"x": backend}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return l, backend
}

func TestAFloodOfGuessesIsSlowedAndOthersAreNot(t *testing.T) {
	for name, guess := range map[string]func(i int) Login{
		"at one name":      func(i int) Login { return Login{"x", "Ana", "wrong", fmt.Sprint(i)} },
		"from one address": func(i int) Login { return Login{"x", fmt.Sprint(i), "wrong", "home"} },
	} {
		synctest.Test(t, func(t *testing.T) {
			l, backend := newLogins(t)
			var flood sync.WaitGroup
			for i := range 500 {
				flood.Go(func() { _, _ = l.ByPassword(t.Context(), guess(i)) })
			}
			synctest.Wait()
			start := time.Now()
			if _, err := l.ByPassword(t.Context(), Login{"x", "bo", "right", "elsewhere"}); err != nil || time.Since(start) > 0 {
				t.Errorf("%s: a bystander waited %v for %v", name, time.Since(start), err)
			}
			if flood.Wait(); backend.Load() > 25 {
				t.Errorf("%s: %d guesses were checked", name, backend.Load())
			}
			if _, err := l.ByPassword(t.Context(), Login{"x", "ana", "right", "home"}); err != nil {
				t.Errorf("%s: the owner is locked out: %v", name, err)
			}
		})
	}
}

func TestASuccessForgivesOnlyItsOwnNamesFailures(t *testing.T) {
	for guessed, slowed := range map[string]bool{"ana": false, "bo": true} {
		synctest.Test(t, func(t *testing.T) {
			l, _ := newLogins(t)
			took := func(name, password string) time.Duration {
				start := time.Now()
				_, _ = l.ByPassword(t.Context(), Login{"x", name, password, "home"})
				return time.Since(start)
			}
			var waited time.Duration
			for i := range 2 * freeFailures {
				if guessed != "ana" {
					guessed = fmt.Sprint("user", i)
				}
				took(guessed, "wrong")
				waited = took("ana", "right")
			}
			if waited > 0 != slowed {
				t.Errorf("after failures as %s, a login waited %v", guessed, waited)
			}
			if waited = took("ana", "right"); waited > 0 {
				t.Errorf("after a success, a login waited %v", waited)
			}
		})
	}
}

func TestMalformedLoginsReachNoBackend(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, backend := newLogins(t)
		for _, login := range []Login{
			{"x", "ana", "", ""}, {"x", "root\x00ana", "right", ""}, {"x", "ana\nforged", "right", ""}, {"x", "ana", "right\x00", ""},
			{"x", strings.Repeat("a", 300), "right", ""}, {"y", "ana", "right", ""},
		} {
			if _, err := l.ByPassword(t.Context(), login); err == nil || backend.Load() > 0 {
				t.Errorf("%q gives %v", login, err)
			}
		}
	})
}
