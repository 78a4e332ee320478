//go:build integration

package store_test

import (
	"bytes"
	"context"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/audit"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/store/pgtest"
	"github.com/brine-project/brine/internal/store/postgres"
	"github.com/brine-project/brine/internal/store/sqlite"
	"github.com/brine-project/brine/internal/value"
)

func TestPostgreSQL(t *testing.T) {
	server := pgtest.Start(t)
	suite(t, func(t *testing.T) func() store.Store {
		connection := server.NewDatabase(t)
		return func() store.Store { return must(postgres.Open(t.Context(), connection)) }
	})

	t.Run("messages of any size arrive in order", func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		s := must(postgres.Open(ctx, server.NewDatabase(t)))
		defer s.Close()
		sent := [][]byte{[]byte("\x00short"), bytes.Repeat([]byte{0xff}, 5997), bytes.Repeat([]byte{1}, 5998), make([]byte, 1<<20)}
		var heard [][]byte
		err := s.Hear(ctx, func() {
			for _, message := range sent {
				check(t, s.Tell(ctx, message))
			}
		}, func(message []byte) {
			if heard = append(heard, message); len(heard) == len(sent) {
				stop()
			}
		})
		if !slices.EqualFunc(heard, sent, bytes.Equal) {
			t.Errorf("heard %d messages, and then: %v", len(heard), err)
		}
	})

	t.Run("a SQLite store is copied once", func(t *testing.T) {
		ctx := t.Context()
		from, to := must(sqlite.Open(ctx, filepath.Join(t.TempDir(), "db"))), must(postgres.Open(ctx, server.NewDatabase(t)))
		defer from.Close()
		defer to.Close()
		must(from.AddJob(ctx, store.Job{JID: "1", User: "root", Minions: []string{"a"}}))
		must(from.AddReturn(ctx, store.Return{JID: "1", Minion: "a", Load: value.DictOf("return", value.Bytes("\xff"))}))
		check(t, from.SetMinionData(ctx, "a", store.MinionData{Grains: value.DictOf("os", "Debian")}), from.RaiseProtocol(ctx, "b", 3))
		if first, second := must(to.CopyFrom(ctx, from.Store)), must(to.CopyFrom(ctx, from.Store)); first != 4 || second != 0 {
			t.Errorf("added %d rows, and then %d", first, second)
		}
		if must(to.Return(ctx, "1", "a")).Load.Get("return") != value.Bytes("\xff") || must(to.MinionData(ctx, "a")).Grains.Text("os") != "Debian" {
			t.Error("the copy differs")
		}
	})

	t.Run("a copy keeps tokens, and both audit chains", func(t *testing.T) {
		ctx := t.Context()
		from, to := must(sqlite.Open(ctx, filepath.Join(t.TempDir(), "db"))), must(postgres.Open(ctx, server.NewDatabase(t)))
		defer from.Close()
		defer to.Close()
		check(t, from.AddToken(ctx, store.Token{Hash: "a", Name: "ana"}))
		for _, s := range []store.Store{from, to} {
			w := audit.NewWriter(s, slog.New(slog.DiscardHandler))
			w.Add(audit.Record{User: "\x00\xff"})
			check(t, w.Flush(ctx))
		}
		must(to.CopyFrom(ctx, from.Store))
		found := must(audit.Verify(ctx, to, ""))
		if len(found) != 2 || found[0].Chain != from.ID() || found[0].Fault != nil || found[1].Fault != nil || must(to.Token(ctx, "a")).Name != "ana" {
			t.Errorf("found %+v", found)
		}
	})

	t.Run("a newer schema is refused", func(t *testing.T) {
		connection := server.NewDatabase(t)
		check(t, must(postgres.Open(t.Context(), connection)).Close())
		server.Exec(t, connection, "INSERT INTO brine_schema VALUES (1000)")
		if _, err := postgres.Open(t.Context(), connection); err == nil || !strings.Contains(err.Error(), "newer Brine") {
			t.Errorf("got %v", err)
		}
	})
}
