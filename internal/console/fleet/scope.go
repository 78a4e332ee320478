package fleet

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/target"
)

// A Scope is a set of minions that roles reach, named by a digest of those roles' limits. Its members and its
// counts are kept in tables and follow every change, so that a limited user's lists are as quick as anyone's.
// A changed role leads to another scope, which is filled when it is first used.
type Scope string

// everything has no rows in console_reach.
const everything Scope = ""

// scopeLife is how long a scope is kept up after its last use.
const scopeLife = 7 * 24 * time.Hour

// ScopeOf returns the minions of a user's roles that have a permission. With access.Anyone, those are all that they may see.
func (f *Fleet) ScopeOf(ctx context.Context, u *access.User, p access.Permission) (Scope, error) {
	reaches := u.Reaches(p)
	if slices.ContainsFunc(reaches, access.Reach.IsAll) {
		return everything, nil
	}
	digest := sha256.Sum256(fmt.Appendf(nil, "%q", reaches))
	s := Scope(hex.EncodeToString(digest[:12]))
	used, err := db.One[time.Time](ctx, f.DB.Handle, "SELECT used FROM console_scopes WHERE scope = ?", s)
	if err != nil && !errors.Is(err, db.ErrNoRow) || time.Since(used) < scopeLife/7 {
		return s, err
	}
	return s, f.DB.Write(ctx, lock, func(tx db.Handle) error {
		if known, err := tx.Change(ctx, "UPDATE console_scopes SET used = ? WHERE scope = ?", time.Now(), s); err != nil || known > 0 {
			return err
		}
		return s.fill(ctx, tx, reaches)
	})
}

// IsAll reports whether it has every minion of every master.
func (s Scope) IsAll() bool { return s == everything }

// Seen selects a table's rows about the accepted minions that a user sees. It has the columns master and minion, and is called t.
func (f *Fleet) Seen(ctx context.Context, u *access.User, table string) (*db.Query, error) {
	scope, err := f.ScopeOf(ctx, u, access.Anyone)
	q := &db.Query{From: table + " t"}
	q.Where("EXISTS (SELECT 1 FROM console_minions m WHERE m.minion = t.minion AND m.master = t.master AND m.key_state = ?)", accepted)
	scope.Narrow(q, "t")
	return q, err
}

// Narrow keeps a query to the rows in the scope, of a table that has the columns master and minion.
func (s Scope) Narrow(q *db.Query, table string) {
	if s != everything {
		q.Where(fmt.Sprintf("EXISTS (SELECT 1 FROM console_reach v WHERE v.scope = ? AND v.minion = %[1]s.minion AND v.master = %[1]s.master)", table), s)
	}
}

// lead is Narrow that reads the scope's members first, in the order of v.minion and v.master.
func (s Scope) lead(h db.Handle, q *db.Query, table string) {
	q.Where(fmt.Sprintf("v.minion = %[1]s.minion AND v.master = %[1]s.master", table))
	h.Lead(q, "console_reach v", table)
	q.Where("v.scope = ?", s)
}

// A membership tells whether a minion, or with the id "" a master, is in a scope.
type membership func(master string, minion target.Minion) bool

func membershipOf(reaches []access.Reach) membership {
	var tests []membership
	for _, reach := range reaches {
		tests = append(tests, reach.Compile())
	}
	return func(master string, minion target.Minion) bool {
		if minion.ID == "" {
			return hasWhole(reaches, master)
		}
		return slices.ContainsFunc(tests, func(has membership) bool { return has(master, minion) })
	}
}

func hasWhole(reaches []access.Reach, master string) bool {
	return slices.ContainsFunc(reaches, func(r access.Reach) bool { return r.HasWhole(master) })
}

func (s Scope) fill(ctx context.Context, tx db.Handle, reaches []access.Reach) error {
	if err := tx.Exec(ctx, "INSERT INTO console_scopes VALUES (?, ?, ?)", s, reaches, time.Now()); err != nil {
		return err
	}
	has, members := membershipOf(reaches), map[string][]string{}
	err := db.Each(ctx, tx, func(m Known) {
		if has(m.Master, m.asTarget()) {
			members[m.Master] = append(members[m.Master], m.ID)
		}
	}, "SELECT master, minion, grains FROM console_minions UNION ALL SELECT id, '', NULL FROM console_masters")
	if err != nil {
		return err
	}
	for master, ids := range members {
		if err := s.admit(ctx, tx, master, ids); err != nil {
			return err
		}
	}
	return tx.Exec(ctx, `INSERT INTO console_minion_counts SELECT scope, m.master, key_state, presence, COUNT(*)
		FROM console_reach v JOIN console_minions m ON m.minion = v.minion AND m.master = v.master
		WHERE scope = ? GROUP BY scope, m.master, key_state, presence`, s)
}

// admit adds members, whose past results then count.
func (s Scope) admit(ctx context.Context, tx db.Handle, master string, ids []string) error {
	var rows [][]any
	for _, id := range ids {
		rows = append(rows, []any{s, master, id})
	}
	if err := tx.Insert(ctx, "INSERT INTO console_reach ROWS", rows); err != nil {
		return err
	}
	return s.recount(ctx, tx, master, ids, +1)
}

func (s Scope) expel(ctx context.Context, tx db.Handle, master string, ids []string) error {
	if err := tx.Exec(ctx, "DELETE FROM console_reach WHERE scope = ? AND master = ? AND minion IN LIST(?)", s, master, ids); err != nil {
		return err
	}
	return s.recount(ctx, tx, master, ids, -1)
}

func (s Scope) recount(ctx context.Context, tx db.Handle, master string, ids []string, sign int) error {
	sums := ""
	for _, outcome := range counted() {
		sums += fmt.Sprintf(", SUM(CASE WHEN outcome = '%s' THEN %d ELSE 0 END)", outcome, sign)
	}
	return tx.Exec(ctx, "INSERT INTO console_tallies SELECT CAST(? AS TEXT), jid"+sums+
		" FROM console_results WHERE master = ? AND minion IN LIST(?) GROUP BY jid"+addingTallies, s, master, ids)
}

// scopesOf returns the scopes that each of a master's minions is in, besides everything.
func scopesOf(ctx context.Context, h db.Handle, master string, ids []string) (map[string][]Scope, error) {
	type row struct {
		Minion string
		Scope  Scope
	}
	scopes := map[string][]Scope{}
	return scopes, db.Each(ctx, h, func(r row) { scopes[r.Minion] = append(scopes[r.Minion], r.Scope) },
		"SELECT minion, scope FROM console_reach WHERE master = ? AND minion IN LIST(?)", master, ids)
}

// rescope puts a master's minions into the scopes that now have them, and takes them and those that are gone out of the others.
func rescope(ctx context.Context, tx db.Handle, master string, minions []target.Minion, gone []string) error {
	scopes, err := db.All[struct {
		Scope   Scope
		Reaches []access.Reach
	}](ctx, tx, "SELECT scope, reaches FROM console_scopes")
	if err != nil {
		return err
	}
	ids := slices.Clone(gone)
	for _, m := range minions {
		ids = append(ids, m.ID)
	}
	former, err := scopesOf(ctx, tx, master, ids)
	if err != nil {
		return err
	}
	for _, s := range scopes {
		var entering []string
		has, leaving := membershipOf(s.Reaches), slices.DeleteFunc(slices.Clone(gone), func(id string) bool { return !slices.Contains(former[id], s.Scope) })
		for _, m := range minions {
			if is, was := has(master, m), slices.Contains(former[m.ID], s.Scope); is && !was {
				entering = append(entering, m.ID)
			} else if was && !is {
				leaving = append(leaving, m.ID)
			}
		}
		if len(entering) > 0 {
			err = s.Scope.admit(ctx, tx, master, entering)
		}
		if len(leaving) > 0 && err == nil {
			err = s.Scope.expel(ctx, tx, master, leaving)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
