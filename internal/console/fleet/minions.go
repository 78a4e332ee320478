package fleet

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/console/rpc"
	"github.com/brine-project/brine/internal/value"
)

// A Minion is a row of the list.
type Minion struct {
	Master   string `json:"master_id"`
	ID       string `json:"minion_id"`
	KeyState string `json:"key_state"`
	// Presence is present, absent or unknown, as its master last said.
	Presence    string    `json:"presence"`
	Fingerprint string    `json:"fingerprint"`
	LastSeen    time.Time `json:"last_seen"`
	// Facts are a few of its grains.
	Facts *value.Dict `json:"facts"`
}

const minionColumns = "m.master, m.minion, key_state, presence, fingerprint, last_seen, facts"

type minionFilter struct {
	Search   string   `arg:"search" doc:"Part of the id, in which * and ? are wildcards."`
	Grains   []string `arg:"grains" doc:"Each is name:glob, as in a grain target, and all must match."`
	Master   string   `arg:"master_id" doc:"Only this master's."`
	KeyState string   `arg:"key_state" doc:"accepted, pending, rejected or denied."`
	Presence string   `arg:"presence" doc:"present, absent or unknown."`
	rpc.Page
}

func (a minionFilter) narrow(q *db.Query) *db.Query {
	q.Given("m.master = ?", a.Master)
	q.Given("key_state = ?", a.KeyState)
	q.Given("presence = ?", a.Presence)
	return q
}

// minionCount sums the kept counts that meet q's conditions.
func (v view) minionCount(ctx context.Context, q *db.Query) (int, error) {
	q.From = "console_minion_counts m"
	q.Where("scope = ?", v.scope)
	return db.One[int](ctx, v.DB.Handle, q.Select("COALESCE(SUM(n), 0)"), q.Args...)
}

func (v view) minions(ctx context.Context, a minionFilter) (list rpc.List[Minion], err error) {
	err = cmp.Or(oneOf("key_state", []string{accepted, pending, rejected, denied}, a.KeyState), oneOf("presence", []string{"present", "absent", "unknown"}, a.Presence))
	if err != nil {
		return list, err
	}
	q, byID := a.narrow(&db.Query{From: "console_minions m"}), "m.minion, m.master"
	if v.scope != everything {
		v.scope.lead(v.DB.Handle, q, "m")
		byID = "v.minion, v.master"
	}
	orders := rpc.Orders{
		"": byID, "minion_id": byID, "master_id": "m.master, m.minion", "key_state": "key_state, " + byID, "presence": "presence, " + byID, "last_seen": "last_seen, " + byID,
	}
	if a.Search == "" && len(a.Grains) == 0 {
		count, err := v.minionCount(ctx, a.narrow(&db.Query{}))
		if err != nil {
			return list, err
		}
		return rpc.SelectOf[Minion](ctx, v.DB.Ordered, q, minionColumns, a.Page, orders, count)
	}
	q.Given(db.Like("m.minion"), db.Containing(a.Search))
	if len(a.Grains) > 0 {
		matching, err := v.withGrains(ctx, a.Grains)
		if err != nil {
			return list, err
		}
		q.Where("m.master || '/' || m.minion IN LIST(?)", matching)
	}
	return rpc.Select[Minion](ctx, v.DB.Handle, q, minionColumns, a.Page, orders)
}

type keyFilter struct {
	Master   string `arg:"master_id" doc:"Only this master's."`
	Search   string `arg:"search,keyword" doc:"Part of the id."`
	KeyState string `arg:"key_state" doc:"accepted, pending, rejected or denied."`
	rpc.Page
}

func (v view) keys(ctx context.Context, a keyFilter) (rpc.List[Minion], error) {
	return v.minions(ctx, minionFilter{Master: a.Master, Search: a.Search, KeyState: a.KeyState, Page: a.Page})
}

type minionArgs struct {
	Master string `arg:"master_id,required" doc:"Its master."`
	ID     string `arg:"minion_id,required" doc:"The minion."`
}

// MinionDetails are all that the console has of one.
type MinionDetails struct {
	Minion
	Grains *value.Dict `json:"grains"`
}

func (v view) minion(ctx context.Context, a minionArgs) (MinionDetails, error) {
	q := &db.Query{From: "console_minions m"}
	q.Where("master = ? AND minion = ?", a.Master, a.ID)
	v.scope.Narrow(q, "m")
	details, err := db.One[MinionDetails](ctx, v.DB.Handle, q.Select(minionColumns+", grains"), q.Args...)
	if errors.Is(err, db.ErrNoRow) {
		err = fault.NotFound.Errorf("the master %.80q has no minion %.80q", a.Master, a.ID)
	}
	return details, err
}

// A MinionCount says how many of a master's minions are in one state.
type MinionCount struct {
	Master   string `json:"master_id"`
	KeyState string `json:"key_state"`
	Presence string `json:"presence"`
	Count    int    `json:"count"`
}

func (v view) presence(ctx context.Context, _ rpc.None) ([]MinionCount, error) {
	return db.All[MinionCount](ctx, v.DB.Handle,
		"SELECT master, key_state, presence, n FROM console_minion_counts WHERE scope = ? AND n > 0 ORDER BY master, key_state, presence", v.scope)
}

// Presence counts the minions that a user sees.
func (f *Fleet) Presence(ctx context.Context, u *access.User) ([]MinionCount, error) {
	return viewing(f, view.presence)(ctx, u, rpc.None{})
}

// EachMinion calls take, which must not use the database, with each accepted minion that a user sees and an aim matches. A nil aim matches all.
func (f *Fleet) EachMinion(ctx context.Context, u *access.User, aim Aim, withGrains bool, take func(Known)) error {
	scope, err := f.ScopeOf(ctx, u, access.Anyone)
	if err != nil {
		return err
	}
	if aim == nil {
		aim = Aim{allMasters: {"*", "glob"}}
	}
	parts, err := aim.resolve(ctx, f.DB.Handle)
	for i := 0; i < len(parts) && err == nil; i++ {
		err = parts[i].each(ctx, f.DB.Handle, scope, withGrains, take)
	}
	return err
}
