//go:build unix

package fleet

import (
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

func TestEveryTargetGetsAnOutcome(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, impatient)
	db := storeOf(t, f, fleettest.Master)
	f.Processes = true
	for _, id := range []string{"stays", "leaves", "freezes", "dies", "moves"} {
		f.AddMinion(id, "grains: {role: web}")
	}
	f.AddMinion("joins", "")
	f.Daemon("leaves").Stop()
	f.Daemon(fleettest.Master).AwaitLog("A minion has gone", 1)
	for id, role := range map[string]string{"moves": "db", "joins": "web"} { // behind the master's back
		f.Check(event.Send(event.MinionSockets(f.Options(id).Text("sock_dir"), id), "brine/keep/grains",
			value.DictOf("data", value.Bytes(must(wire.MarshalExact(value.DictOf("role", role)))))))
	}
	f.Daemon("freezes").Signal(syscall.SIGSTOP)
	defer f.Daemon("freezes").Signal(syscall.SIGCONT)

	jid := publish(t, f, client.Target{Expression: "role:web", Type: client.Grain}, "cmd.run", gated(f))
	awaitBegun(f, 3)
	f.Daemon("dies").Kill()
	expect := func(outcomes map[string]jobs.Outcome) {
		for id, want := range outcomes {
			got, _ := awaitOutcome(t, f, db, jid, id)
			if away := want == jobs.Lost || want == jobs.NotConnected; got.Outcome != want || got.LastSeen.IsZero() == away {
				t.Errorf("%s: got %+v, want %s", id, got, want)
			}
		}
	}
	expect(map[string]jobs.Outcome{"leaves": jobs.NotConnected, "moves": jobs.DidNotMatch, "freezes": jobs.Lost, "dies": jobs.Lost})
	f.Write("go", "")
	expect(map[string]jobs.Outcome{"stays": jobs.Returned, "joins": jobs.Returned})
	f.Await("the late return of a job that outlived its daemon", func() bool {
		_, err := db.Return(t.Context(), jid, "dies")
		return err == nil
	})
}

func TestAReturnOutlivesBothDaemons(t *testing.T) {
	for _, way := range []string{"brine_link: true", "brine_link: false"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			f := fleettest.New(t, impatient)
			f.Processes = true
			f.AddMinion("m", way)
			jid := publish(t, f, only("m"), "cmd.run", gated(f))
			pid := must(strconv.Atoi(awaitBegun(f, 1)[0]))
			f.Daemon(fleettest.Master).Stop()
			f.Write("go", "")
			f.Await("the job's process to give up", func() bool { return syscall.Kill(pid, 0) != nil })
			f.Daemon("m").Kill()

			f.StartMaster(impatient)
			f.StartMinion("m", way)
			if _, result := awaitOutcome(t, f, storeOf(t, f, fleettest.Master), jid, "m"); result != "finished" {
				t.Errorf("the result is %v", result)
			}
			f.Await("an empty spool", func() bool { return len(openJobs(f, "m")) == 0 })
		})
	}
}

func TestAJobKilledWithItsDaemonIsAnsweredForAndNotRunAgain(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, impatient)
	f.Processes = true
	f.AddMinion("m", "")
	jid := publish(t, f, only("m"), "cmd.run", gated(f))
	pid := must(strconv.Atoi(awaitBegun(f, 1)[0]))
	f.Daemon("m").Kill()
	f.Check(syscall.Kill(pid, syscall.SIGKILL))
	f.Write("go", "")
	f.AddMinion("m", "")
	if _, result := awaitOutcome(t, f, storeOf(t, f, fleettest.Master), jid, "m"); !strings.Contains(value.Str(result), "ended before it had a result") {
		t.Errorf("the result is %v", result)
	}
	if runs := awaitBegun(f, 1); len(runs) != 1 {
		t.Errorf("the job ran %d times", len(runs))
	}
}

func TestAJobWaitsForTheMinionsOfAMasterThatHasJustStarted(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, impatient)
	f.AddMinion("m", "").Stop()
	f.Daemon(fleettest.Master).Stop()
	f.StartMaster("gather_job_timeout: 60")
	jid := publish(t, f, only("m"), "test.echo", "back")
	f.StartMinion("m", "")
	if standing, result := awaitOutcome(t, f, storeOf(t, f, fleettest.Master), jid, "m"); result != "back" {
		t.Errorf("got %v, %v", standing, result)
	}
}

func TestAFullSpoolRefusesJobsAndLosesNone(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, impatient)
	f.AddMinion("m", "spool_max_size: 10")
	db := storeOf(t, f, fleettest.Master)
	first := publish(t, f, only("m"), "cmd.run", gated(f))
	awaitBegun(f, 1)
	if _, result := awaitOutcome(t, f, db, publish(t, f, only("m"), "cmd.run", "true"), "m"); !strings.Contains(value.Str(result), "spool_max_size") {
		t.Errorf("the second job gave %v", result)
	}
	f.Write("go", "")
	if _, result := awaitOutcome(t, f, db, first, "m"); result != "finished" {
		t.Errorf("the first job gave %v", result)
	}
}

func TestStartupStates(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, impatient)
	f.Write("salt/first.sls", "hello: test.succeed_with_changes")
	f.StartMinion("m", "startup_states: sls\nsls_list: [first]")
	db := storeOf(t, f, fleettest.Master)
	f.Await("a stored run", func() bool {
		for job, err := range db.Jobs(t.Context(), time.Time{}, time.Time{}) {
			f.Check(err)
			ret, _ := db.Return(t.Context(), job.JID, "m")
			return job.Function == "state.sls" && ret.Load.Dict("return").Has("test_|-hello_|-hello_|-succeed_with_changes")
		}
		return false
	})
}
