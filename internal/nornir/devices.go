package nornir

import (
	"errors"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/secret"
	"github.com/brine-project/brine/internal/value"
)

// Devices are all the hosts of one proxy. It is safe for concurrent use.
type Devices struct {
	id          string
	settingsOf  func(pillar *value.Dict) *value.Dict
	passwords   *secret.Words
	log         *slog.Logger
	current     atomic.Pointer[snapshot]
	connections connections
	counts      counts
	archiving   sync.Mutex

	changing sync.Mutex
	adopted  value.Tuple // the settings and the inventory in force, as their sources had them
}

// A snapshot is all that a job reads. It is replaced, never changed.
type snapshot struct {
	settings      *Settings
	inventory     *inventory
	network       *device.Network
	hostCaches    map[string]*value.Dict
	defaultsCache *value.Dict

	jumps     form[access]
	fallbacks form[fallbackLogin]
}

// New reads the settings, and the inventory that they lead to. settingsOf gives the option proxy that goes with a pillar.
// It connects to nothing, and no pillar that it is handed may be changed afterwards.
// It adds the passwords of each inventory to passwords.
func New(id string, settingsOf func(pillar *value.Dict) *value.Dict, pillar *value.Dict, passwords *secret.Words, log *slog.Logger) (*Devices, error) {
	d := &Devices{id: id, settingsOf: settingsOf, passwords: passwords, log: passwords.Logger(log)}
	d.current.Store(&snapshot{settings: &Settings{}, jumps: formOf[access](), fallbacks: formOf[fallbackLogin]()})
	if err := d.Refresh(pillar); err != nil {
		return nil, err
	}
	return d, nil
}

// Follow takes a new pillar. Hosts whose logins are unchanged keep their connections. After an error, all is as before.
func (d *Devices) Follow(pillar *value.Dict) error { return unquoted(d.adopt(pillar, false)) }

// Refresh is Follow that also forgets edits and cached results.
func (d *Devices) Refresh(pillar *value.Dict) error { return unquoted(d.adopt(pillar, true)) }

// unquoted keeps errors from showing their lines, which may hold passwords that nothing yet knows to mask.
func unquoted(err error) error {
	for _, one := range diag.Split(err) {
		if placed, ok := errors.AsType[*diag.Error](one); ok && placed.Pos.Known() {
			placed.Pos.Source = &diag.Source{Name: placed.Pos.Source.Name}
		}
	}
	return err
}

func (d *Devices) adopt(pillar *value.Dict, afresh bool) error {
	d.changing.Lock()
	defer d.changing.Unlock()
	proxy := d.settingsOf(pillar)
	d.passwords.AddNamed(proxy)
	written, err := findInventory(proxy, pillar)
	sources := value.Tuple{proxy, written}
	if err != nil || !afresh && value.Equal(sources, d.adopted) {
		return err
	}
	former := d.current.Load()
	next := *former
	if next.settings, err = readSettings(d.id, proxy); err != nil {
		return err
	}
	if logins := next.settings.runner.Connectors; logins != former.settings.runner.Connectors {
		next.network = device.NewNetwork(logins, d.log)
	}
	if afresh {
		next.hostCaches, next.defaultsCache = nil, nil
	}
	if err := d.install(&next, written); err != nil {
		return err
	}
	for _, key := range unknownKeys(proxy) {
		d.log.Warn("A nornir proxy has no setting of this name", "key", "proxy:"+key)
	}
	d.adopted = sources
	return nil
}

// install gives next an inventory and puts it in force, if it is sound.
func (d *Devices) install(next *snapshot, written *value.Dict) (err error) {
	d.passwords.AddNamed(written) // first, as a mistake may quote one
	if next.inventory, err = readInventory(written); err != nil {
		return err
	}
	for _, h := range next.hosts() {
		if _, err := h.policy(Overrides{}); err != nil {
			return err
		}
	}
	next.hostCaches = maps.Clone(next.hostCaches)
	maps.DeleteFunc(next.hostCaches, func(name string, _ *value.Dict) bool { return next.inventory.byName[name] == nil })
	d.current.Store(next)
	d.connections.prune(next)
	return nil
}

func (s *snapshot) hosts() []Host {
	hosts := make([]Host, len(s.inventory.hosts))
	for i, e := range s.inventory.hosts {
		hosts[i] = Host{e, s}
	}
	return hosts
}

// ID is the proxy's.
func (d *Devices) ID() string { return d.id }

// Masked is for a text that is about to be cut short, after which a password in it could not be told.
func (d *Devices) Masked(text string) string { return d.passwords.Text(text) }

// Settings returns those in force, which must not be changed.
func (d *Devices) Settings() *Settings { return d.current.Load().settings }

// Names lists all the hosts.
func (d *Devices) Names() []string { return Names(d.current.Load().hosts()) }

// Names lists some hosts.
func Names(hosts []Host) []string {
	names := make([]string, len(hosts))
	for i, h := range hosts {
		names[i] = h.Name()
	}
	return names
}

// Close closes every connection, and keeps none from now on. Tasks under way may finish.
func (d *Devices) Close() { d.connections.close() }
