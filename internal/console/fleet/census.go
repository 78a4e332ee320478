package fleet

import (
	"context"
	"maps"
	"slices"

	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
)

// The states of a minion's key, and but for denied of a master's.
const (
	accepted = "accepted"
	pending  = "pending"
	rejected = "rejected"
	denied   = "denied"
)

func presenceOf(connected *bool) string {
	switch {
	case connected == nil:
		return "unknown"
	case *connected:
		return "present"
	}
	return "absent"
}

// factsOf picks the grains that the list of minions shows.
func factsOf(grains *value.Dict) *value.Dict {
	facts := value.NewDict(0)
	for _, name := range []string{"os", "osrelease", "kernel", "saltversion", "brineversion", "ipv4"} {
		if fact, found := grains.Lookup(name); found && len(value.Str(fact)) < 1000 {
			facts.Set(name, fact)
		}
	}
	return facts
}

// takeCensus writes what has changed of a master's minions. It passes over an id that no master would accept.
func takeCensus(ctx context.Context, tx db.Handle, master string, census uplink.Census) error {
	changed := map[string]uplink.Minion{}
	for _, m := range census.Changed {
		if pki.CheckID(m.ID) == nil {
			changed[m.ID] = m
		}
	}
	gone := slices.DeleteFunc(slices.Clone(census.Gone), func(id string) bool { return pki.CheckID(id) != nil || changed[id].ID != "" })
	ids := slices.AppendSeq(slices.Clone(gone), maps.Keys(changed))
	if err := countMinions(ctx, tx, master, ids, -1); err != nil {
		return err
	}
	described, err := writeMinions(ctx, tx, master, changed)
	if err != nil {
		return err
	}
	if err := tx.Exec(ctx, "DELETE FROM console_minions WHERE master = ? AND minion IN LIST(?)", master, gone); err != nil {
		return err
	}
	if len(described)+len(gone) > 0 {
		if err := tx.Exec(ctx, "UPDATE console_counters SET n = n + 1 WHERE name = 'census'"); err != nil {
			return err
		}
		if err := rescope(ctx, tx, master, described, gone); err != nil {
			return err
		}
	}
	return countMinions(ctx, tx, master, ids, +1)
}

// writeMinions returns those that are new, or have come with grains.
func writeMinions(ctx context.Context, tx db.Handle, master string, changed map[string]uplink.Minion) (described []target.Minion, err error) {
	known := map[string]bool{}
	err = db.Each(ctx, tx, func(id string) { known[id] = true },
		"SELECT minion FROM console_minions WHERE master = ? AND minion IN LIST(?)", master, slices.Collect(maps.Keys(changed)))
	if err != nil {
		return nil, err
	}
	var rows [][]any
	for id, m := range changed {
		var facts *value.Dict
		if m.Grains != nil || !known[id] {
			facts, described = factsOf(m.Grains), append(described, target.Minion{ID: id, Grains: m.Grains})
		}
		rows = append(rows, []any{master, id, m.Key, presenceOf(m.Connected), m.Fingerprint, m.LastSeen, m.Digest, facts, m.Grains})
	}
	return described, tx.Insert(ctx, `INSERT INTO console_minions ROWS ON CONFLICT (minion, master) DO UPDATE SET
		key_state = excluded.key_state, presence = excluded.presence, fingerprint = excluded.fingerprint, last_seen = excluded.last_seen,
		digest = excluded.digest, facts = COALESCE(excluded.facts, console_minions.facts), grains = COALESCE(excluded.grains, console_minions.grains)`, rows)
}

// countMinions adds minions to the counts of their scopes as they now stand, or takes them out.
func countMinions(ctx context.Context, tx db.Handle, master string, ids []string, sign int) error {
	const adding = " ON CONFLICT (scope, master, key_state, presence) DO UPDATE SET n = console_minion_counts.n + excluded.n"
	err := tx.Exec(ctx, `INSERT INTO console_minion_counts SELECT '', master, key_state, presence, COUNT(*) * ? FROM console_minions
		WHERE master = ? AND minion IN LIST(?) GROUP BY master, key_state, presence`+adding, sign, master, ids)
	if err != nil {
		return err
	}
	return tx.Exec(ctx, `INSERT INTO console_minion_counts SELECT scope, m.master, key_state, presence, COUNT(*) * ?
		FROM console_minions m JOIN console_reach v ON v.minion = m.minion AND v.master = m.master
		WHERE m.master = ? AND m.minion IN LIST(?) GROUP BY scope, m.master, key_state, presence`+adding, sign, master, ids)
}
