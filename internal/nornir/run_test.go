package nornir

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/value"
)

// A switchboard opens sessions that reach nothing, for any password but "stale".
type switchboard struct{ opened, open atomic.Int32 }

type session struct {
	login device.Login
	close func()
}

func (s *session) Close() { s.close() }

func (b *switchboard) connect(_ context.Context, _ *device.Network, l device.Login) (*session, error) {
	if l.Password == "stale" {
		return nil, device.ErrDenied
	}
	b.opened.Add(1)
	b.open.Add(1)
	return &session{l, sync.OnceFunc(func() { b.open.Add(-1) })}, nil
}

func (b *switchboard) visit(t *testing.T, d *Devices, connection string) []*Visit {
	return d.Run(t.Context(), d.current.Load().hosts(), Overrides{}, "task", func(ctx context.Context, v *Visit) error {
		return Read(ctx, v, connection, b.connect, func(_ context.Context, s *session) error {
			v.Add(Result{Name: "who", Value: s.login.Username})
			return nil
		})
	})
}

func (b *switchboard) expect(t *testing.T, when string, opened, open int32) {
	t.Helper()
	if b.opened.Load() != opened || b.open.Load() != open {
		t.Errorf("%s, %d were opened and %d are open; want %d and %d", when, b.opened.Load(), b.open.Load(), opened, open)
	}
}

func TestUnchangedHostsKeepTheirConnections(t *testing.T) {
	const extras = "defaults: {connection_options: {http: {extras: {verify: false}}}}\n"
	var b switchboard
	d := mustLoad(t, extras+"hosts: {stays: {}, moves: {port: 1}, goes: {}}")
	b.visit(t, d, "netmiko")
	b.visit(t, d, "napalm")
	b.expect(t, "with two names for one login", 3, 3)
	b.visit(t, d, "http")
	if err := d.Follow(parse(t, "hosts: {stays: {data: {new: 1}}, moves: {port: 2}}\n"+extras)); err != nil {
		t.Fatal(err)
	}
	b.expect(t, "after a new pillar", 6, 2)
	if d.Follow(parse(t, "hosts: {stays: {port: x}}")) == nil {
		t.Error("a bad inventory was taken")
	}
	b.visit(t, d, "netmiko")
	b.expect(t, "after a bad pillar", 7, 3)
	d.Close()
	b.visit(t, d, "netmiko")
	b.expect(t, "after the end", 9, 0)
}

func TestConnectionsCanBeClosedAfterEachTask(t *testing.T) {
	for _, setting := range []string{"connections_idle_timeout: 0", "proxy_always_alive: false"} {
		var b switchboard
		b.visit(t, mustLoad(t, "hosts: {a: {}}\nproxy: {"+setting+"}"), "netmiko")
		b.expect(t, "with "+setting, 1, 0)
	}
}

func TestOtherCredentialsAreTried(t *testing.T) {
	d := mustLoad(t, `
proxy: {runner: {plugin: RetryRunner, options: {creds_retry: [local]}}}
defaults: {username: ops, password: stale}
hosts: {a: {data: {credentials: {local: {username: admin, password: spare}}}}, b: {}}`)
	visits := new(switchboard).visit(t, d, "netmiko")
	if visits[0].Results[0].Value != "admin" || !errors.Is(visits[1].Results[0].Err, device.ErrDenied) {
		t.Errorf("got %s", value.Repr(Shape{ByHost: true}.Of(visits)))
	}
}

func TestOnlyAReadIsTriedAgainAndAHostFailsAlone(t *testing.T) {
	var b switchboard
	d := mustLoad(t, "{hosts: {reads: {}, pushes: {}, crashes: {}}, proxy: {runner: {options: {task_backoff: 0, task_splay: 0}}}}")
	visits := d.Run(t.Context(), d.current.Load().hosts(), Overrides{}, "task", func(ctx context.Context, v *Visit) error {
		tries := 0
		use := map[string]func(context.Context, *Visit, string, device.Opener[*session], func(context.Context, *session) error) error{
			"reads": Read[*session], "pushes": Change[*session],
		}[v.Host.Name()]
		return use(ctx, v, "netmiko", b.connect, func(context.Context, *session) error {
			tries++
			if v.Add(Result{Name: "try", Value: tries}); tries < 3 {
				return errors.New("dropped")
			}
			return nil
		})
	})
	got := value.Repr(Shape{ByHost: true}.Of(visits))
	if want := "{'reads': {'try': 3}, 'pushes': {'try': 1, 'task': 'dropped'}, 'crashes': {'task': 'internal error"; !strings.HasPrefix(got, want) {
		t.Errorf("got %s", got)
	}
	if rows := Rows(visits[:1], true); len(rows) != 1 || rows[0].Get("task_retry") != 2 {
		t.Errorf("the details are %v", value.Repr(value.From(rows)))
	}
}

func TestWorkersAreBounded(t *testing.T) {
	var hosts strings.Builder
	for n := range 50 {
		fmt.Fprintf(&hosts, "r%d: {}, ", n)
	}
	d := mustLoad(t, "hosts: {"+hosts.String()+"}")
	var running, crowded atomic.Int32
	var full sync.Once
	gate := make(chan struct{})
	d.Run(t.Context(), d.current.Load().hosts(), Overrides{Workers: 4}, "task", func(context.Context, *Visit) error {
		defer running.Add(-1)
		if n := running.Add(1); n > 4 {
			crowded.Add(1)
		} else if n == 4 {
			full.Do(func() { close(gate) })
		}
		<-gate
		return nil
	})
	if crowded.Load() > 0 {
		t.Error("more than four hosts ran at once")
	}
}
