package napalm

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/device/terminal"
	"github.com/brine-project/brine/internal/diag"
)

// A Load is configuration, and what is to become of it.
type Load struct {
	Text    string
	Replace bool
	// DryRun only compares. Hold also keeps the change for Commit.
	DryRun, Hold bool
	// CommitAt or RevertAt may be set, for a Load that is neither of those.
	CommitAt, RevertAt time.Time
	// JobID names a timed change, unless another has that name.
	JobID string
}

// Loaded says what a Load did. It counts with an error too.
type Loaded struct {
	// Diff is what changed, or what would.
	Diff string
	// ID names the commit or the revert that is still to come, if one is.
	ID string
}

// Load compares, and commits now or later. As in NAPALM, what is committed is also saved as the startup configuration.
func (d *Device) Load(ctx context.Context, l Load) (loaded Loaded, err error) {
	d.changing.Lock()
	defer d.changing.Unlock()
	defer d.Resume()
	err = d.Use(ctx, func(ctx context.Context, s *terminal.Session) (err error) {
		change := terminal.Change{Text: l.Text, Replace: l.Replace, DryRun: l.DryRun, Hold: l.Hold}
		switch {
		case l.DryRun || l.Hold:
			result, err := s.Push(ctx, change)
			loaded.Diff = result.Diff
			return err
		case !l.CommitAt.IsZero():
			loaded, err = d.postpone(ctx, s, l)
		case !l.RevertAt.IsZero():
			loaded, err = d.pushOnTrial(ctx, s, l)
		default:
			loaded.Diff, err = d.commit(ctx, s, func() (terminal.Result, error) { return s.Push(ctx, change) })
		}
		return err
	})
	return loaded, err
}

// Commit pushes what is held, and returns the diff.
func (d *Device) Commit(ctx context.Context, comment string) (string, error) {
	return d.change(ctx, func(ctx context.Context, s *terminal.Session) (terminal.Result, error) {
		return s.Commit(ctx, terminal.CommitOptions{Comment: comment})
	})
}

// Rollback undoes the last change.
func (d *Device) Rollback(ctx context.Context) (string, error) {
	return d.change(ctx, func(ctx context.Context, s *terminal.Session) (terminal.Result, error) { return s.Rollback(ctx) })
}

func (d *Device) change(ctx context.Context, push func(context.Context, *terminal.Session) (terminal.Result, error)) (diff string, err error) {
	d.changing.Lock()
	defer d.changing.Unlock()
	err = d.Use(ctx, func(ctx context.Context, s *terminal.Session) (err error) {
		diff, err = d.commit(ctx, s, func() (terminal.Result, error) { return push(ctx, s) })
		return err
	})
	return diff, err
}

// commit makes a change for good.
func (d *Device) commit(ctx context.Context, s *terminal.Session, push func() (terminal.Result, error)) (diff string, err error) {
	result, err := push()
	if result, err = d.settle(ctx, s, result, err); err == nil && result.Changed {
		err = save(ctx, s)
	}
	return result.Diff, err
}

// settle follows every push. The result that it returns has a Diff only for a change that stands.
func (d *Device) settle(ctx context.Context, s *terminal.Session, result terminal.Result, err error) (terminal.Result, error) {
	if !result.Changed {
		return terminal.Result{}, err
	}
	if s.Platform().Running == "" {
		result.Diff = result.Output // all that is known
		return result, err
	}
	if _, rejected := errors.AsType[*device.Rejected](err); !rejected {
		// A device that times a revert takes another commit for its confirmation.
		return result, errors.Join(err, d.forget(func(p pending) bool { return p.Kind == ownRevert }))
	} else if !d.UndoFailures {
		return result, err
	}
	if _, undoErr := s.Rollback(ctx); undoErr != nil {
		return result, fmt.Errorf("%w\nThe lines before it could not be undone: %w", err, undoErr)
	}
	return terminal.Result{}, fmt.Errorf("%w\nThe lines before it were undone", err)
}

func save(ctx context.Context, s *terminal.Session) error {
	if s.Platform().Save == "" {
		return nil
	}
	if _, err := s.Save(ctx); err != nil {
		return fmt.Errorf("the change is running, but is not in the startup configuration: %w", err)
	}
	return nil
}

func (d *Device) postpone(ctx context.Context, s *terminal.Session, l Load) (Loaded, error) {
	if s.Held() {
		return Loaded{}, diag.Errorf(diag.Argument, diag.Pos{}, "a commit cannot be timed while other changes are held").WithHint("run net.commit or net.discard_config first")
	}
	result, err := s.Push(ctx, terminal.Change{Text: l.Text, Replace: l.Replace, DryRun: true})
	if err != nil || result.Diff == "" {
		return Loaded{}, err
	}
	id, err := d.note(l.JobID, pending{Kind: laterCommit, Due: l.CommitAt, Text: l.Text, Replace: l.Replace})
	return Loaded{Diff: result.Diff, ID: id}, err
}

// pushOnTrial saves nothing until the change is confirmed, so that a reload undoes it too.
func (d *Device) pushOnTrial(ctx context.Context, s *terminal.Session, l Load) (Loaded, error) {
	change := terminal.Change{Text: l.Text, Replace: l.Replace}
	if !s.Platform().HasTimedRevert() {
		return d.pushWithWayBack(ctx, s, change, l)
	}
	change.RevertIn = max(time.Until(l.RevertAt).Round(time.Second), time.Second)
	result, err := s.Push(ctx, change)
	if result, err = d.settle(ctx, s, result, err); !result.Changed {
		return Loaded{}, err
	}
	id, noteErr := d.note(l.JobID, pending{Kind: ownRevert, Due: l.RevertAt})
	return Loaded{Diff: result.Diff, ID: id}, errors.Join(err, noteErr)
}

// pushWithWayBack writes the former configuration down first, as the change may cut the connection, or the proxy die in it.
func (d *Device) pushWithWayBack(ctx context.Context, s *terminal.Session, change terminal.Change, l Load) (Loaded, error) {
	former, err := s.Running(ctx)
	if err != nil {
		return Loaded{}, err
	}
	if _, err := s.Push(ctx, terminal.Change{Text: former, Replace: true, DryRun: true}); err != nil {
		return Loaded{}, fmt.Errorf("nothing was sent, as it could not be reverted: %w", err)
	}
	id, err := d.note(l.JobID, pending{Kind: proxyRevert, Due: l.RevertAt, Text: former, Replace: true})
	if err != nil {
		return Loaded{}, err
	}
	result, err := s.Push(ctx, change)
	if result, err = d.settle(ctx, s, result, err); !result.Changed {
		return Loaded{}, errors.Join(err, d.remove(id))
	}
	return Loaded{Diff: result.Diff, ID: id}, err
}
