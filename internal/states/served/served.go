// Package served plans for the things that a server holds, such as databases and their users.
package served

import (
	"context"
	"errors"

	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// Thing is one thing on one server.
type Thing struct {
	Host   *machine.View
	Server string // tells this server from others
	Title  string // such as "Database shop"; tells the thing from others on the server
	Exists func() (bool, error)
}

// Change is one way to change a thing. Without Do, nothing needs to change.
type Change struct {
	Do      func(context.Context) error
	Changes *value.Dict
	Shown   bool // a dry run reports the changes too
}

func (t Thing) key() string { return t.Server + ": " + t.Title }

// Foreseen reports whether a dry run takes the thing to have been made.
func (t Thing) Foreseen() bool {
	exists, _ := machine.Assumed[bool](t.Host, t.key())
	return exists
}

func (t Thing) exists() (bool, error) {
	if exists, ok := machine.Assumed[bool](t.Host, t.key()); ok {
		return exists, nil
	}
	return t.Exists()
}

// Present plans to create the thing, or else to make the change that amend finds needed. Amend may be nil.
func (t Thing) Present(create Change, amend func() (Change, error)) (state.Plan, error) {
	exists, err := t.exists()
	if err == nil && !exists {
		return t.plan("created", true, create), nil
	}
	var change Change
	if err == nil && amend != nil && !t.Foreseen() {
		change, err = amend()
	}
	if err != nil {
		return state.Plan{}, Awaiting(err)
	}
	if change.Do == nil {
		return state.Settled("%s is already present", t.Title), nil
	}
	return t.plan("updated", true, change), nil
}

// Absent plans to remove the thing.
func (t Thing) Absent(remove Change) (state.Plan, error) {
	if exists, err := t.exists(); err != nil || !exists {
		return state.Settled("%s is not present", t.Title), Awaiting(err)
	}
	return t.plan("removed", false, remove), nil
}

func (t Thing) plan(verb string, exists bool, c Change) state.Plan {
	step := state.Step{Would: t.Title + " would be " + verb, Did: t.Title + " has been " + verb, Effect: t.Host.Change(t.key(), exists, c.Do), Changes: c.Changes}
	if !c.Shown {
		step.Preview = value.NewDict(0)
	}
	return state.Steps(step)
}

// Awaiting turns the error of a server that is not ready into one that a dry run can wait out.
func Awaiting(err error) error {
	if _, ok := errors.AsType[machine.NotReadyError](err); ok {
		return state.Missing("%v", err)
	}
	return err
}
