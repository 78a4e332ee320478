package sqlite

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
	_, err := s.writer.exec(ctx, `
		INSERT INTO minions (id, grains, pillar, sealed) VALUES (?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET grains = excluded.grains, pillar = excluded.pillar, sealed = excluded.sealed
		WHERE grains IS NOT excluded.grains OR pillar IS NOT excluded.pillar OR sealed IS NOT excluded.sealed`,
		id, grains, pillar, data.Sealed)
	return err
}

// MinionData implements store.Store.
func (s *Store) MinionData(ctx context.Context, id string) (store.MinionData, error) {
	return only(collect(ctx, s.db, scanMinionData, "SELECT grains, pillar, sealed FROM minions WHERE id = ? AND grains NOT NULL", id))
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
	_, err := s.writer.exec(ctx, `
		INSERT INTO minions (id, protocol) VALUES (?, ?)
		ON CONFLICT DO UPDATE SET protocol = excluded.protocol WHERE protocol < excluded.protocol`, id, version)
	return err
}

// Protocol implements store.Store.
func (s *Store) Protocol(ctx context.Context, id string) (version int, err error) {
	err = s.db.QueryRowContext(ctx, "SELECT coalesce(max(protocol), 0) FROM minions WHERE id = ?", id).Scan(&version)
	return version, err
}

// Minions implements store.Store.
func (s *Store) Minions(ctx context.Context) ([]string, error) {
	scanID := func(row *sql.Rows) (id string, err error) {
		err = row.Scan(&id)
		return id, err
	}
	return collect(ctx, s.db, scanID, "SELECT id FROM minions ORDER BY id")
}

// ForgetMinion implements store.Store.
func (s *Store) ForgetMinion(ctx context.Context, id string) error {
	_, err := s.writer.exec(ctx, "DELETE FROM minions WHERE id = ?", id)
	return err
}
