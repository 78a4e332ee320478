package updates

import (
	"context"
	"errors"
	"time"

	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/console/fleet"
	"github.com/brine-project/brine/internal/console/work"
)

// Task takes each patch run a step further.
func (s Updates) Task() work.Kind {
	return work.Kind{Name: "patch", Do: s.advance, Due: func(ctx context.Context) ([]string, error) {
		return db.All[string](ctx, s.Fleet.DB.Handle, "SELECT uuid FROM console_patches WHERE state = 'running'")
	}}
}

// advance keeps a batch's jid before it uses it, so that any number of workers send one job.
func (s Updates) advance(ctx context.Context, id string) error {
	h := s.Fleet.DB.Handle
	p, err := db.One[Patch](ctx, h, "SELECT "+patchColumns+" FROM console_patches WHERE uuid = ? AND state = 'running'", id)
	if errors.Is(err, db.ErrNoRow) {
		return nil
	} else if err != nil {
		return err
	}
	b, err := db.One[PatchBatch](ctx, h, `UPDATE console_patch_batches SET jid = CASE jid WHEN '' THEN ? ELSE jid END
		WHERE patch = ? AND number = ? RETURNING number, tgt, jid`, s.Fleet.NewJID(), id, p.Done+1)
	if err != nil {
		return err
	}
	switch state, err := fleet.StateOf(ctx, h, b.JID); {
	case err != nil || !state.Ended():
		return err
	case state == "completed_all_successful":
		if p.Done++; p.Done == p.Batches {
			p.State = "completed"
		}
		return s.record(ctx, p, b.Number, string(state))
	case state != "":
		p.State, p.Error = "failed", "a minion failed, did not return or was stopped, so no further batch was started"
		return s.record(ctx, p, b.Number, string(state))
	}
	if err = s.send(ctx, p, b); fault.IsRefusal(err) {
		p.State, p.Error = "failed", err.Error()
		return s.record(ctx, p, b.Number, "refused")
	}
	return err
}

func (s Updates) send(ctx context.Context, p Patch, b PatchBatch) error {
	owner, err := s.Accounts.User(ctx, p.Owner, "patch")
	if err != nil {
		return err
	}
	order := upgrade(p.Packages, b.Aim)
	order.JID = b.JID
	_, err = s.Fleet.Send(ctx, owner, order)
	return err
}

// record notes how a batch ended, unless another worker has.
func (s Updates) record(ctx context.Context, p Patch, batch int, state string) error {
	defer s.Fleet.Hub.Announce(work.Topic)
	return s.Fleet.DB.Write(ctx, lock, func(tx db.Handle) error {
		if changed, err := tx.Change(ctx, "UPDATE console_patch_batches SET state = ? WHERE patch = ? AND number = ? AND state = ''", state, p.UUID, batch); changed == 0 {
			return err
		}
		return tx.Exec(ctx, "UPDATE console_patches SET done = ?, state = ?, error = ? WHERE uuid = ? AND state = 'running'", p.Done, p.State, p.Error, p.UUID)
	})
}

// TrimPatches is a fleet.Trimmer. It leaves a run that has not ended.
func TrimPatches(ctx context.Context, tx db.Handle, before time.Time) error {
	ids, err := db.All[string](ctx, tx, "SELECT uuid FROM console_patches WHERE state <> 'running' AND started < ?", before)
	if err != nil {
		return err
	}
	if err := tx.DeleteFrom(ctx, "patch", ids, "console_patch_batches"); err != nil {
		return err
	}
	return tx.DeleteFrom(ctx, "uuid", ids, "console_patches")
}
