package backup

import (
	"compress/gzip"
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/console"
	"github.com/brine-project/brine/internal/console/consoletest"
	"github.com/brine-project/brine/internal/host/draft"
	"github.com/brine-project/brine/internal/spool"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/store/open"
	"github.com/brine-project/brine/internal/store/sqlite"
	"github.com/brine-project/brine/internal/value"
)

// Each folder of testdata has what one release stored, and must never change.
var record = flag.String("record", "", "write the fixtures of this release into testdata/`NAME`")

const storedJID = "20260101000000000001"

// released returns a fixture of each release. Under -record, write makes this release's first.
func released(t *testing.T, name string, write func(path string)) []string {
	if *record != "" {
		path := filepath.Join("testdata", *record, name)
		if _, err := os.Stat(path); err == nil {
			t.Fatal(path, "is there already")
		}
		consoletest.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		write(path)
	}
	paths, _ := filepath.Glob("testdata/*/" + name)
	if len(paths) == 0 {
		t.Fatal("no release has left", name)
	}
	return paths
}

// checkReleasedStores takes the function that gives a master the options of an empty store.
func checkReleasedStores(t *testing.T, name string, empty func() string) {
	for _, path := range released(t, name, func(path string) {
		f, _ := busyFleet(t, empty())
		f.Stop()
		db, err := open.Store(t.Context(), f.Options(fleettest.Master))
		f.Check(err)
		f.Check(db.SetMinionData(t.Context(), "web", store.MinionData{Grains: value.DictOf("role", "front")}), db.Close()) // and nothing of this machine
		expect(t, f.Run("backup", path), 0, "")
	}) {
		f, options := fleettest.New(t, ""), empty()+"keep_jobs_seconds: 0"
		f.Stop()
		f.Write("master/master.d/test.conf", options)
		expect(t, f.Run("restore", path), 0, "Restored")
		f.StartMaster(options)
		jobs := f.Run("salt-run", "--out=json", "jobs.list_jobs", "search_function=test.echo")
		expect(t, jobs, 0, "in the history")
		expectWhole(t, f, consoletest.YAML(t, jobs.Stdout).Names()[0])
	}
}

func TestEveryReleasedStoreOpensWhole(t *testing.T) {
	checkReleasedStores(t, "sqlite.backup", func() string { return "" })
}

func TestEveryReleasedConsoleOpensWhole(t *testing.T) {
	for _, path := range released(t, "console.db.gz", func(path string) { recordConsole(t, path) }) {
		dir := t.TempDir()
		packed, err := os.Open(path)
		consoletest.Must(t, err)
		plain, err := gzip.NewReader(packed)
		consoletest.Must(t, err)
		data, err := io.ReadAll(plain)
		consoletest.Must(t, errors.Join(err, packed.Close(), os.WriteFile(filepath.Join(dir, console.DatabaseFile), data, 0o600)))

		c := consoletest.Reopen(t, dir, "keep_days: 36500")
		c.Root.Call("master.get_masters", "").Expect("results.*.key_state", "accepted")
		c.Root.Call("minions.get_minions", "").Expect("count", "2")
		c.Root.Call("ret.get_returns", "jid: '"+storedJID+"'").Expect("results.*.minion_id", "web1", "results.*.outcome", "succeeded")
		c.LogIn("ana").Call("minions.get_minions", "").Expect("count", "1")
	}
}

func recordConsole(t *testing.T, path string) {
	c := consoletest.Start(t, "", "")
	c.User("ana", "targets: ['web*']")
	c.Master("m1", "{web1: {os: Debian}, db1: {os: Rocky}}").
		Fire(consoletest.NewJob(storedJID, "test.echo", "web1"), consoletest.Return(storedJID, "web1", "test.echo", "kept", 0))
	snapshot := filepath.Join(t.TempDir(), "snapshot")
	consoletest.Must(t, sqlite.Snapshot(t.Context(), filepath.Join(c.DataDir, console.DatabaseFile), snapshot))
	data, err := os.ReadFile(snapshot)
	consoletest.Must(t, errors.Join(err, draft.Create(path, func(file *os.File) error {
		packed := gzip.NewWriter(file)
		_, err := packed.Write(data)
		return errors.Join(err, packed.Close())
	})))
}

func TestEveryReleasedSpoolOpensWhole(t *testing.T) {
	const master, unfinished = "master.example.com:4506", "20260101000000000002"
	job := func(jid string) *value.Dict {
		return value.DictOf("jid", jid, "fun", "cmd.run", "arg", value.NewList("true"))
	}
	ret := value.DictOf("return", value.DictOf("text", "café", "number", 1<<40), "retcode", 0)
	for _, path := range released(t, "spool", func(path string) {
		s := spool.Spool{Dir: path}
		consoletest.Must(t, errors.Join(s.Begin(master, job(storedJID)), s.Begin(master, job(unfinished))))
		claim, err := s.Claim(storedJID)
		consoletest.Must(t, err)
		defer os.RemoveAll(filepath.Join(path, "locks"))
		defer claim.Release()
		consoletest.Must(t, claim.Keep(ret))
	}) {
		s := spool.Spool{Dir: t.TempDir()}
		consoletest.Must(t, os.CopyFS(s.Dir, os.DirFS(path)))
		for jid, kept := range map[string]*value.Dict{storedJID: ret, unfinished: nil} {
			if err := s.Begin(master, job(jid)); !errors.Is(err, spool.ErrSeen) {
				t.Errorf("%s would run again: %v", jid, err)
			}
			claim, err := s.Claim(jid)
			consoletest.Must(t, err)
			claim.Release()
			if claim.Master != master || !value.Equal(claim.Job, job(jid)) || (claim.Return == nil) != (kept == nil) || kept != nil && !value.Equal(claim.Return, kept) {
				t.Errorf("%s has become %+v", jid, claim.Entry)
			}
		}
	}
}
