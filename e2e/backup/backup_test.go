package backup

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/host/hosttest"
)

const (
	dataDir = "master/var/lib/brine/master"
	keysDir = "master/etc/salt/pki/master"
)

func TestMain(m *testing.M) {
	fleettest.ServeJobs()
	os.Exit(m.Run())
}

func expect(t *testing.T, got fleettest.Result, status int, text string) {
	t.Helper()
	if got.Status != status || !strings.Contains(got.Stdout+got.Stderr, text) {
		t.Fatalf("want status %d and %q, got %+v", status, text, got)
	}
}

func withConsole() string {
	return fmt.Sprintf("console: {listen: '127.0.0.1:%d'}\n", hosttest.FreePort())
}

// busyFleet has a minion with a mine and a job, whose id it returns. A backup of it is in the file saved.
func busyFleet(t *testing.T, options string) (f *fleettest.Fleet, jid string) {
	f = fleettest.New(t, "auto_accept: true\n"+options)
	f.AddMinion("web", "grains: {role: front}")
	expect(t, f.Run("salt", "web", "mine.send", "test.echo", "from the mine"), 0, "True")
	echoed := f.Run("salt", "--show-jid", "web", "test.echo", "in the history")
	if _, err := fmt.Sscanf(echoed.Stdout, "jid: %s", &jid); err != nil {
		t.Fatal(err, echoed)
	}
	expect(t, f.Run("backup", f.Path("saved")), 0, "")
	return f, jid
}

func expectWhole(t *testing.T, f *fleettest.Fleet, jid string) {
	t.Helper()
	expect(t, f.Run("salt-key", "--list=accepted"), 0, "web")
	expect(t, f.Run("salt-run", "jobs.lookup_jid", jid), 0, "in the history")
	expect(t, f.Run("salt-run", "mine.get", "web", "test.echo"), 0, "from the mine")
	expect(t, f.Run("salt-run", "cache.grains", "web"), 0, "front")
}

func execute(f *fleettest.Fleet, file, statement string) {
	db, err := sql.Open("sqlite", f.Path(dataDir+"/"+file)+"?_pragma=busy_timeout(30000)")
	f.Check(err)
	_, err = db.Exec(statement)
	f.Check(err, db.Close())
}

func TestALostMasterComesBackFromABackupOfItRunning(t *testing.T) {
	options := withConsole()
	f, jid := busyFleet(t, options)
	if info, err := os.Stat(f.Path("saved")); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the backup is not private: %v %v", info, err)
	}
	expect(t, f.Run("backup", f.Path("saved")), 1, "is there already")
	expect(t, f.Run("restore", f.Path("saved")), 1, "stop the master first")
	f.Stop()
	f.Check(os.RemoveAll(f.Path(dataDir)), os.RemoveAll(f.Path(keysDir)))
	f.Write(keysDir+"/minions/stranger", "a key that came later")

	expect(t, f.Run("restore", f.Path("saved")), 0, "What was there before is in "+f.Path(keysDir))
	execute(f, "console.db", "SELECT count(*) FROM console_schema")
	f.StartMaster(options)
	expectWhole(t, f, jid)
	if keys := f.Run("salt-key").Stdout; strings.Contains(keys, "stranger") {
		t.Error(keys)
	}
	f.AddMinion("web", "") // which knows the master's key, and is not accepted anew
}

func contents(f *fleettest.Fleet) map[string]string {
	all, root := map[string]string{}, os.DirFS(f.Dir)
	for _, dir := range []string{dataDir, keysDir} {
		f.Check(fs.WalkDir(root, dir, func(name string, _ fs.DirEntry, err error) error {
			data, _ := fs.ReadFile(root, name) // a folder has none
			all[name] = string(data)
			return err
		}))
	}
	return all
}

func TestABackupThatIsDamagedOrTooNewChangesNothing(t *testing.T) {
	f, _ := busyFleet(t, withConsole())
	f.Stop()
	take := func() string { return f.Run("backup", "-").Stdout }
	good := take()
	flipped := []byte(good)
	flipped[len(good)-6]++ // in the checksum
	refused := map[string]string{"": "damaged", "master: salt\n": "damaged", good[:len(good)/2]: "damaged", good[:len(good)-1]: "damaged", string(flipped): "damaged"}
	refused[edited(f, good, `"format":1`, `"format":2`)] = "in format 2"
	execute(f, "store.db", "PRAGMA user_version = 999")
	refused[take()] = "schema version 999"
	execute(f, "console.db", "UPDATE console_schema SET version = 999")
	refused[take()] = "a newer Brine wrote the console's database"
	f.Write(dataDir+"/store.db", "no database, so its backup fails midway")
	failed := f.Run("backup", "-")
	if failed.Status == 0 {
		t.Fatal("a store that cannot be read was backed up")
	}
	refused[failed.Stdout] = "damaged"

	before := contents(f)
	for backup, reason := range refused {
		expect(t, f.RunAt(fleettest.Master, backup, "restore", "-"), 1, reason)
		if !maps.Equal(contents(f), before) {
			t.Fatal("a backup that was refused has changed files:", reason)
		}
	}
}

func edited(f *fleettest.Fleet, backup, from, to string) string {
	r, err := gzip.NewReader(strings.NewReader(backup))
	f.Check(err)
	plain, err := io.ReadAll(r)
	f.Check(err)
	var packed strings.Builder
	w := gzip.NewWriter(&packed)
	_, err = w.Write(bytes.Replace(plain, []byte(from), []byte(to), 1))
	f.Check(err, w.Close())
	return packed.String()
}
