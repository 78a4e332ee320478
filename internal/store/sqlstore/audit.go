package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"iter"
	"math"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/store"
)

const selectAudit = "SELECT chain, seq, noted, body, hash FROM audit WHERE chain = $1 "

// AppendAudit implements store.Audit. The primary key is what makes masters take turns.
func (s *Store) AppendAudit(ctx context.Context, entries []store.AuditEntry) error {
	var rows []string
	var args []any
	for _, e := range entries {
		n := len(args)
		rows = append(rows, fmt.Sprintf("($%d, $%d, $%d, $%d, $%d)", n+1, n+2, n+3, n+4, n+5))
		args = append(args, e.Chain, e.Seq, e.Time.UnixMicro(), e.Body, e.Hash)
	}
	_, err := s.write(ctx, "INSERT INTO audit (chain, seq, noted, body, hash) VALUES "+strings.Join(rows, ", "), args...)
	return err
}

// AuditEntry implements store.Audit.
func (s *Store) AuditEntry(ctx context.Context, chain string, seq int64) (store.AuditEntry, error) {
	if seq == 0 {
		return only(collect(ctx, s.db, scanAudit, selectAudit+"ORDER BY seq DESC LIMIT 1", chain))
	}
	return only(collect(ctx, s.db, scanAudit, selectAudit+"AND seq = $2", chain, seq))
}

// AuditEntries implements store.Audit.
func (s *Store) AuditEntries(ctx context.Context, picked store.AuditRange) iter.Seq2[store.AuditEntry, error] {
	const pageSize = 500
	return func(yield func(store.AuditEntry, error) bool) {
		to, last, onward := int64(math.MaxInt64), int64(math.MinInt64), "seq > $4 ORDER BY seq"
		if !picked.To.IsZero() {
			to = picked.To.UnixMicro()
		}
		if picked.LatestFirst {
			last, onward = math.MaxInt64, "seq < $4 ORDER BY seq DESC"
		}
		for {
			page, err := collect(ctx, s.db, scanAudit, selectAudit+"AND noted BETWEEN $2 AND $3 AND "+onward+" LIMIT $5",
				picked.Chain, picked.From.UnixMicro(), to, last, pageSize)
			if err != nil {
				yield(store.AuditEntry{}, err)
				return
			}
			for _, e := range page {
				if last = e.Seq; !yield(e, nil) {
					return
				}
			}
			if len(page) < pageSize {
				return
			}
		}
	}
}

// AuditChains implements store.Audit.
func (s *Store) AuditChains(ctx context.Context) ([]string, error) {
	return collect(ctx, s.db, scanOne[string], `
		WITH RECURSIVE chains (name) AS ( -- steps through the index, where DISTINCT would read all of it
			SELECT min(chain) FROM audit
			UNION ALL SELECT (SELECT min(chain) FROM audit WHERE chain > name) FROM chains WHERE name IS NOT NULL
		)
		SELECT name FROM chains WHERE name IS NOT NULL ORDER BY (SELECT noted FROM audit WHERE chain = name ORDER BY seq LIMIT 1), name`)
}

// PruneAudit implements store.Audit.
func (s *Store) PruneAudit(ctx context.Context, chain string, seq int64) error {
	_, err := s.write(ctx, "DELETE FROM audit WHERE chain = $1 AND seq <= $2", chain, seq)
	return err
}

func scanAudit(row *sql.Rows) (e store.AuditEntry, err error) {
	var noted int64
	err = row.Scan(&e.Chain, &e.Seq, &noted, &e.Body, &e.Hash)
	e.Time = time.UnixMicro(noted).UTC()
	return e, err
}
