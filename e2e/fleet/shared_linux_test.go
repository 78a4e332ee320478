//go:build integration

package fleet

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/store/pgtest"
	"github.com/brine-project/brine/internal/value"
)

const third = fleettest.Master + "3"

func TestThreeMastersOnOneDatabaseActAsOne(t *testing.T) {
	server := pgtest.Start(t)
	shared := fmt.Sprintf("gather_job_timeout: 3\nbrine_store: %q\n", server.NewDatabase(t))
	f := fleettest.New(t, shared)
	f.Processes = true
	masters := []string{f.Address, f.AddMaster(second, shared), f.AddMaster(third, shared)}
	ids := []string{"m0", "m1", "m2", "m3", "m4", "m5"}
	for i, id := range ids { // two on each master
		f.StartMinion(id, fmt.Sprintf("{master: [%q, %q, %q], master_type: failover, grains: {n: %d}}", masters[i%3], masters[(i+1)%3], masters[(i+2)%3], i))
	}
	keys := func(master, state string) int {
		return strings.Count(f.RunAt(master, "", "salt-key", "-l", state).Stdout, "\nm")
	}
	f.Await("all keys on the first master", func() bool { return keys(fleettest.Master, "pre") == len(ids) })
	f.Run("salt-key", "-A", "-y")
	for _, id := range ids {
		f.Daemon(id).AwaitLog("ready for jobs", 1)
	}
	f.Await("grains from another master", func() bool { return ask(f, third, "-G", "n:1", "test.ping") == "m1: True" })

	db := storeOf(t, f, fleettest.Master)
	f.Write("salt/top.sls", "base: {'*': [site]}")
	f.Write("salt/motd", "served after the crash")
	f.Write("salt/site.sls", fmt.Sprintf("wait: {cmd.run: [name: %q]}\n%s/{{ grains.id }}.motd: {file.managed: [source: 'salt://motd']}", gated(f), f.Dir))
	run := must(clientOf(f, fleettest.Master).Run(t.Context(), client.Command{Target: only("*"), Calls: []client.Call{{Function: "state.highstate"}}}))
	defer run.Close()
	awaitBegun(f, len(ids))
	f.Daemon(second).Kill()
	f.Write("go", "")
	for ret, err := range run.Returns(t.Context()) {
		if err != nil || ret.Retcode != 0 {
			t.Errorf("%s: %s, %s, %v", ret.Minion, ret.Outcome, value.Repr(ret.Value), err)
		}
	}
	var returned []string
	for _, ret := range must(db.Returns(t.Context(), run.ID)) {
		returned = append(returned, ret.Minion)
	}
	if runs := awaitBegun(f, 0); !slices.Equal(returned, ids) || len(runs) != len(ids) {
		t.Errorf("the job ran %d times, and the store has returns from %v", len(runs), returned)
	}

	t.Log("While the database is down, returns wait on their minions.")
	f.Check(os.Remove(f.Path("go")))
	jid := publish(t, f, only("m2"), "cmd.run", gated(f))
	awaitBegun(f, len(ids)+1)
	server.Stop()
	f.Write("go", "")
	f.Daemon("m2").AwaitLog("A return waits in the spool", 1)
	if got := ask(f, fleettest.Master, "m0", "cmd.run", "echo without the store"); got != "m0: without the store" {
		t.Errorf("meanwhile a job gave %q", got)
	}
	server.Resume(t)
	f.Await("the return", func() bool {
		ret, _ := db.Return(t.Context(), jid, "m2")
		return ret.Load.Get("return") == "finished"
	})

	t.Log("A key that is deleted on one master is gone from all, even from one that was away.")
	f.Run("salt-key", "-d", "m2", "-y")
	f.Daemon("m2").AwaitLog("not accepted this minion's key", 2)
	f.RestartMaster(second, shared)
	if accepted := keys(second, "acc"); accepted != len(ids)-1 {
		t.Errorf("the master that came back accepts %d keys", accepted)
	}
}

func TestAMasterMovesItsHistoryToPostgreSQL(t *testing.T) {
	shared := fmt.Sprintf("brine_store: %q", pgtest.Start(t).NewDatabase(t))
	f := fleettest.New(t, impatient)
	f.AddMinion("m", "grains: {role: web}")
	jid := publish(t, f, only("m"), "test.echo", "kept")
	awaitOutcome(t, f, storeOf(t, f, fleettest.Master), jid, "m")
	f.Daemon(fleettest.Master).Stop()
	expect := func(status int, want string, words ...string) {
		if got := f.Run("store", words...); got.Status != status || !strings.Contains(got.Stdout+got.Stderr, want) {
			t.Errorf("%v gave %+v, want %q", words, got, want)
		}
	}
	expect(64, "brine_store", "copy")
	f.Write("master/master.d/test.conf", shared)
	expect(1, "absent.db", "copy", f.Path("absent.db"))
	expect(0, "Copied", "copy")
	expect(0, "Copied 0 records", "copy")

	f.StartMaster(shared) // which accepts no new key
	f.AwaitPing("m")
	if _, result := awaitOutcome(t, f, storeOf(t, f, fleettest.Master), jid, "m"); result != "kept" {
		t.Errorf("the old job has %v", result)
	}
	if got := ask(f, fleettest.Master, "-G", "role:web", "test.ping"); got != "m: True" {
		t.Errorf("a new job gave %q", got)
	}
}
