package fleet

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/console/rpc"
	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/value"
)

// silence is after how long a master counts as away. One that is there calls at least every longPoll.
const silence = 70 * time.Second

// A Master is one that has dialled the console.
type Master struct {
	ID          string `json:"master_id"`
	KeyState    string `json:"key_state"`
	Fingerprint string `json:"fingerprint"`
	// RefusedFingerprint is that of the last other key that claimed its id.
	RefusedFingerprint string      `json:"refused_fingerprint"`
	Version            string      `json:"version"`
	Brine              bool        `json:"brine"`
	LastSeen           time.Time   `json:"last_seen"`
	Definitions        *value.Dict `json:"-"`
	Nodegroups         []string    `json:"nodegroups"`
	Connected          bool        `json:"connected"`
}

// Masters returns those on which a user's roles can have minions, or all for one who may change them.
func (f *Fleet) Masters(ctx context.Context, u *access.User) ([]Master, error) {
	all, err := db.All[Master](ctx, f.DB.Handle,
		"SELECT id, key_state, fingerprint, refused_fingerprint, version, brine, last_seen, nodegroups FROM console_masters ORDER BY id")
	for i, m := range all {
		all[i].Nodegroups, all[i].Connected = m.Definitions.Names(), m.KeyState == accepted && time.Since(m.LastSeen) < silence
	}
	return slices.DeleteFunc(all, func(m Master) bool {
		return !u.Has(access.MasterWrite) && !slices.ContainsFunc(u.Reaches(access.Anyone), func(r access.Reach) bool { return r.HasMaster(m.ID) })
	}), err
}

func (f *Fleet) listMasters(ctx context.Context, u *access.User, p rpc.Page) (rpc.List[Master], error) {
	all, err := f.Masters(ctx, u)
	if err != nil {
		return rpc.List[Master]{}, err
	}
	return rpc.Cut(all, p)
}

type masterArgs struct {
	ID          string `arg:"master_id,required" doc:"The master."`
	Fingerprint string `arg:"fingerprint" doc:"Refuse unless its key has this one."`
}

func (f *Fleet) changeMaster(ctx context.Context, a masterArgs, change func(db.Handle) error) (rpc.None, error) {
	defer f.Hub.Announce(ToMasters)
	return rpc.None{}, f.DB.Write(ctx, lock, func(tx db.Handle) error {
		fingerprint, err := db.One[string](ctx, tx, "SELECT fingerprint FROM console_masters WHERE id = ?", a.ID)
		switch {
		case errors.Is(err, db.ErrNoRow):
			return fault.NotFound.Errorf("there is no master %.80q", a.ID)
		case err != nil:
			return err
		case a.Fingerprint != "" && a.Fingerprint != fingerprint:
			return fault.Conflict.Errorf("the key of %s has the fingerprint %s", a.ID, fingerprint)
		}
		return change(tx)
	})
}

func (f *Fleet) settingMasterKey(state string) rpc.Handler[masterArgs, rpc.None] {
	return func(ctx context.Context, _ *access.User, a masterArgs) (rpc.None, error) {
		return f.changeMaster(ctx, a, func(tx db.Handle) error {
			return tx.Exec(ctx, "UPDATE console_masters SET key_state = ? WHERE id = ?", state, a.ID)
		})
	}
}

// deleteMaster keeps its cursors, so that it reports nothing twice if it comes back.
func (f *Fleet) deleteMaster(ctx context.Context, _ *access.User, a masterArgs) (rpc.None, error) {
	return f.changeMaster(ctx, a, func(tx db.Handle) error {
		ids, err := db.All[string](ctx, tx, "SELECT minion FROM console_minions WHERE master = ?", a.ID)
		if err != nil {
			return err
		}
		if err := takeCensus(ctx, tx, a.ID, uplink.Census{Gone: ids}); err != nil {
			return err
		}
		if err := abandon(ctx, tx, "its master was deleted", "master = ?", a.ID); err != nil {
			return err
		}
		return tx.Exec(ctx, "DELETE FROM console_masters WHERE id = ?", a.ID)
	})
}
