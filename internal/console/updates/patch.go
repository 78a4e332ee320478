package updates

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/console/fleet"
	"github.com/brine-project/brine/internal/console/rpc"
	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/console/work"
	"github.com/brine-project/brine/internal/value"
)

const (
	lock         = "patches"
	patchColumns = "uuid, owner, user_name, started, packages, minions, batches, done, state, error"
)

// A PatchState says how a Patch stands.
type PatchState string

// Values returns all.
func (PatchState) Values() []string { return []string{"running", "completed", "failed", "stopped"} }

// A Patch is a run of upgrades, of which Done batches have succeeded.
type Patch struct {
	UUID    string    `json:"uuid"`
	Owner   string    `json:"user_uuid"`
	User    string    `json:"user"`
	Started time.Time `json:"start_time"`
	// Packages is empty for all.
	Packages []string   `json:"packages"`
	Minions  int        `json:"minions"`
	Batches  int        `json:"batches"`
	Done     int        `json:"done"`
	State    PatchState `json:"state"`
	Error    string     `json:"error"`
}

// A PatchBatch is one job of a Patch. It gets its JID just before it is sent, and its State when it has ended.
type PatchBatch struct {
	Number int       `json:"number"`
	Aim    fleet.Aim `json:"tgt"`
	JID    string    `json:"jid"`
	State  string    `json:"state"`
}

func upgrade(packages []string, aim fleet.Aim) fleet.Order {
	keywords := value.NewDict(0)
	if len(packages) > 0 {
		keywords.Set("pkgs", value.Strings(packages))
	}
	return fleet.Order{Kind: uplink.Local, Function: "pkg.upgrade", Aim: aim, Args: bind.Args{Keywords: keywords}}
}

type patchArgs struct {
	choice
	Packages []string `arg:"packages" doc:"Only these. By default, all."`
	Batch    int      `arg:"batch" default:"10" doc:"How many minions work at a time."`
}

func (a patchArgs) check() error {
	if a.Batch < 1 || len(a.Packages) > maxPackages || a.Aim == nil && a.SavedTarget == "" {
		return fault.Invalid.Errorf("give tgt or tgt_uuid, a batch of 1 or more, and at most %d packages", maxPackages)
	}
	plain := regexp.MustCompile(`^\w[\w.+:@/-]{0,299}$`) // the names come from minions
	if i := slices.IndexFunc(a.Packages, func(name string) bool { return !plain.MatchString(name) }); i >= 0 {
		return fault.Invalid.Errorf("%.80q is not the name of a package", a.Packages[i])
	}
	return nil
}

// outdated returns the minions that a patch is for.
func (s Updates) outdated(ctx context.Context, u *access.User, a patchArgs) (minions []fleet.Known, err error) {
	aim, err := s.Fleet.AimOf(ctx, u, a.Aim, a.SavedTarget)
	if err != nil {
		return nil, err
	}
	q, pending := &db.Query{From: "console_updates"}, map[fleet.Known]bool{}
	if len(a.Packages) > 0 {
		q.Where("package IN LIST(?)", a.Packages)
	}
	if err := db.Each(ctx, s.Fleet.DB.Handle, func(m fleet.Known) { pending[m] = true }, q.Select("DISTINCT master, minion"), q.Args...); err != nil {
		return nil, err
	}
	err = s.Fleet.EachMinion(ctx, u, aim, false, func(m fleet.Known) {
		if m.Grains = nil; pending[m] {
			minions = append(minions, m)
		}
	})
	if err == nil && minions == nil {
		err = fault.Invalid.Errorf("no minion of the target is known to have such an update").WithHint("scan them first")
	}
	return minions, err
}

func (s Updates) patch(ctx context.Context, u *access.User, a patchArgs) (string, error) {
	if err := a.check(); err != nil {
		return "", err
	}
	minions, err := s.outdated(ctx, u, a)
	if err != nil {
		return "", err
	}
	all, err := fleet.ListAim(minions)
	if err == nil {
		err = s.Fleet.Permit(ctx, u, upgrade(a.Packages, all))
	}
	if err != nil {
		return "", err
	}
	id := uuid.NewString()
	var batches [][]any
	for batch := range slices.Chunk(minions, a.Batch) {
		aim, _ := fleet.ListAim(batch) // it has taken them all
		batches = append(batches, []any{id, len(batches) + 1, aim, "", ""})
	}
	defer s.Fleet.Hub.Announce(work.Topic)
	return id, s.Fleet.DB.Write(ctx, lock, func(tx db.Handle) error {
		if err := tx.Insert(ctx, "INSERT INTO console_patch_batches ROWS", batches); err != nil {
			return err
		}
		return tx.Insert(ctx, "INSERT INTO console_patches ROWS", [][]any{{id, u.UUID, u.Name, time.Now(), a.Packages, len(minions), len(batches), 0, "running", ""}})
	})
}

type patchFilter struct {
	UUID string `arg:"patch_uuid" doc:"One patch run."`
	rpc.Page
}

func reachesAll(u *access.User, p access.Permission) bool {
	return slices.ContainsFunc(u.Reaches(p), access.Reach.IsAll)
}

func (s Updates) patches(ctx context.Context, u *access.User, a patchFilter) (rpc.List[Patch], error) {
	q := &db.Query{From: "console_patches"}
	if q.Given("uuid = ?", a.UUID); !reachesAll(u, access.Anyone) {
		q.Where("owner = ?", u.UUID)
	}
	return rpc.Select[Patch](ctx, s.Fleet.DB.Handle, q, patchColumns, a.Page, rpc.Orders{"": "started DESC, uuid"})
}

type patchID struct {
	UUID string `arg:"patch_uuid,required" doc:"The patch run."`
}

func (s Updates) seen(ctx context.Context, u *access.User, id patchID) (Patch, error) {
	list, err := s.patches(ctx, u, patchFilter{id.UUID, rpc.Page{Limit: 1}})
	if err != nil || list.Count == 0 || id.UUID == "" {
		return Patch{}, cmp.Or[error](err, fault.NotFound.Errorf("there is no patch run %.80q", id.UUID))
	}
	return list.Results[0], nil
}

type batchFilter struct {
	patchID
	rpc.Page
}

func (s Updates) batches(ctx context.Context, u *access.User, a batchFilter) (list rpc.List[PatchBatch], err error) {
	if _, err := s.seen(ctx, u, a.patchID); err != nil {
		return list, err
	}
	q := &db.Query{From: "console_patch_batches"}
	q.Where("patch = ?", a.UUID)
	return rpc.Select[PatchBatch](ctx, s.Fleet.DB.Handle, q, "number, tgt, jid, state", a.Page, rpc.Orders{"": "number"})
}

func (s Updates) stop(ctx context.Context, u *access.User, id patchID) (rpc.None, error) {
	p, err := s.seen(ctx, u, id)
	if err != nil {
		return rpc.None{}, err
	}
	if p.Owner != u.UUID && !reachesAll(u, access.CmdStop) {
		return rpc.None{}, fault.Forbidden.Errorf("%s may not stop the patch run of %s", u.Name, p.User)
	}
	changed, err := s.Fleet.DB.Change(ctx, "UPDATE console_patches SET state = 'stopped', error = ? WHERE uuid = ? AND state = 'running'", u.Name+" stopped it", p.UUID)
	if err == nil && changed == 0 {
		err = fault.Conflict.Errorf("the patch run has ended")
	}
	return rpc.None{}, err
}
