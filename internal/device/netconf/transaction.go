package netconf

import (
	"context"
	"errors"
	"time"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/diag"
)

// A Transaction is an edit that is made whole or not at all, where the device has a candidate.
type Transaction struct {
	Edit
	// Validate and Confirmed apply where the device is able.
	Validate, Confirmed bool
	// ConfirmWithin is the seconds after which the device undoes an unconfirmed commit. ConfirmAfter is how long Brine waits to confirm.
	ConfirmWithin int
	ConfirmAfter  time.Duration
	// DryRun discards the edit.
	DryRun bool
}

// A Step is one operation of a transaction, with the device's reply.
type Step struct{ Name, Reply string }

// Transact locks, edits, validates, commits and unlocks. An edit that changes nothing is not committed.
// The steps that succeeded are returned even with an error.
func (s *Session) Transact(ctx context.Context, t Transaction) ([]Step, device.Effect, error) {
	t.Target = s.target(t.Edit)
	if t.DryRun && t.Target != Candidate() {
		return nil, device.Effect{}, diag.Errorf(diag.Argument, diag.Pos{}, "the edit is of %s and not of a candidate, %w", t.Target.name, device.ErrNoDryRun)
	}
	// netconfd 2.13 forgets an edit that it has validated, and then commits nothing. Its commit validates too.
	if t.Target == Candidate() && !t.DryRun && s.isNetconfd() {
		t.Validate = false
	}
	if _, err := s.Lock(ctx, t.Target); err != nil {
		return nil, device.Effect{}, err
	}
	run := transacting{Session: s, Transaction: t}
	err := run.locked(ctx)
	if s.Alive() {
		if _, unlockErr := s.Unlock(ctx, t.Target); unlockErr != nil {
			s.Close() // which frees the lock
		}
	}
	return run.steps, run.effect, err
}

type transacting struct {
	*Session
	Transaction
	steps  []Step
	effect device.Effect
}

func (t *transacting) locked(ctx context.Context) error {
	if t.Target != Candidate() {
		return t.edit(ctx)
	}
	if err := t.discard(ctx); err != nil {
		return err
	}
	err := t.edit(ctx)
	if err == nil && t.effect.Changed && !t.DryRun {
		t.effect, err = device.Observe(func() (string, error) { return t.snapshot(ctx, Running()) }, func() error { return t.commit(ctx) })
		if err == nil {
			return nil
		}
	} else if err != nil {
		t.effect = device.Effect{}
	}
	if !t.Alive() {
		return err
	}
	return errors.Join(err, t.discard(ctx))
}

func (t *transacting) edit(ctx context.Context) (err error) {
	var reply string
	reply, t.effect, err = t.EditConfig(ctx, t.Edit)
	if t.note("edit_config", reply, err) != nil || !t.Transaction.Validate || !t.can("validate") {
		return err
	}
	reply, err = t.Session.Validate(ctx, t.Target)
	return t.note("validate", reply, err)
}

// commit confirms on the same session, so that an edit which cuts Brine off is undone by the device.
func (t *transacting) commit(ctx context.Context) error {
	if !t.Confirmed || !t.can("confirmed-commit") {
		return t.commitForGood(ctx)
	}
	reply, err := t.call(ctx, "commit", Commit{Confirmed: true, Timeout: t.ConfirmWithin}.arguments())
	if t.note("commit_confirmed", reply, err) != nil {
		return err
	}
	select {
	case <-time.After(t.ConfirmAfter):
		err = t.commitForGood(ctx)
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	if err != nil {
		t.Close() // which undoes the edit now, before a later commit can confirm it
	}
	return err
}

func (t *transacting) commitForGood(ctx context.Context) error {
	reply, err := t.call(ctx, "commit", "")
	return t.note("commit", reply, err)
}

func (t *transacting) discard(ctx context.Context) error {
	reply, err := t.Discard(ctx)
	return t.note("discard_changes", reply, err)
}

func (t *transacting) note(name, reply string, err error) error {
	if err == nil {
		t.steps = append(t.steps, Step{name, reply})
	}
	return err
}
