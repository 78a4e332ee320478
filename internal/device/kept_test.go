package device_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brine-project/brine/internal/device"
)

func newNetwork(logins int) *device.Network {
	return device.NewNetwork(logins, slog.New(slog.DiscardHandler))
}

type session struct{ closed atomic.Bool }

func (s *session) Close()      { s.closed.Store(true) }
func (s *session) Alive() bool { return !s.closed.Load() }

// A door answers logins with its faults in turn, and then lets all in.
type door struct {
	faults []error
	users  []string
}

func (d *door) keep(p device.Policy) *device.Kept[*session] {
	login := device.Login{Credentials: device.Credentials{Username: "own"}}
	return device.Keep(newNetwork(1), login, p, func(_ context.Context, _ *device.Network, l device.Login) (*session, error) {
		if d.users = append(d.users, l.Username); len(d.users) <= len(d.faults) {
			return nil, d.faults[len(d.users)-1]
		}
		return new(session), nil
	})
}

func TestWhichLoginsAreTriedAgain(t *testing.T) {
	lost := errors.New("lost")
	policy := device.Policy{Connect: device.Retries{Most: 2, Backoff: time.Second}, Fallback: []device.Credentials{{Username: "spare"}}}
	for _, c := range []struct {
		faults []error
		want   string
	}{
		{[]error{lost, lost}, "[own own own] 2 3s <nil>"},
		{[]error{lost, lost, lost}, "[own own own] 2 3s lost"},
		{[]error{device.ErrDenied}, "[own spare] 0 0s <nil>"},
		{[]error{device.ErrDenied, device.ErrDenied}, "[own spare] 0 0s Permission denied"},
	} {
		synctest.Test(t, func(t *testing.T) {
			d, began := door{faults: c.faults}, time.Now()
			tries, err := d.keep(policy).Connect(t.Context())
			if got := fmt.Sprint(d.users, tries.Connect, time.Since(began), err); got != c.want {
				t.Errorf("%v gave %s, want %s", c.faults, got, c.want)
			}
		})
	}
}

func TestOnlyAReadThatBrokeOffIsTriedAgain(t *testing.T) {
	type kept = device.Kept[*session]
	for name, c := range map[string]struct {
		run        func(*kept, context.Context, func(context.Context, *session) error) (device.Tries, error)
		fault      error
		runs       int
		connection bool
	}{
		"a read":          {(*kept).Read, errors.New("dropped"), 3, false},
		"a change":        {(*kept).Change, errors.New("dropped"), 1, false},
		"a rejected read": {(*kept).Read, &device.Rejected{}, 1, true},
	} {
		d, runs := door{}, 0
		k := d.keep(device.Policy{Task: device.Retries{Most: 2}})
		_, err := c.run(k, t.Context(), func(context.Context, *session) error { runs++; return c.fault })
		if !errors.Is(err, c.fault) || runs != c.runs || len(d.users) != c.runs || k.Connected() != c.connection {
			t.Errorf("%s ran %d times on %d logins, and gave %v; connected: %v", name, runs, len(d.users), err, k.Connected())
		}
	}
}

func TestATaskThatHangsLosesItsConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := new(door).keep(device.Policy{Timeout: time.Minute, Task: device.Retries{Most: 5}})
		tries, err := k.Read(t.Context(), func(_ context.Context, s *session) error {
			for s.Alive() {
				time.Sleep(time.Second)
			}
			return errors.New("closed")
		})
		if wantError(t, err, "time-out of 1m0s"); tries.Task > 0 || k.Connected() {
			t.Errorf("it took %+v; connected: %v", tries, k.Connected())
		}
	})
}

func TestAConnectionIsClosedWhenIdleAndNotWhenBusy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := new(door).keep(device.Policy{Idle: time.Minute})
		var open []bool
		for _, step := range []struct{ busy, idle time.Duration }{{0, 59 * time.Second}, {time.Hour, 59 * time.Second}, {0, 61 * time.Second}, {0, 0}} {
			_, _ = k.Read(t.Context(), func(context.Context, *session) error { time.Sleep(step.busy); return nil })
			time.Sleep(step.idle)
			open = append(open, k.Connected())
		}
		k.Close()
		if open = append(open, k.Connected()); !slices.Equal(open, []bool{true, true, false, true, false}) {
			t.Errorf("it was connected: %v", open)
		}
	})
}

func TestLoginsAreThrottledAndTasksAreNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		network, began := newNetwork(4), time.Now()
		slowly := func(context.Context, *device.Network, device.Login) (*session, error) {
			time.Sleep(time.Second)
			return new(session), nil
		}
		var all sync.WaitGroup
		for range 20 {
			all.Go(func() {
				_, _ = device.Keep(network, device.Login{}, device.Policy{}, slowly).Read(t.Context(), func(context.Context, *session) error {
					time.Sleep(time.Minute)
					return nil
				})
			})
		}
		if all.Wait(); time.Since(began) != 5*time.Second+time.Minute {
			t.Errorf("five rounds of logins and one of tasks took %v on the test's clock", time.Since(began))
		}
	})
}
