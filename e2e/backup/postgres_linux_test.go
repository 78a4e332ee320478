//go:build integration

package backup

import (
	"fmt"
	"os"
	"testing"

	"github.com/brine-project/brine/internal/store/pgtest"
)

func onPostgres(connection string) string { return fmt.Sprintf("brine_store: %q\n", connection) }

func TestAStoreInPostgreSQLIsRestoredIntoAnEmptyDatabase(t *testing.T) {
	server := pgtest.Start(t)
	f, jid := busyFleet(t, onPostgres(server.NewDatabase(t)))
	f.Stop()
	expect(t, f.Run("restore", f.Path("saved")), 1, "has a store already")
	f.Write("master/master.d/test.conf", "")
	expect(t, f.Run("restore", f.Path("saved")), 1, "its store is for PostgreSQL")

	empty := onPostgres(server.NewDatabase(t))
	f.Write("master/master.d/test.conf", empty)
	f.Check(os.RemoveAll(f.Path(dataDir)), os.RemoveAll(f.Path(keysDir)))
	expect(t, f.Run("restore", f.Path("saved")), 0, "Restored")
	f.StartMaster(empty)
	expectWhole(t, f, jid)
	f.AddMinion("web", "")
}

func TestEveryReleasedStoreInPostgreSQLOpensWhole(t *testing.T) {
	server := pgtest.Start(t)
	checkReleasedStores(t, "postgres.backup", func() string { return onPostgres(server.NewDatabase(t)) })
}
