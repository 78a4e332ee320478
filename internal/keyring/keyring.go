// Package keyring accepts, rejects and deletes the keys of minions, for salt-key and the wheel alike.
package keyring

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/audit"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

// An Action is a change to a key, as the event salt/key names it.
type Action string

// The actions.
const (
	Accept Action = "accept"
	Reject Action = "reject"
	Delete Action = "delete"
)

// Include widens the keys that an action takes, beyond those that are pending.
type Include struct{ Accepted, Rejected, Denied bool }

// Sources returns the states from which a takes keys.
func (a Action) Sources(also Include) []pki.State {
	if a == Delete {
		return pki.States()
	}
	states := []pki.State{pki.Pending}
	if a == Reject && also.Accepted {
		states = append(states, pki.Accepted)
	}
	if a == Accept && also.Rejected {
		states = append(states, pki.Rejected)
	}
	if also.Denied {
		states = append(states, pki.Denied)
	}
	return states
}

// A Ring is a master's keys of minions.
type Ring struct {
	PKIDir   string `arg:"pki_dir,required"`
	CacheDir string `arg:"cachedir,required"`
	SockDir  string `arg:"sock_dir,required"`
	Rotate   bool   `arg:"rotate_aes_key" default:"true"`
	HashType string `arg:"hash_type" default:"sha256"`
}

// Open reads a master's options.
func Open(opts *value.Dict) (r Ring, err error) { return r, bind.Decode(opts, &r) }

// Registry returns the files.
func (r Ring) Registry() pki.Registry { return pki.Registry{Dir: r.PKIDir} }

// A Group is some of the keys in one state.
type Group struct {
	State pki.State
	IDs   []string
}

// Matches reports whether id is globs, or matches any of those that it lists with commas between them.
func Matches(globs, id string) bool {
	return globs == id || slices.ContainsFunc(strings.Split(globs, ","), func(glob string) bool { return pyre.Fnmatch(glob, id) })
}

// Find returns a group for each state, with the ids that wanted takes.
func (r Ring) Find(states []pki.State, wanted func(state pki.State, id string) bool) ([]Group, error) {
	groups := make([]Group, len(states))
	for i, state := range states {
		ids, err := r.Registry().List(state)
		if err != nil {
			return nil, err
		}
		groups[i] = Group{state, slices.DeleteFunc(ids, func(id string) bool { return !wanted(state, id) })}
	}
	return groups, nil
}

// Change acts on one key for a user, and tells the master if that is running.
func (r Ring) Change(a Action, from pki.State, id, user string) error {
	_, notAccepted := r.Registry().Stat(pki.Accepted, id)
	if err := r.move(a, from, id); err != nil {
		return err
	}
	// Whoever had the accepted key under this id knows the shared one.
	if r.Rotate && notAccepted == nil && (from == pki.Accepted || a == Accept) {
		if err := pki.RequestRotation(r.CacheDir); err != nil {
			return err
		}
	}
	data := value.DictOf("result", true, "act", string(a), "id", id, audit.UserField, user)
	err := event.Send(event.MasterSockets(r.SockDir), pki.KeyEventTag, data)
	if errors.Is(err, event.ErrNoDaemon) {
		return audit.Leave(r.PKIDir, pki.KeyEventTag, data)
	}
	return err
}

// Seed accepts a key that no minion has offered yet.
func (r Ring) Seed(id, text, user string) error {
	if err := errors.Join(pki.CheckID(id), r.Registry().Prepare()); err != nil {
		return err
	}
	if err := r.Registry().Write(pki.Pending, id, text); err != nil {
		return err
	}
	return r.Change(Accept, pki.Pending, id, user)
}

func (r Ring) move(a Action, from pki.State, id string) error {
	keys := r.Registry()
	if a == Delete {
		return keys.Delete(from, id)
	}
	if err := keys.Prepare(); err != nil {
		return err
	}
	if a == Reject {
		return keys.Move(id, from, pki.Rejected)
	}
	text, err := keys.Read(from, id)
	if err != nil {
		return err
	}
	if _, err := pki.ParsePublic(text); err != nil {
		return fmt.Errorf("the key of %s cannot be accepted: %w", id, err)
	}
	return keys.Move(id, from, pki.Accepted)
}

// StatesNamed reads the name of a state, or "all". The first letters are enough.
func StatesNamed(name string) ([]pki.State, error) {
	begins := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	switch {
	case name == "", name == "*", begins("all"):
		return pki.States(), nil
	case begins("acc"):
		return []pki.State{pki.Accepted}, nil
	case begins("pre"), begins("un"):
		return []pki.State{pki.Pending}, nil
	case begins("rej"):
		return []pki.State{pki.Rejected}, nil
	case begins("den"):
		return []pki.State{pki.Denied}, nil
	}
	return nil, fmt.Errorf("'%s' is not a state of keys: use accepted, unaccepted, rejected, denied or all", name)
}
