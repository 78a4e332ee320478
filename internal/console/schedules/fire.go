package schedules

import (
	"context"
	"errors"
	"time"

	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/console/fleet"
	"github.com/brine-project/brine/internal/console/work"
)

const (
	// grace is how late a firing may be. A job for the night is not to run at noon.
	grace       = 10 * time.Minute
	keptFirings = 1000
)

// A FiringStatus says what came of one of a schedule's times.
type FiringStatus string

// Values returns all.
func (FiringStatus) Values() []string {
	return []string{"sending", "sent", "skipped", "missed", "refused"}
}

// A Firing is recorded, with its jid, before its job is sent. So any number of workers send just one job.
type Firing struct {
	Schedule string       `json:"sched_uuid"`
	Due      time.Time    `json:"time"`
	Status   FiringStatus `json:"status"`
	JID      string       `json:"jid"`
	Detail   string       `json:"detail"`
}

const firingColumns = "schedule, due, status, jid, detail"

func (f *Firing) forgo(status FiringStatus, why string) { f.Status, f.JID, f.Detail = status, "", why }

const tooLate = "no console was running then, and it is too late now"

// Task is the firing of schedules.
func (s Schedules) Task() work.Kind {
	return work.Kind{Name: "schedule", Do: s.fire, Due: func(ctx context.Context) ([]string, error) {
		return db.All[string](ctx, s.Fleet.DB.Handle,
			"SELECT uuid FROM console_schedules WHERE next_at BETWEEN 1 AND ? UNION SELECT schedule FROM console_firings WHERE status = 'sending'", time.Now())
	}}
}

func (s Schedules) fire(ctx context.Context, id string) error {
	var one Schedule
	var open []Firing
	err := s.Fleet.DB.Write(ctx, lock, func(tx db.Handle) (err error) {
		if one, err = load(ctx, tx, id); err != nil {
			return err
		}
		// One at a time, so that maxrunning counts every job.
		if open, err = db.All[Firing](ctx, tx, "SELECT "+firingColumns+" FROM console_firings WHERE schedule = ? AND status = 'sending'", id); err == nil && open == nil {
			open, err = s.claim(ctx, tx, one, time.Now())
		}
		return err
	})
	if errors.Is(err, db.ErrNoRow) {
		return nil
	}
	if err != nil || open == nil {
		return err
	}
	return s.deliver(ctx, one, open[0])
}

// claim records the time that is due, if any, and moves on to the next. It returns what is to be sent.
func (s Schedules) claim(ctx context.Context, tx db.Handle, one Schedule, now time.Time) (open []Firing, err error) {
	if one.Next.IsZero() || one.Next.After(now) {
		return nil, nil
	}
	f := Firing{Schedule: one.UUID, Due: one.Next, Status: "sending", JID: s.Fleet.NewJID()}
	switch running, err := fleet.RunningOf(ctx, tx, one.UUID); {
	case err != nil:
		return nil, err
	case now.Sub(f.Due) > grace:
		f.forgo("missed", tooLate)
		now = now.Add(-grace + time.Minute) // a later time may still be made up for
	case running >= one.Timing.MaxRunning:
		f.forgo("skipped", "earlier runs have not ended")
	default:
		open = []Firing{f}
	}
	next, err := one.Timing.firing(one.Saved, now)
	if err != nil {
		return nil, err
	}
	if err := tx.Exec(ctx, "UPDATE console_schedules SET next_at = ? WHERE uuid = ?", next, one.UUID); err != nil {
		return nil, err
	}
	if added, err := tx.Change(ctx, "INSERT INTO console_firings VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", f.Schedule, f.Due, f.Status, f.JID, f.Detail); added == 0 {
		return nil, err
	}
	return open, tx.Exec(ctx, `DELETE FROM console_firings WHERE schedule = ? AND
		due <= (SELECT due FROM console_firings WHERE schedule = ? ORDER BY due DESC LIMIT 1 OFFSET ?)`, one.UUID, one.UUID, keptFirings)
}

func (s Schedules) deliver(ctx context.Context, one Schedule, f Firing) error {
	state, err := fleet.StateOf(ctx, s.Fleet.DB.Handle, f.JID)
	switch f.Status = "sent"; {
	case err != nil || state != "":
	case time.Since(f.Due) > grace:
		f.forgo("missed", tooLate)
	default:
		err = s.send(ctx, one, f.JID)
	}
	if fault.IsRefusal(err) {
		f.forgo("refused", err.Error())
	} else if err != nil {
		return err
	}
	return s.Fleet.DB.Exec(ctx, "UPDATE console_firings SET status = ?, jid = ?, detail = ? WHERE schedule = ? AND due = ? AND status = 'sending'",
		f.Status, f.JID, f.Detail, f.Schedule, f.Due)
}

func (s Schedules) send(ctx context.Context, one Schedule, jid string) error {
	owner, order, err := s.asOwner(ctx, one)
	if err != nil {
		return err
	}
	if err := s.checkEdits(ctx, one, owner, order); err != nil {
		return err
	}
	order.JID = jid
	_, err = s.Fleet.Send(ctx, owner, order)
	return err
}
