package fleet

import (
	"fmt"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
)

const second = fleettest.Master + "2"

func ask(f *fleettest.Fleet, master string, words ...string) string {
	return strings.TrimSpace(f.RunAt(master, "", "salt", append([]string{"--out=txt"}, words...)...).Stdout)
}

func TestEachActiveMasterServesItsOwnPillarAndGetsItsOwnReturns(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, impatient+"ext_pillar: [{cmd_yaml: 'echo from: one'}]")
	other := f.AddMaster(second, impatient+"brine_link: false\next_pillar: [{cmd_yaml: 'echo from: two'}]")
	f.StartMinion("m", fmt.Sprintf("master: [%q, %q]", f.Address, other)).AwaitLog("ready for jobs", 2)
	f.Await("the second master's answer", func() bool { return ask(f, second, "-t", "1", "m", "pillar.get", "from") == "m: two" })
	if got := ask(f, fleettest.Master, "m", "pillar.get", "from"); got != "m: one" {
		t.Errorf("the first master got %q", got)
	}
	jid := publish(t, f, only("m"), "cmd.run", "true")
	awaitOutcome(t, f, storeOf(t, f, fleettest.Master), jid, "m")
	if strays := must(storeOf(t, f, second).Returns(t.Context(), jid)); len(strays) > 0 {
		t.Errorf("the second master has %v", strays)
	}
}

func TestFailoverAndFailback(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, impatient)
	other := f.AddMaster(second, impatient)
	m := f.AddMinion("m", fmt.Sprintf("{master: [%q, %q], master_type: failover, master_failback: true, master_failback_interval: 1}", f.Address, other))
	if strings.Contains(f.Daemon(second).Log(), "signed in") {
		t.Error("the minion went to the second master while the first was there")
	}
	jid := publish(t, f, only("m"), "cmd.run", gated(f))
	awaitBegun(f, 1)
	f.Daemon(fleettest.Master).Stop()
	m.AwaitLog("ready for jobs", 2)
	if got := ask(f, second, "m", "config.get", "master"); got != "m: "+other {
		t.Errorf("after failing over: %q", got)
	}
	f.Write("go", "")
	m.AwaitLog("A return waits in the spool", 1)

	f.StartMaster(impatient)
	m.AwaitLog("ready for jobs", 3)
	if got := ask(f, fleettest.Master, "m", "config.get", "master"); got != "m: "+f.Address {
		t.Errorf("after failing back: %q", got)
	}
	if _, result := awaitOutcome(t, f, storeOf(t, f, fleettest.Master), jid, "m"); result != "finished" {
		t.Errorf("the master that issued the job got %v", result)
	}
}

func TestAMinionFollowsItsMasterOffTheLinkAndBack(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, impatient)
	m := f.AddMinion("m", "")
	for _, linked := range []string{"false", "true"} {
		f.Daemon(fleettest.Master).Stop()
		f.StartMaster(impatient + "brine_link: " + linked)
		f.AwaitPing("m")
		if log := m.Log(); !strings.HasPrefix(log[strings.LastIndex(log, "link="):], "link="+linked) {
			t.Errorf("with brine_link %s, the minion logged:\n%s", linked, log)
		}
	}
	m.Stop()
	f.AddMinion("m", "brine_link: false") // as when Salt is put back on it
}
