// Package services reads and changes the state of a host's services, under
// systemd, OpenRC, init scripts, FreeBSD's rc.d or launchd.
package services

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/proc"
)

// Verb is something that can be done to a service.
type Verb string

// The verbs, as systemctl and init scripts spell them.
const (
	Start       Verb = "start"
	Stop        Verb = "stop"
	Restart     Verb = "restart"
	Reload      Verb = "reload"
	ForceReload Verb = "force-reload"
	Enable      Verb = "enable"
	Disable     Verb = "disable"
	Mask        Verb = "mask"
	Unmask      Verb = "unmask"
)

// Fact is something that is true or false of a service.
type Fact uint8

// The facts.
const (
	Exists Fact = iota
	Running
	Enabled // it starts at boot
	Masked
	RuntimeMasked // until the next boot; a unit may have either mask, or both
)

// MaskFact returns the fact for one kind of mask.
func MaskFact(runtime bool) Fact {
	if runtime {
		return RuntimeMasked
	}
	return Masked
}

// Backend is one init system. Its calls are made one at a time, except Do.
type Backend interface {
	Check(ctx context.Context, name string, fact Fact) (bool, error)
	List(ctx context.Context) ([]string, error)
	Do(ctx context.Context, action Action) error
	// Forget drops what was learnt from the host.
	Forget()
}

type question struct {
	name string
	fact Fact
}

// Manager is one job's view of the services. It is safe for concurrent use.
type Manager struct {
	detect func(context.Context) Backend

	mu             sync.Mutex
	backend        Backend
	known, assumed map[question]bool
}

// New returns a view through whichever init system the host has. A unit file
// or script that view shows counts as a service, even if a dry run made it.
func New(view *files.FS) *Manager {
	return newManager(func(ctx context.Context) Backend {
		if _, err := os.Stat("/run/systemd/system"); err == nil {
			return &systemd{view: view}
		}
		_, notBooted := os.Stat("/run/openrc/softlevel")
		hasSystemd := proc.Which(ctx, "systemctl") != ""
		if notBooted == nil || !hasSystemd && proc.Which(ctx, "openrc-run") != "" {
			return OpenRC(view, "/etc")
		}
		if hasSystemd {
			return &systemd{view: view, offline: true}
		}
		return InitScripts(view, "/etc")
	})
}

// With returns a view through the given backend.
func With(backend Backend) *Manager {
	return newManager(func(context.Context) Backend { return backend })
}

func newManager(detect func(context.Context) Backend) *Manager {
	return &Manager{detect: detect, known: map[question]bool{}, assumed: map[question]bool{}}
}

// lock locks the manager and returns the backend.
func (m *Manager) lock(ctx context.Context) Backend {
	m.mu.Lock()
	if m.backend == nil {
		m.backend = m.detect(ctx)
	}
	return m.backend
}

// Forget drops what was learnt from the host. Assumptions stay.
func (m *Manager) Forget() {
	m.mu.Lock()
	defer m.mu.Unlock()
	clear(m.known)
	if m.backend != nil {
		m.backend.Forget()
	}
}

// Reset drops the assumptions too.
func (m *Manager) Reset() {
	m.Forget()
	m.mu.Lock()
	defer m.mu.Unlock()
	clear(m.assumed)
}

// Offline reports whether systemd is installed but not running, as while an
// image is built. Services can then be enabled, but not started or stopped.
func (m *Manager) Offline(ctx context.Context) bool {
	backend, ok := m.lock(ctx).(*systemd)
	defer m.mu.Unlock()
	return ok && backend.offline
}

// Check reports whether a fact is true of a service.
func (m *Manager) Check(ctx context.Context, name string, fact Fact) (bool, error) {
	if err := checkName(name); err != nil {
		return false, err
	}
	backend := m.lock(ctx)
	defer m.mu.Unlock()
	q := question{name, fact}
	if answer, ok := m.assumed[q]; ok {
		return answer, nil
	}
	if answer, ok := m.known[q]; ok {
		return answer, nil
	}
	answer, err := backend.Check(ctx, name, fact)
	if err == nil && fact == Running { // the others rest on files, which any state may change
		m.known[q] = answer
	}
	return answer, err
}

// Running is Check for that fact. Without systemd, a pattern that is given is
// sought among the command lines of processes instead.
func (m *Manager) Running(ctx context.Context, name, pattern string) (bool, error) {
	_, units := m.lock(ctx).(*systemd)
	_, assumed := m.assumed[question{name, Running}]
	m.mu.Unlock()
	if pattern == "" || units || assumed {
		return m.Check(ctx, name, Running)
	}
	result, err := proc.Tool("pgrep", "-f", "--", pattern).Run(ctx)
	if err == nil && result.Code > 1 { // 1 is for no match
		return false, &proc.ExitError{Program: "pgrep", Result: result}
	}
	for pid := range strings.FieldsSeq(result.Stdout) {
		if pid != fmt.Sprint(os.Getpid()) {
			return true, nil
		}
	}
	return false, err
}

// List returns the names of all services, sorted.
func (m *Manager) List(ctx context.Context) ([]string, error) {
	backend := m.lock(ctx)
	defer m.mu.Unlock()
	return backend.List(ctx)
}

func checkName(name string) error {
	if name == "" || strings.ContainsAny(name, "/*?[") {
		return fmt.Errorf("'%s' is not the name of a service", name)
	}
	return nil
}

// Action is the effect of doing something to a service.
type Action struct {
	Manager *Manager
	Verb    Verb
	Name    string
	NoBlock bool // under systemd, do not wait for it
	Runtime bool // under systemd, mask or unmask until the next boot only
}

// Unmasking returns the actions that lift a unit's lasting mask, its runtime mask, both or neither.
func (m *Manager) Unmasking(name string, lasting, runtime bool) (actions []Action) {
	if lasting {
		actions = append(actions, Action{Manager: m, Verb: Unmask, Name: name})
	}
	if runtime {
		actions = append(actions, Action{Manager: m, Verb: Unmask, Name: name, Runtime: true})
	}
	return actions
}

// Apply does it. One service may start or stop others, so all are then forgotten.
func (a Action) Apply(ctx context.Context) error {
	if err := checkName(a.Name); err != nil {
		return err
	}
	backend := a.Manager.lock(ctx)
	a.Manager.mu.Unlock()
	defer a.Manager.Forget()
	return backend.Do(ctx, a)
}

// Assume lets the view show the outcome.
func (a Action) Assume() {
	fact := Running
	switch a.Verb {
	case Enable, Disable:
		fact = Enabled
	case Mask, Unmask:
		fact = MaskFact(a.Runtime)
	}
	a.Manager.mu.Lock()
	defer a.Manager.mu.Unlock()
	a.Manager.assumed[question{a.Name, fact}] = a.Verb != Stop && a.Verb != Disable && a.Verb != Unmask
}
