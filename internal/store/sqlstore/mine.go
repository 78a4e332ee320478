package sqlstore

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// Share implements store.Mine. Results that have not changed are not written.
func (s *Store) Share(ctx context.Context, id string, results *value.Dict) error {
	const perStatement = 1000 // both databases limit the parameters of one
	for functions := range slices.Chunk(results.Names(), perStatement) {
		rows, args := make([]string, len(functions)), []any{id}
		for i, function := range functions {
			packed, err := wire.Marshal(results.Get(function))
			if err != nil {
				return err
			}
			args = append(args, storable(function), packed)
			rows[i] = fmt.Sprintf("($1, $%d, $%d)", len(args)-1, len(args))
		}
		_, err := s.write(ctx, "INSERT INTO mine (minion, fun, data) VALUES "+strings.Join(rows, ", ")+
			" ON CONFLICT (minion, fun) DO UPDATE SET data = excluded.data WHERE mine.data <> excluded.data", args...)
		if err != nil {
			return err
		}
	}
	return nil
}

// Withdraw implements store.Mine.
func (s *Store) Withdraw(ctx context.Context, id string, functions ...string) error {
	for _, function := range functions {
		if _, err := s.write(ctx, "DELETE FROM mine WHERE minion = $1 AND fun = $2", id, storable(function)); err != nil {
			return err
		}
	}
	return nil
}

// SharedBy implements store.Mine.
func (s *Store) SharedBy(ctx context.Context, id string) (*value.Dict, error) {
	return s.collectDict(ctx, "SELECT fun, data FROM mine WHERE minion = $1 ORDER BY fun", id)
}

// SharedAs implements store.Mine.
func (s *Store) SharedAs(ctx context.Context, function string) (*value.Dict, error) {
	return s.collectDict(ctx, "SELECT minion, data FROM mine WHERE fun = $1 ORDER BY minion", storable(function))
}
