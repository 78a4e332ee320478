package fleet

import (
	"context"
	"errors"
	"time"

	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/console/work"
	"github.com/brine-project/brine/internal/value"
)

// The last stages of a command, after waiting and taken.
const (
	answered = "answered"
	// abandoned is the console's own verdict, which an Answer still replaces.
	abandoned = "abandoned"
)

// settle records how a command ended, and forgets its arguments.
func settle(ctx context.Context, tx db.Handle, master string, a uplink.Answer, stage string) error {
	kind, err := db.One[uplink.Kind](ctx, tx, `SELECT kind FROM console_commands c JOIN console_jobs j ON j.jid = c.jid
		WHERE c.jid = ? AND master = ? AND stage <> ?`, a.JID, master, answered)
	if errors.Is(err, db.ErrNoRow) {
		return nil
	} else if err != nil {
		return err
	}
	err = tx.Exec(ctx, "UPDATE console_commands SET stage = ?, success = ?, error = ?, result = ?, target = '', args = NULL, kwargs = NULL WHERE jid = ? AND master = ?",
		stage, a.Success && a.Error == "", clip(a.Error, maxShownSize), db.Packed{Value: a.Result}, a.JID, master)
	if err != nil {
		return err
	}
	err = tx.Exec(ctx, `UPDATE console_jobs SET
		unanswered = (SELECT COUNT(*) FROM console_commands c WHERE c.jid = console_jobs.jid AND stage IN ('waiting', 'taken')),
		faults = (SELECT COUNT(*) FROM console_commands c WHERE c.jid = console_jobs.jid AND stage NOT IN ('waiting', 'taken') AND NOT success)
		WHERE jid = ?`, a.JID)
	if err != nil {
		return err
	}
	b := &batch{master: master}
	if kind == uplink.Local {
		b.expect(a.JID, a.Minions, time.Now())
	} else if stage == answered && isForMasters(kind) {
		if a.Result == nil && a.Error != "" {
			a.Result = a.Error
		}
		b.note(a.JID, "", returned(time.Now(), a.Result, retcodeOf(a.Success && a.Error == ""), false))
	}
	return b.write(ctx, tx)
}

// A Delivery is how a job's command stands on one master.
type Delivery struct {
	Master string `json:"master_id"`
	// Stage is waiting, taken, answered or abandoned.
	Stage   string `json:"stage"`
	Success bool   `json:"success"`
	Error   string `json:"error"`
	// Result is that of the uplink.Answer.
	Result value.Value `json:"-"`
}

// Answers returns how a job's commands stand, and whether all have ended. It checks no permission.
func (f *Fleet) Answers(ctx context.Context, jid string) (all []Delivery, ended bool, err error) {
	all, err = db.All[Delivery](ctx, f.DB.Handle, "SELECT master, stage, success, error, result FROM console_commands WHERE jid = ? ORDER BY master", jid)
	ended = err == nil
	for _, d := range all {
		ended = ended && (d.Stage == answered || d.Stage == abandoned)
	}
	return all, ended, err
}

// Await returns the Answers once all have ended.
func (f *Fleet) Await(ctx context.Context, jid string) ([]Delivery, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	announced := f.Hub.Listen(ctx, FromMasters)
	for {
		if all, ended, err := f.Answers(ctx, jid); ended || err != nil {
			return all, err
		}
		if !work.Pause(ctx, announced, glance) {
			return nil, ctx.Err()
		}
	}
}
