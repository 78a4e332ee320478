package napalm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/device/terminal"
)

const (
	retryAfter = 10 * time.Second
	// latestCommit keeps a commit from landing long after the time that was chosen for it. A revert is never too late.
	latestCommit = 5 * time.Minute
)

// Resume sets the timer by what is in the Folder.
func (d *Device) Resume() { d.wakeNoSoonerThan(0) }

func (d *Device) wakeNoSoonerThan(least time.Duration) {
	if all := d.allPending(); len(all) > 0 && d.open.Err() == nil {
		d.timer.Reset(max(time.Until(all[0].Due), least))
	}
}

func (d *Device) doWhatIsDue() {
	d.changing.Lock()
	defer d.changing.Unlock()
	for done := ""; d.open.Err() == nil; {
		all := d.allPending()
		if len(all) == 0 || time.Now().Before(all[0].Due) {
			d.Resume()
			return
		} else if all[0].ID == done {
			d.wakeNoSoonerThan(retryAfter)
			return
		}
		done = all[0].ID
		d.attempt(all[0])
	}
}

// attempt leaves the file in place if it is worth another try.
func (d *Device) attempt(p pending) {
	var err error
	switch {
	case p.Kind == ownRevert:
		err = d.remove(p.ID)
	case p.Host != d.Login.Host:
		err = lasting("it was meant for the host %s, and the proxy now has %s", p.Host, d.Login.Host)
	case p.Kind == proxyRevert:
		err = d.carryOut(d.open, p, d.revert)
	case p.Kind != laterCommit:
		err = lasting("this release does not know its kind")
	case time.Since(p.Due) > latestCommit:
		err = lasting("the device could not be reached within %v of %s", latestCommit, p.Due.Format(time.RFC3339))
	default:
		err = d.carryOut(context.WithoutCancel(d.open), p, d.commitLater)
	}
	switch {
	case err == nil || errors.Is(err, errAwaitsLogin):
	case device.IsAnswer(err):
		d.setAside(p, err)
	case errors.Is(err, device.ErrDenied):
		d.Log.Error("A timed change waits until a login works, such as that of test.ping: "+err.Error(), "kind", p.Kind, "commit_id", p.ID)
	default:
		d.Log.Warn("A timed change waits for the device: "+err.Error(), "kind", p.Kind, "commit_id", p.ID)
	}
}

var errAwaitsLogin = errors.New("no login has worked since one was denied")

// carryOut leaves alone what someone holds for a commit of their own. It does not repeat a denied login, which could lock the account.
func (d *Device) carryOut(ctx context.Context, p pending, push func(context.Context, *terminal.Session, pending) error) error {
	if d.denied && d.Line.Denied() {
		return errAwaitsLogin
	}
	err := d.Use(ctx, func(ctx context.Context, s *terminal.Session) error {
		return s.Apart(func() error { return push(ctx, s, p) })
	})
	d.denied = errors.Is(err, device.ErrDenied)
	return err
}

// revert may be repeated: it sends only what still differs.
func (d *Device) revert(ctx context.Context, s *terminal.Session, p pending) error {
	if _, err := s.Push(ctx, terminal.Change{Text: p.Text, Replace: true}); err != nil {
		return err
	}
	d.Log.Warn("A commit was not confirmed, and has been reverted", "commit_id", p.ID)
	// A later revert would bring this change back.
	err := d.forget(func(other pending) bool { return other.Kind == proxyRevert && !other.Made.Before(p.Made) })
	return errors.Join(err, save(ctx, s))
}

// commitLater sets its file aside first, so that the push is never repeated.
func (d *Device) commitLater(ctx context.Context, s *terminal.Session, p pending) error {
	begun := filepath.Join(d.Folder, p.ID+".failed")
	if err := os.Rename(d.fileOf(p.ID), begun); err != nil {
		return err
	}
	_, err := d.commit(ctx, s, func() (terminal.Result, error) { return s.Push(ctx, terminal.Change{Text: p.Text, Replace: p.Replace}) })
	if err != nil {
		d.setAside(p, err)
		return nil
	}
	d.Log.Info("A timed commit was made", "commit_id", p.ID)
	return os.Remove(begun)
}

// Awaits reports why a commit's id can be neither confirmed nor cancelled.
func (d *Device) Awaits(id string) error {
	_, err := d.find(id)
	return err
}

func (d *Device) find(id string) (pending, error) {
	all := d.allPending()
	if i := slices.IndexFunc(all, func(p pending) bool { return p.ID == id }); i >= 0 {
		return all[i], nil
	}
	return pending{}, fmt.Errorf("Unable to find commit #%s.", id) //nolint:staticcheck,revive // Salt's words
}

// Confirm keeps a change that would be reverted.
func (d *Device) Confirm(ctx context.Context, id string) error {
	return d.callOff(ctx, id, laterCommit, "has not been made yet; net.cancel_commit calls it off")
}

// Cancel calls off a timed commit or, as in Salt, a revert that the proxy would do.
func (d *Device) Cancel(ctx context.Context, id string) error {
	return d.callOff(ctx, id, ownRevert, "has been made, and the device times its revert; net.confirm_commit keeps it")
}

func (d *Device) callOff(ctx context.Context, id, wrongKind, because string) error {
	d.changing.Lock()
	defer d.changing.Unlock()
	p, err := d.find(id)
	switch {
	case err != nil:
		return err
	case p.Kind == wrongKind:
		return fmt.Errorf("commit #%s %s", id, because)
	case p.Kind == laterCommit:
		return d.remove(id)
	}
	// A device that cannot be reached has not passed its trial.
	return d.Use(ctx, func(ctx context.Context, s *terminal.Session) error {
		if p.Kind == ownRevert {
			if err := s.Confirm(ctx); err != nil {
				return fmt.Errorf("the device will revert commit #%s, unless it is confirmed at its command line: %w", id, err)
			}
		}
		return errors.Join(d.remove(id), save(ctx, s))
	})
}
