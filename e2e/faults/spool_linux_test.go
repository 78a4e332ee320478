//go:build integration

package faults

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/brine-project/brine/client"
)

// beginGated returns once the first minion runs a job, and with it what lets the job finish.
func (f *fleet) beginGated() (jid string, finish func()) {
	gate := filepath.Join(f.t.TempDir(), "gate")
	job := must(must(client.New(f.masters[0].configDir())).Publish(f.t.Context(), client.Command{
		Target: client.Target{Expression: f.minions[0].name}, Calls: []client.Call{f.shell("until test -e " + gate + "; do sleep 0.05; done")},
	}))
	f.awaitRun(job.ID, func(r Run) bool { return r.Began > 0 })
	return job.ID, func() {
		write(gate, "")
		f.awaitRun(job.ID, func(r Run) bool { return r.Ended > 0 })
	}
}

func (f *fleet) awaitRun(jid string, reached func(Run) bool) {
	if !eventually(func() bool {
		return slices.ContainsFunc(f.readWitness(), func(r Run) bool { return r.Job == jid && reached(r) })
	}) {
		f.t.Fatal("the job did not run")
	}
}

// awaitExit waits for the process of a job to end.
func (f *fleet) awaitExit(jid string) {
	if !eventually(func() bool { return !slices.Contains(slices.Collect(maps.Values(f.minions[0].jobProcesses())), jid) }) {
		f.t.Fatal("the job's process did not end")
	}
}

func TestTheCheckerFailsWithoutTheSpool(t *testing.T) {
	if !sandboxed(t) {
		return
	}
	f := startFleet(t, 1, allAtOnce)
	master, minion := f.masters[0], f.minions[0]
	finishAlone := func(meanwhile func(spooled string)) (jid string, h History) {
		jid, finish := f.beginGated()
		master.kill()
		finish()
		f.awaitExit(jid)
		minion.kill()
		meanwhile(filepath.Join(minion.spoolDir(), jid))
		master.revive()
		minion.revive()
		return jid, f.conclude()
	}
	_, kept := finishAlone(func(string) {})
	f.report(kept)
	jid, forgotten := finishAlone(func(spooled string) { check(os.Remove(spooled)) })
	if got := Check(forgotten); len(got) != 1 || got[0].Promise != OneReturn || got[0].Job != jid {
		t.Errorf("got %v, want the loss of %s", got, jid)
	}
}

func TestJobsOnAFullDiskAreAnsweredFor(t *testing.T) {
	if !sandboxed(t) {
		return
	}
	f := startFleet(t, 1, allAtOnce)
	master, minion := f.masters[0], f.minions[0]
	minion.kill() // so that no job frees room afterwards
	minion.killJobs()
	free := minion.fillDisk(0, 0)
	minion.revive()
	if lacking := f.awaitHealth(); lacking != nil {
		t.Fatal(lacking)
	}
	defer minion.fillDisk(1, 0)()

	t.Log("One that is killed with its daemon has an error for its return.")
	f.beginGated()
	minion.crash()
	minion.revive()
	f.report(f.conclude())

	t.Log("One that finishes while the master is away spools its return once there is room.")
	jid, finish := f.beginGated()
	master.kill()
	finish()
	free()
	f.awaitExit(jid)
	master.revive()
	f.report(f.conclude())
}
