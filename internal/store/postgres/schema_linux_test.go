//go:build integration

package postgres

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/store/pgtest"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestEveryEarlierSchemaOpensWhole(t *testing.T) {
	ctx, server := t.Context(), pgtest.Start(t)
	for version := 1; version < len(migrations()); version++ {
		connection := server.NewDatabase(t)
		db := stdlib.OpenDB(*must(pgx.ParseConfig(connection)))
		defer db.Close()
		if err := migrate(ctx, db, migrations()[:version]); err != nil {
			t.Fatal(err)
		}
		server.Exec(t, connection, `
			INSERT INTO jobs VALUES ('1', 'test.ping', 'root', 5, '\x80', '\x91a161'), ('2', 'test.ping', 'root', 7, '\x80', '\x90');
			INSERT INTO returns VALUES ('1', 'a', 'test.ping', 0, 6, '\x81a672657475726ec3')`)
		s := must(Open(ctx, connection))
		defer s.Close()
		if must(s.Job(ctx, "1")).Minions[0] != "a" || must(s.Return(ctx, "1", "a")).Load.Get("return") != true {
			t.Errorf("the store of version %d lacks something", version)
		}
		if !must(s.AddJob(ctx, store.Job{JID: "3", Origin: "1 a"})) || must(s.JobFrom(ctx, "1 a")) != "3" {
			t.Errorf("the store of version %d keeps no origin", version)
		}
	}
}
