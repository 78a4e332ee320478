package remote

import (
	"context"
	"time"

	"golang.org/x/time/rate"

	"github.com/brine-project/brine/internal/console/db"
)

// nonces are in the database, so that a request which one instance has served is refused by all.
type nonces struct {
	db      *db.DB
	pruning rate.Sometimes
}

func openNonces(ctx context.Context, database *db.DB) (*nonces, error) {
	return &nonces{db: database, pruning: rate.Sometimes{Interval: time.Minute}}, database.Migrate(ctx, "remote", `
		CREATE TABLE console_nonces (master TEXT NOT NULL, nonce TEXT NOT NULL, sent BIGINT NOT NULL, PRIMARY KEY (sent, master, nonce))`)
}

// spend reports whether a proof is shown for the first time.
func (n *nonces) spend(ctx context.Context, p proof) (bool, error) {
	var err error
	n.pruning.Do(func() { // with time to spare for an instance whose clock is behind
		err = n.db.Exec(ctx, "DELETE FROM console_nonces WHERE sent < ?", time.Now().Add(-3*maxSkew))
	})
	if err != nil {
		return false, err
	}
	added, err := n.db.Change(ctx, "INSERT INTO console_nonces VALUES (?, ?, ?) ON CONFLICT DO NOTHING", p.master, p.nonce, p.sent)
	return added > 0, err
}
