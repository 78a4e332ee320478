//go:build integration

package postgres

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/store/pgtest"
	"github.com/brine-project/brine/internal/value"
)

func TestAMasterIsSeenToLiveWhileItsReturnsWait(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), writeTimeout/2) // before the returns give up their connections
	defer cancel()
	connection := pgtest.Start(t).NewDatabase(t)
	s, obstacle := must(Open(ctx, connection)), must(pgx.Connect(ctx, connection))
	defer s.Close()
	if err := s.SetPresence(ctx, "busy", store.Presence{Minion: "m", Linked: true, Connected: true, LastSeen: time.Now()}); err != nil {
		t.Fatal(err)
	}

	var burst sync.WaitGroup
	defer burst.Wait()
	defer obstacle.Close(t.Context())
	must(obstacle.Exec(ctx, "BEGIN; LOCK TABLE returns"))
	for n := range 10 * maxConnections {
		burst.Go(func() {
			if _, err := s.AddReturn(t.Context(), store.Return{JID: "1", Minion: fmt.Sprint(n), Load: value.DictOf("return", true)}); err != nil {
				t.Error(err)
			}
		})
	}
	for waiting := 0; waiting < maxWriters; {
		if err := obstacle.QueryRow(ctx, "SELECT count(*) FROM pg_locks WHERE NOT granted").Scan(&waiting); err != nil {
			t.Fatal(err)
		}
	}
	if err := s.Beat(ctx, "busy", time.Hour); err != nil {
		t.Fatal(err)
	}
	if !must(s.Presence(ctx))["m"].Connected {
		t.Error("the master's minion is taken to be gone")
	}
}
