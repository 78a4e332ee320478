// Package driver says what salt-cloud asks of a cloud. Only the packages below it import a vendor's SDK.
package driver

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/value"
)

// A Kind is a driver that a provider can name.
type Kind struct {
	Name string
	// Site declares the options that say where machines are and how to get there, and Machine those that shape a new one.
	Site, Machine *bind.Signature
	// ProviderOnly names the options of Site that mean something else in a profile.
	ProviderOnly []string
	// Secret names the options that are credentials without being called password or secret.
	Secret []string
	// Users are tried over SSH when ssh_username is not set. None means root.
	Users []string
	// UserDataLimit is how many bytes of user data the cloud takes, before they are encoded. 0 means that it states no limit.
	UserDataLimit int
	// Adopts says that the machines are there already, and only become minions.
	Adopts bool
	Open   func(ctx context.Context, site *value.Dict, minions Minions) (Driver, error)
}

// A Driver works at one site, and is safe for concurrent use. Each call outlasts throttling, reads every
// page, and waits for the cloud's operation to end. One that holds a session is also an io.Closer.
type Driver interface {
	// Machines returns those that exist. Given a name, it may leave out the others.
	Machines(ctx context.Context, name string) ([]Machine, error)
	Create(ctx context.Context, r Request) error
	// Destroy describes the disks and addresses that outlive the machine.
	Destroy(ctx context.Context, m Machine) (kept []string, err error)
	Power(ctx context.Context, m Machine, action Action) error
	Images(ctx context.Context) (*value.Dict, error)
	Sizes(ctx context.Context) (*value.Dict, error)
	Locations(ctx context.Context) (*value.Dict, error)
}

// A Finisher has more to do once a machine exists. Finish is called again when a creation is resumed.
type Finisher interface {
	Finish(ctx context.Context, r Request, m Machine) error
}

// Minions reaches minions through the master on this host.
type Minions interface {
	// Call runs a function on one minion.
	Call(ctx context.Context, id, function string, args ...value.Value) (value.Value, error)
	// Grains returns the grains, by id, of those that match a grain and answer.
	Grains(ctx context.Context, grain string) (*value.Dict, error)
}

// A Request is a machine to create.
type Request struct {
	Name, Profile string
	Settings      *value.Dict
	UserData      string
	// Token stays the same until the creation has succeeded, however often it is tried.
	Token string
	// Made is told of whatever is made apart from the machine, so that a failure can report it.
	Made func(what string)
}

// An Action changes whether a machine runs.
type Action string

// The actions.
const (
	Start  Action = "start"
	Stop   Action = "stop"
	Reboot Action = "reboot"
)

// A Phase is a machine's state, whatever the cloud calls it.
type Phase int

// The phases.
const (
	Changing Phase = iota
	Running
	Stopped
	Broken
)

// A Machine is one that exists.
type Machine struct {
	Name, Image, Size string
	ID                string // which no other machine of this driver has, at any site
	State             string // in the cloud's own word
	Phase             Phase
	Public, Private   []string
	// Parts describes its disks, interfaces and reserved addresses.
	Parts []string
	// Details are for a full query. They must hold no user data, which may have a minion's key.
	Details *value.Dict
}

// AddAddress files an address as public or private by its range, for a cloud that does not say.
func (m *Machine) AddAddress(text string) {
	switch address, err := netip.ParseAddr(text); {
	case err != nil || !address.IsGlobalUnicast():
	case address.IsPrivate():
		m.Private = append(m.Private, text)
	default:
		m.Public = append(m.Public, text)
	}
}

// ErrTimeout ends an Await whose time is up.
var ErrTimeout = errors.New("gave up waiting")

// Await asks until done reports true or fails, less and less often, and at last once in an interval.
func Await(ctx context.Context, timeout, interval time.Duration, done func() (bool, error)) error {
	const shortest = 100 * time.Millisecond
	deadline := time.Now().Add(timeout)
	for pause := shortest; ; pause = max(shortest, min(2*pause, interval)) {
		if ok, err := done(); ok || err != nil {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("%w after %v", ErrTimeout, timeout)
		}
		if err := Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// Sleep waits, unless ctx ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
