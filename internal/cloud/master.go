package cloud

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/keyring"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

// Master is the master on this host, which need not be running.
type Master struct {
	ProgramsDir string

	ring   keyring.Ring
	client *client.Client
	user   string
}

// OpenMaster takes the master's options, and the user in whose name keys change.
func OpenMaster(opts *value.Dict, user string) (*Master, error) {
	ring, ringErr := keyring.Open(opts)
	publisher, err := client.FromOptions(opts)
	return &Master{opts.Text("ssh_programs_dir"), ring, publisher, user}, errors.Join(ringErr, err)
}

func (m *Master) fire(tag string, data *value.Dict) error {
	if err := event.Send(event.MasterSockets(m.ring.SockDir), tag, data); !errors.Is(err, event.ErrNoDaemon) {
		return err
	}
	return nil
}

func (m *Master) isRunning() bool {
	events, err := m.client.Listen("salt/cloud/")
	if err == nil {
		events.Close()
	}
	return err == nil
}

// fingerprint returns that of the master's own key, or "" if it has none yet.
func (m *Master) fingerprint() string {
	text, err := os.ReadFile(filepath.Join(m.ring.PKIDir, pki.MasterPair+".pub"))
	if err != nil {
		return ""
	}
	finger, _ := pki.Fingerprint(string(text), "sha256")
	return finger
}

// acceptedKey returns "" if there is none.
func (m *Master) acceptedKey(id string) string {
	text, _ := m.ring.Registry().Read(pki.Accepted, id)
	return strings.TrimSpace(text)
}

// accept makes key the only one of an id.
func (m *Master) accept(id, key string) error {
	if m.acceptedKey(id) == key {
		return nil
	}
	if _, err := m.removeKeys(id, pki.Rejected, pki.Denied); err != nil {
		return err
	}
	return m.ring.Seed(id, key, m.user)
}

func (m *Master) removeKeys(id string, states ...pki.State) (removed bool, _ error) {
	for _, state := range states {
		if _, err := m.ring.Registry().Stat(state, id); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := m.ring.Change(keyring.Delete, state, id, m.user); err != nil {
			return removed, fmt.Errorf("removing the key of %s: %w", id, err)
		}
		removed = true
	}
	return removed, nil
}

func (m *Master) run(ctx context.Context, target client.Target, function string, args ...value.Value) (returns []client.Return, _ error) {
	run, err := m.client.Run(ctx, client.Command{Target: target, Calls: []client.Call{{Function: function, Args: args}}})
	if errors.Is(err, client.ErrNoMatch) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer run.Close()
	for r, err := range run.Returns(ctx) {
		if err != nil {
			return nil, err
		}
		returns = append(returns, r)
	}
	return returns, nil
}

// Call implements driver.Minions. A function that fails gives its result and an error.
func (m *Master) Call(ctx context.Context, id, function string, args ...value.Value) (value.Value, error) {
	returns, err := m.run(ctx, client.Target{Expression: id, Type: client.IDs}, function, args...)
	switch {
	case err != nil:
		return nil, err
	case len(returns) == 0:
		return nil, fmt.Errorf("the master has no minion %s", id)
	case returns[0].Outcome != client.Returned:
		return nil, fmt.Errorf("%s did not run %s: %s", id, function, returns[0].Reason())
	case returns[0].Failed():
		return returns[0].Value, fmt.Errorf("%s failed on %s", function, id)
	}
	return returns[0].Value, nil
}

var errNoMaster = errors.New("no master runs on this host, so no minion can be asked")

// Grains implements driver.Minions.
func (m *Master) Grains(ctx context.Context, grain string) (*value.Dict, error) {
	all := &value.Dict{}
	if !m.isRunning() {
		return all, errNoMaster
	}
	returns, err := m.run(ctx, client.Target{Expression: grain, Type: client.Grain}, "grains.items")
	slices.SortFunc(returns, func(a, b client.Return) int { return strings.Compare(a.Minion, b.Minion) })
	for _, r := range returns {
		if grains, ok := r.Value.(*value.Dict); ok {
			all.Set(r.Minion, grains)
		}
	}
	return all, err
}
