package sqlstore

import (
	"context"
	"database/sql"
	"time"

	"github.com/brine-project/brine/internal/store"
)

// SetPresence implements store.Store. Writes may overtake each other, so an older one changes nothing.
func (s *Store) SetPresence(ctx context.Context, master string, p store.Presence) error {
	_, err := s.write(ctx, `
		INSERT INTO presence (minion, master, address, linked, connected, seen) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (minion, master) DO UPDATE
		SET address = excluded.address, linked = excluded.linked, connected = excluded.connected, seen = excluded.seen
		WHERE presence.seen <= excluded.seen`,
		p.Minion, master, p.Address, flag(p.Linked), flag(p.Connected), p.LastSeen.UnixMicro())
	return err
}

// Presence implements store.Store.
func (s *Store) Presence(ctx context.Context) (map[string]store.Presence, error) {
	scan := func(row *sql.Rows) (p store.Presence, err error) {
		var seen int64
		err = row.Scan(&p.Minion, &p.Address, &p.Linked, &p.Connected, &seen)
		p.LastSeen = time.UnixMicro(seen).UTC()
		return p, err
	}
	rows, err := collect(ctx, s.db, scan, `
		SELECT minion, address, linked, connected = 1 AND coalesce(until, 0) > $1,
			CASE WHEN connected = 1 AND beat > seen THEN beat ELSE seen END
		FROM presence LEFT JOIN masters ON masters.name = presence.master ORDER BY 4, 5`, time.Now().UnixMicro())
	best := make(map[string]store.Presence, len(rows))
	for _, p := range rows {
		best[p.Minion] = p
	}
	return best, err
}

// Beat implements store.Store.
func (s *Store) Beat(ctx context.Context, master string, lease time.Duration) error {
	now := time.Now()
	_, err := s.write(ctx, `INSERT INTO masters (name, beat, until) VALUES ($1, $2, $3)
		ON CONFLICT (name) DO UPDATE SET beat = excluded.beat, until = excluded.until`, master, now.UnixMicro(), now.Add(lease).UnixMicro())
	return err
}

// Vacate implements store.Store.
func (s *Store) Vacate(ctx context.Context, master string) error {
	_, err := s.write(ctx, `
		UPDATE presence SET connected = 0, seen = coalesce((SELECT beat FROM masters WHERE name = $1 AND beat > seen), seen)
		WHERE master = $1 AND connected = 1`, master)
	return err
}

// flag is a boolean as both databases store it.
func flag(set bool) int {
	if set {
		return 1
	}
	return 0
}
