package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/brine-project/brine/internal/store"
)

const ofStates = "(fun LIKE 'state.%' OR fun LIKE '%,state.%')"

// ReturnsSince implements store.Store.
func (s *Store) ReturnsSince(ctx context.Context, from time.Time) iter.Seq2[store.Return, error] {
	return s.eachReturn(ctx, "SELECT jid, minion FROM returns WHERE received >= $1 ORDER BY received DESC", from.UnixMicro())
}

// StateReturns implements store.Store.
func (s *Store) StateReturns(ctx context.Context, from time.Time, limit int) iter.Seq2[store.Return, error] {
	return s.eachReturn(ctx, "SELECT jid, minion FROM returns WHERE received >= $1 AND "+ofStates+" ORDER BY received DESC LIMIT $2", from.UnixMicro(), limit)
}

// eachReturn yields the returns whose keys a query lists, from the last to the first. The keys come from
// the index on time, so that neither the reading nor the sorting touches a load that is not wanted.
func (s *Store) eachReturn(ctx context.Context, query string, args ...any) iter.Seq2[store.Return, error] {
	return func(yield func(store.Return, error) bool) {
		keys, err := collect(ctx, s.db, scanReturnKey, query, args...)
		if err != nil {
			yield(store.Return{}, err)
			return
		}
		for _, key := range slices.Backward(keys) {
			ret, err := s.Return(ctx, key.JID, key.Minion)
			if errors.Is(err, store.ErrNotFound) { // pruned meanwhile
				continue
			}
			if !yield(ret, err) || err != nil {
				return
			}
		}
	}
}

func scanReturnKey(row *sql.Rows) (key store.Return, err error) {
	err = row.Scan(&key.JID, &key.Minion)
	return key, err
}
