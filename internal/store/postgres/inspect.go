package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/brine-project/brine/internal/store"
)

// Inspect looks at the store that connection names, and changes nothing.
func Inspect(ctx context.Context, connection string) (store.Inspection, error) {
	found := store.Inspection{Latest: len(migrations())}
	conn, err := pgx.Connect(ctx, connection)
	if err != nil {
		return found, err
	}
	defer conn.Close(ctx)
	var made bool
	err = conn.QueryRow(ctx, `
		SELECT to_regclass('brine_schema') IS NOT NULL, pg_database_size(current_database()),
			current_setting('transaction_read_only')::boolean, clock_timestamp()`).Scan(&made, &found.Bytes, &found.ReadOnly, &found.Clock)
	if err == nil && made {
		err = conn.QueryRow(ctx, "SELECT coalesce(max(version), 0) FROM brine_schema").Scan(&found.Schema)
	}
	return found, err
}
