package fleet

import (
	"context"
	"errors"
	"slices"

	"github.com/google/uuid"

	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/console/rpc"
)

// TargetsLock is held by whoever changes saved targets, or attaches something to them.
const TargetsLock = "targets"

func savedTargets() access.Objects { return access.Objects{Noun: "target", Table: "console_targets"} }

// A SavedTarget has no Aim for a user who may only discover it.
type SavedTarget struct {
	UUID     string         `json:"uuid"`
	Owner    string         `json:"owner_uuid"`
	Name     string         `json:"name"`
	Desc     string         `json:"desc"`
	Aim      Aim            `json:"tgt"`
	Revision int            `json:"revision"`
	Rights   []access.Right `json:"rights"`
}

// AimOf returns a given aim or else, if the user may read it, that of a saved target. Without either it returns nil.
func (f *Fleet) AimOf(ctx context.Context, u *access.User, given Aim, saved string) (Aim, error) {
	if saved == "" {
		return given, nil
	}
	if given != nil {
		return nil, fault.Invalid.Errorf("give only one of tgt and tgt_uuid")
	}
	if err := savedTargets().Check(ctx, f.DB.Handle, u, saved, access.Read); err != nil {
		return nil, err
	}
	return SavedAim(ctx, f.DB.Handle, saved)
}

// SavedAim returns that of a saved target. It checks no permission.
func SavedAim(ctx context.Context, h db.Handle, id string) (Aim, error) {
	aim, err := db.One[Aim](ctx, h, "SELECT tgt FROM console_targets WHERE uuid = ?", id)
	if errors.Is(err, db.ErrNoRow) {
		err = fault.NotFound.Errorf("the saved target has been deleted").WithHint("choose another")
	}
	return aim, err
}

func (f *Fleet) retarget(ctx context.Context, tx db.Handle, u *access.User, id string, deleted bool) error {
	if f.Content == nil {
		return nil
	}
	return f.Content.Retarget(ctx, tx, u, id, deleted)
}

type targetFilter struct {
	UUID   string `arg:"tgt_uuid" doc:"One target."`
	Name   string `arg:"name" doc:"Those of this name."`
	Search string `arg:"search" doc:"Part of the name."`
	rpc.Page
}

func (f *Fleet) targets(ctx context.Context, u *access.User, a targetFilter) (rpc.List[SavedTarget], error) {
	q := savedTargets().Query(u, access.Discover)
	q.Given("uuid = ?", a.UUID)
	q.Given("name = ?", a.Name)
	q.Given(db.Like("name"), db.Containing(a.Search))
	list, err := rpc.Select[SavedTarget](ctx, f.DB.Handle, q, "uuid, owner, name, description, tgt, revision", a.Page, rpc.Orders{"": "name, uuid", "name": "name, uuid"})
	if err != nil {
		return list, err
	}
	var ids []string
	for _, t := range list.Results {
		ids = append(ids, t.UUID)
	}
	rights, err := savedTargets().RightsTo(ctx, f.DB.Handle, u, ids)
	for i := range list.Results {
		t := &list.Results[i]
		if t.Rights = rights[t.UUID]; !slices.Contains(t.Rights, access.Read) {
			t.Aim, t.Desc = nil, ""
		}
	}
	return list, err
}

type saveTargetArgs struct {
	Name     string `arg:"name,required" doc:"Its name."`
	Desc     string `arg:"desc" doc:"What it is for."`
	Aim      Aim    `arg:"tgt,required" doc:"Targets by master."`
	UUID     string `arg:"tgt_uuid" doc:"The one to replace."`
	Revision int    `arg:"revision" doc:"Refuse if it has been saved since this one."`
}

func (f *Fleet) saveTarget(ctx context.Context, u *access.User, a saveTargetArgs) (string, error) {
	if err := access.CheckDescribed("target", a.Name, a.Desc); err != nil {
		return "", err
	}
	if a.Aim == nil {
		return "", fault.Invalid.Errorf("a saved target needs tgt")
	}
	if _, err := a.Aim.resolve(ctx, f.DB.Handle); err != nil {
		return "", err
	}
	if a.UUID == "" {
		id := uuid.NewString()
		return id, f.DB.Exec(ctx, "INSERT INTO console_targets VALUES (?, ?, ?, ?, ?, 1, ?)", id, u.UUID, a.Name, a.Desc, a.Aim, u.UUID)
	}
	return a.UUID, f.DB.Write(ctx, TargetsLock, func(tx db.Handle) error {
		if err := savedTargets().Check(ctx, tx, u, a.UUID, access.Write); err != nil {
			return err
		}
		if err := f.retarget(ctx, tx, u, a.UUID, false); err != nil {
			return err
		}
		changed, err := tx.Change(ctx, "UPDATE console_targets SET name = ?, description = ?, tgt = ?, editor = ?, revision = revision + 1 WHERE uuid = ? AND CAST(? AS BIGINT) IN (revision, 0)",
			a.Name, a.Desc, a.Aim, u.UUID, a.UUID, a.Revision)
		if err == nil && changed == 0 {
			return fault.Conflict.Errorf("someone has saved this target since you read it").WithHint("read it again")
		}
		return err
	})
}

type targetID struct {
	UUID string `arg:"tgt_uuid,required" doc:"The saved target."`
}

func (f *Fleet) deleteTarget(ctx context.Context, u *access.User, a targetID) (rpc.None, error) {
	return rpc.None{}, f.DB.Write(ctx, TargetsLock, func(tx db.Handle) error {
		if err := savedTargets().Delete(ctx, tx, u, a.UUID); err != nil {
			return err
		}
		return f.retarget(ctx, tx, u, a.UUID, true)
	})
}

func (f *Fleet) targetGrants(ctx context.Context, u *access.User, a targetID) (access.Grants, error) {
	return savedTargets().Grants(ctx, f.DB.Handle, u, a.UUID)
}

type targetGrantsArgs struct {
	targetID
	Grants access.Grants `arg:"access_payload,required" doc:"Rights by role."`
}

func (f *Fleet) setTargetGrants(ctx context.Context, u *access.User, a targetGrantsArgs) (rpc.None, error) {
	return rpc.None{}, savedTargets().SetGrants(ctx, f.DB, u, a.UUID, a.Grants)
}

type previewArgs struct {
	Aim  Aim    `arg:"tgt" doc:"Targets by master."`
	UUID string `arg:"tgt_uuid" doc:"A saved target, in place of tgt."`
	rpc.Page
}

func (v view) preview(ctx context.Context, a previewArgs) (list rpc.List[Minion], err error) {
	aim, err := v.AimOf(ctx, v.user, a.Aim, a.UUID)
	if err != nil {
		return list, err
	}
	if aim == nil {
		return list, fault.Invalid.Errorf("give tgt or tgt_uuid")
	}
	var matched []string
	if err := v.EachMinion(ctx, v.user, aim, false, func(m Known) { matched = append(matched, m.Master+"/"+m.ID) }); err != nil {
		return list, err
	}
	q := &db.Query{From: "console_minions m"}
	q.Where("m.master || '/' || m.minion IN LIST(?)", matched)
	return rpc.SelectOf[Minion](ctx, v.DB.Handle, q, minionColumns, a.Page, rpc.Orders{"": "minion, master", "minion_id": "minion, master"}, len(matched))
}
