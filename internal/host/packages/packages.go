// Package packages reads and changes a host's installed software. Each package
// manager is a Backend: apt, dnf or yum, zypper, apk, FreeBSD's pkg and Homebrew.
package packages

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

// Package is what the host's database says of one package.
type Package struct {
	Version  string // rpm may have several side by side, which are given oldest first, between commas
	Single   bool   // there is one version, and any comma is a part of it
	Alias    bool   // this is another name for a package that is listed under its own too
	Held     bool
	Leftover bool // it was removed, and its configuration remains
	Assumed  bool // a dry run installed it, at a version that is not known
	StandIn  bool // it is Salt's, and Brine does its work
}

// Versions returns the versions that are side by side, oldest first.
func (p Package) Versions() []string {
	if p.Single {
		return []string{p.Version}
	}
	return strings.Split(p.Version, ",")
}

// Listing maps names to packages. It must not be changed.
type Listing map[string]Package

// Version returns the installed version of a package, or "".
func (l Listing) Version(name string) string {
	if l[name].Leftover {
		return ""
	}
	return l[name].Version
}

// Newest is Version for a package that may be installed several times.
func (l Listing) Newest(name string) string {
	if l[name].Leftover {
		return ""
	}
	versions := l[name].Versions()
	return versions[len(versions)-1]
}

// Has reports whether a package is installed.
func (l Listing) Has(name string) bool { return l[name].Assumed || l.Version(name) != "" }

// Names returns the packages' own names, sorted.
func (l Listing) Names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(l)), func(name string) bool { return l[name].Alias })
}

// Offer is what the repositories have of one package.
type Offer struct {
	Candidate string // what would be installed if no version were named; "" for nothing
	Versions  []string
}

// Index says how the refresh of one repository index went.
type Index struct {
	Name    string
	Outcome Outcome
}

// Outcome is the fate of an Index.
type Outcome uint8

// The outcomes.
const (
	Updated Outcome = iota
	Unchanged
	Ignored
	Failed
)

// Scope says which repositories count.
type Scope struct {
	FromRepo        string // apt's release, or else the only repository to use
	Enable, Disable string // dnf's and yum's repositories, between commas
	DisableExcludes string // where dnf and yum overlook their exclude lists
}

// Kind names a package manager.
type Kind uint8

// The kinds. Yum stands for dnf too.
const (
	Apt Kind = iota
	Yum
	Zypper
	Apk
	WinRepo
	Pkgng
	Brew
)

// Options adjust an installation.
type Options struct {
	Scope
	SkipVerify    bool
	NoRecommends  bool
	OnlyUpgrade   bool
	Reinstall     bool
	DownloadOnly  bool
	UpdateHolds   bool          // change even a package that is held, where that must be asked for
	NewConfigWins bool          // a package's configuration files replace edited ones
	FreshFor      time.Duration // lists that are younger are not refreshed
	Answers       string        // for the questions that packages ask, in the manager's own format
	Taps          []string      // repositories for a Tapper to add first
	Flags         []string      // for brew
}

// Backend is one package manager.
type Backend interface {
	Kind() Kind
	List(ctx context.Context) (Listing, error)
	// Canonical returns name as List gives it, which is without the host's own architecture.
	Canonical(name string) string
	// Compare orders two versions as strings.Compare orders strings.
	Compare(a, b string) int
	// Refresh fetches the repositories' indexes, unless they are younger than freshFor.
	Refresh(ctx context.Context, freshFor time.Duration) ([]Index, error)
	Offers(ctx context.Context, names []string, scope Scope) (map[string]Offer, error)
	// Upgradable maps the packages that Upgrade would change to their new versions.
	Upgradable(ctx context.Context, full bool, scope Scope) (map[string]string, error)
	// FileVersion returns the version of the package in a file.
	FileVersion(ctx context.Context, path string) (string, error)
	// Install takes each name to a version, or for "" to its candidate.
	Install(ctx context.Context, versions map[string]string, o Options) error
	InstallFiles(ctx context.Context, paths []string, o Options) error
	Upgrade(ctx context.Context, full bool, o Options) error
	Remove(ctx context.Context, names []string, purge bool) error
	Hold(ctx context.Context, names []string, held bool) error
	// NeedsReboot reports whether something that was installed takes effect only after a reboot.
	NeedsReboot(ctx context.Context) (bool, error)
}

// Resolver is a Backend that can tell which package provides a capability.
type Resolver interface {
	// Provider returns name itself if it is a package, or if nothing provides it.
	Provider(ctx context.Context, name string) (string, error)
}

// Tapper is a Backend whose repositories are named along with their packages.
type Tapper interface {
	// Tap adds those that the host lacks.
	Tap(ctx context.Context, taps []string) error
}

// Manager is one job's view of the packages. It is safe for concurrent use.
type Manager struct {
	backend func() (Backend, error)

	mu        sync.Mutex
	listing   Listing // nil until asked for
	assumed   Listing // a zero Package for one that is gone
	refreshed bool
}

// New returns a view through whichever package manager the host has.
func New() *Manager { return &Manager{backend: sync.OnceValues(detect)} }

// With returns a view through the given backend.
func With(backend Backend) *Manager {
	return &Manager{backend: func() (Backend, error) { return backend, nil }}
}

func detect() (Backend, error) {
	switch {
	case filled(dpkgDir + "/status"): // a host that has dpkg only as a tool leaves it empty
		return &apt{}, nil
	case filled(apkDatabase):
		return apk{}, nil
	case filled("/usr/bin/zypper") && !filled("/etc/redhat-release"):
		return zypper{}, nil
	case filled("/usr/bin/dnf"):
		return yum{program: "dnf"}, nil
	case filled("/usr/bin/yum"):
		return yum{program: "yum"}, nil
	}
	return nil, errors.New("this host has none of the package managers that Brine supports: apt, dnf, yum, zypper and apk")
}

// filled reports whether a file exists and is not empty.
func filled(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() > 0
}

// Backend returns the host's package manager.
func (m *Manager) Backend() (Backend, error) { return m.backend() }

// Forget drops the listing. Assumptions stay.
func (m *Manager) Forget() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.listing = nil
}

// Reset drops the assumptions too.
func (m *Manager) Reset() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.listing, m.assumed = nil, nil
}

// List returns the installed packages.
func (m *Manager) List(ctx context.Context) (Listing, error) {
	backend, err := m.backend()
	if err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.listing == nil {
		listing, err := backend.List(ctx)
		if err != nil {
			return nil, err
		}
		listing.addStandIns()
		maps.Copy(listing, m.assumed)
		m.listing = listing
	}
	return m.listing, nil
}

// Refresh fetches the repositories' indexes. Unless forced, it does so once a job.
func (m *Manager) Refresh(ctx context.Context, force bool, freshFor time.Duration) error {
	backend, err := m.backend()
	if err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.refreshed && !force {
		return nil
	}
	if _, err := backend.Refresh(ctx, freshFor); err != nil {
		return fmt.Errorf("refreshing the package lists: %w", err)
	}
	m.refreshed = true
	return nil
}

// Tap adds repositories, if the package manager is a Tapper.
func (m *Manager) Tap(ctx context.Context, taps []string) error {
	backend, err := m.backend()
	if tapper, ok := backend.(Tapper); ok {
		return tapper.Tap(ctx, taps)
	}
	return err
}

// ReposChanged makes the next installation refresh the indexes again.
func (m *Manager) ReposChanged() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.refreshed = false
}

// assume lays a change to some packages over the view.
func (m *Manager) assume(names []string, change func(name string, was Package) Package) {
	listing, _ := m.List(context.Background()) // a later planner meets any error again
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.assumed == nil {
		m.assumed = Listing{}
	}
	for _, name := range names {
		m.assumed[name] = change(name, listing[name])
	}
	m.listing = Listing{}
	maps.Copy(m.listing, listing)
	maps.Copy(m.listing, m.assumed)
}

// change runs something that outdates the listing.
func (m *Manager) change(act func(Backend) error) error {
	backend, err := m.backend()
	if err != nil {
		return err
	}
	defer m.Forget()
	return act(backend)
}
