package postgres

import (
	"context"
	"encoding/base64"
	"strings"

	"github.com/jackc/pgx/v5"
)

// A notification holds text of less than 8,000 bytes. A longer message waits in a
// table for some minutes, and the notification is its id after this mark.
const (
	maxNotification = 7999
	byReference     = "#"
)

// Tell implements store.Shared.
func (s *Store) Tell(ctx context.Context, message []byte) (err error) {
	if base64.StdEncoding.EncodedLen(len(message)) <= maxNotification {
		_, err = s.write(ctx, "SELECT pg_notify('brine', $1)", base64.StdEncoding.EncodeToString(message))
		return err
	}
	_, err = s.write(ctx, `
		WITH stale AS (DELETE FROM messages WHERE id IN (SELECT id FROM messages WHERE sent < now() - interval '5 minutes' FOR UPDATE SKIP LOCKED)),
			kept AS (INSERT INTO messages (body) VALUES ($1) RETURNING id)
		SELECT pg_notify('brine', $2::text || id) FROM kept`, message, byReference)
	return err
}

// Hear implements store.Shared.
func (s *Store) Hear(ctx context.Context, listening func(), take func([]byte)) error {
	conn, err := pgx.ConnectConfig(ctx, s.config)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, "LISTEN brine"); err != nil {
		return err
	}
	listening()
	for {
		notification, err := conn.WaitForNotification(ctx)
		if err != nil {
			return err
		}
		var message []byte
		if id, ok := strings.CutPrefix(notification.Payload, byReference); ok {
			err = conn.QueryRow(ctx, "SELECT body FROM messages WHERE id = $1", id).Scan(&message)
		} else {
			message, err = base64.StdEncoding.DecodeString(notification.Payload)
		}
		if err != nil {
			return err
		}
		take(message)
	}
}
