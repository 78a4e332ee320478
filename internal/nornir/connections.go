package nornir

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/value"
)

// Read runs a task that changes nothing on the host's connection of that name, which open makes when there is none.
// The task may be run again on a new connection, and the results that it had added are then dropped.
func Read[S device.Session](ctx context.Context, v *Visit, connection string, open device.Opener[S], task func(context.Context, S) error) error {
	return use(ctx, v, connection, open, task, (*device.Kept[S]).Read)
}

// Change is Read for a task that may change the device, and so is never run again.
func Change[S device.Session](ctx context.Context, v *Visit, connection string, open device.Opener[S], task func(context.Context, S) error) error {
	return use(ctx, v, connection, open, task, (*device.Kept[S]).Change)
}

func use[S device.Session](ctx context.Context, v *Visit, connection string, open device.Opener[S], task func(context.Context, S) error,
	run func(*device.Kept[S], context.Context, func(context.Context, S) error) (device.Tries, error),
) error {
	wanted, err := v.Host.terms(connection, v.overrides)
	if err != nil {
		return err
	}
	earlier := len(v.Results)
	tries, err := run(keep(v.connections, connection, wanted, open), ctx, func(ctx context.Context, session S) error {
		v.Results = v.Results[:earlier]
		return task(ctx, session)
	})
	v.tries.Connect += tries.Connect
	v.tries.Task += tries.Task
	return err
}

// terms are all that a connection was made from.
type terms struct {
	network   *device.Network
	login     device.Login
	policy    device.Policy
	platforms value.Value
}

func (h Host) terms(connection string, over Overrides) (terms, error) {
	policy, err := h.policy(over)
	return terms{h.snapshot.network, h.Login(connection), policy, h.snapshot.settings.OwnPlatforms}, err
}

func (t terms) equal(other terms) bool {
	written := value.Equal(value.Tuple{t.login.Extras.Clone(), t.platforms}, value.Tuple{other.login.Extras.Clone(), other.platforms})
	t.login.Extras, other.login.Extras = nil, nil // equal ones differ in their places
	return written && t.network == other.network && reflect.DeepEqual(t.login, other.login) && reflect.DeepEqual(t.policy, other.policy)
}

// A link is a device.Kept of any protocol.
type link struct {
	terms
	kept interface {
		Connected() bool
		Disconnect(ctx context.Context) error
		Close()
	}
}

// links are one host's, by the connection's name. Names with the same protocol and terms share one, so that
// netmiko, scrapli and napalm cost a device one login.
type links map[string]*link

func (l links) drop(name string) {
	dropped := l[name]
	delete(l, name)
	if dropped != nil && !slices.Contains(slices.Collect(maps.Values(l)), dropped) {
		dropped.kept.Close()
	}
}

type connections struct {
	mu     sync.Mutex
	byHost map[string]links
	closed bool
}

func keep[S device.Session](c *connections, name string, wanted terms, open device.Opener[S]) *device.Kept[S] {
	c.mu.Lock()
	defer c.mu.Unlock()
	own := c.byHost[wanted.login.Name]
	for _, l := range own {
		if kept, ok := l.kept.(*device.Kept[S]); ok && l.equal(wanted) {
			if own[name] != l {
				own.drop(name)
				own[name] = l
			}
			return kept
		}
	}
	kept := device.Keep(wanted.network, wanted.login, wanted.policy, open)
	if c.closed {
		kept.Close()
		return kept
	}
	if c.byHost == nil {
		c.byHost = map[string]links{}
	}
	if own == nil {
		own = links{}
		c.byHost[wanted.login.Name] = own
	}
	own.drop(name)
	own[name] = &link{wanted, kept}
	return kept
}

// prune closes the connections that s would not have made.
func (c *connections) prune(s *snapshot) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for host, own := range c.byHost {
		e := s.inventory.byName[host]
		for name, l := range own {
			if e == nil || !(Host{e, s}).wants(name, l) {
				own.drop(name)
			}
		}
		if len(own) == 0 {
			delete(c.byHost, host)
		}
	}
}

func (h Host) wants(name string, l *link) bool {
	wanted, err := h.terms(name, Overrides{})
	return err == nil && l.equal(wanted)
}

func (c *connections) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, own := range c.byHost {
		for name := range own {
			own.drop(name)
		}
	}
	c.byHost, c.closed = nil, true
}

// open returns a copy of a host's links, with those alone that are connected.
func (c *connections) open(host string) links {
	c.mu.Lock()
	defer c.mu.Unlock()
	open := maps.Clone(c.byHost[host])
	maps.DeleteFunc(open, func(_ string, l *link) bool { return !l.kept.Connected() })
	return open
}

// Connections names the host's open connections, sorted.
func (v *Visit) Connections() []string {
	return slices.Sorted(maps.Keys(v.connections.open(v.Host.Name())))
}

// Disconnect closes one, when the task that has it is done.
func (v *Visit) Disconnect(ctx context.Context, connection string) error {
	if l := v.connections.open(v.Host.Name())[connection]; l != nil {
		return l.kept.Disconnect(ctx)
	}
	return nil
}

// Dial opens a TCP connection to a port of the host, by way of its jump host if it has one, and closes it again.
func (v *Visit) Dial(ctx context.Context, login device.Login) error {
	conn, err := v.Host.snapshot.network.Dial(ctx, login, 22)
	if err != nil {
		return err
	}
	return conn.Close()
}
