package sqlstore

import (
	"context"
	"database/sql"
	"errors"

	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/wire"
)

// SetMinionData implements store.Store. Data that has not changed is not written.
func (s *Store) SetMinionData(ctx context.Context, id string, data store.MinionData) error {
	grains, grainsErr := wire.Marshal(data.Grains)
	pillar, pillarErr := wire.Marshal(data.Pillar)
	if err := errors.Join(grainsErr, pillarErr); err != nil {
		return err
	}
	_, err := s.write(ctx, `
		INSERT INTO minions (id, grains, pillar, sealed) VALUES ($1, $2, $3, $4)
		ON CONFLICT (id) DO UPDATE SET grains = excluded.grains, pillar = excluded.pillar, sealed = excluded.sealed
		WHERE (minions.grains, minions.pillar, minions.sealed) IS DISTINCT FROM (excluded.grains, excluded.pillar, excluded.sealed)`,
		id, grains, pillar, data.Sealed)
	return err
}

// MinionData implements store.Store.
func (s *Store) MinionData(ctx context.Context, id string) (store.MinionData, error) {
	return only(collect(ctx, s.db, scanMinionData, "SELECT grains, pillar, sealed FROM minions WHERE id = $1 AND grains IS NOT NULL", id))
}

func scanMinionData(row *sql.Rows) (data store.MinionData, err error) {
	var grains, pillar []byte
	if err := row.Scan(&grains, &pillar, &data.Sealed); err != nil {
		return data, err
	}
	if data.Grains, err = wire.UnmarshalDict(grains); err != nil {
		return data, err
	}
	data.Pillar, err = wire.UnmarshalDict(pillar)
	return data, err
}

// RaiseProtocol implements store.Store.
func (s *Store) RaiseProtocol(ctx context.Context, id string, version int) error {
	_, err := s.write(ctx, `
		INSERT INTO minions (id, protocol) VALUES ($1, $2)
		ON CONFLICT (id) DO UPDATE SET protocol = excluded.protocol WHERE minions.protocol < excluded.protocol`, id, version)
	return err
}

// Protocol implements store.Store.
func (s *Store) Protocol(ctx context.Context, id string) (version int, err error) {
	err = s.db.QueryRowContext(ctx, "SELECT coalesce(max(protocol), 0) FROM minions WHERE id = $1", id).Scan(&version)
	return version, err
}

// Minions implements store.Store.
func (s *Store) Minions(ctx context.Context) ([]string, error) {
	return collect(ctx, s.db, scanOne[string], "SELECT id FROM minions UNION SELECT minion FROM presence UNION SELECT minion FROM mine ORDER BY 1")
}

// ForgetMinion implements store.Store.
func (s *Store) ForgetMinion(ctx context.Context, id string) error {
	for _, statement := range []string{"DELETE FROM minions WHERE id = $1", "DELETE FROM presence WHERE minion = $1", "DELETE FROM mine WHERE minion = $1"} {
		if _, err := s.write(ctx, statement, id); err != nil {
			return err
		}
	}
	return nil
}
