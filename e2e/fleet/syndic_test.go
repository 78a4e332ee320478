package fleet

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
)

const ordering = impatient + "order_masters: true\nsyndic_wait: 2\n"

// region starts a lower master with the minion edge, and the syndic region beside it.
func region(f *fleettest.Fleet, way string) *fleettest.Daemon {
	lower := f.AddMaster(second, fmt.Sprintf("%ssyndic_master: %q\next_pillar: [{cmd_yaml: 'echo from: below'}]", impatient, f.Address))
	f.StartMinion("edge", fmt.Sprintf("%smaster: %q\ngrains: {site: edge}", way, lower)).AwaitLog("ready for jobs", 1)
	return f.StartSyndic("region", second, way)
}

func TestASyndicCarriesJobsDownAndReturnsUp(t *testing.T) {
	bothWays(t, func(t *testing.T, way string) {
		f := fleettest.New(t, ordering)
		syndic := region(f, way)
		syndic.AwaitLog("ready for jobs", 1)
		f.Await("a ping through the syndic", func() bool { return ask(f, fleettest.Master, "edge", "test.ping") == "edge: True" })
		if got := f.Run("salt", "--out=txt", "-G", "site:edge", "pillar.get", "from"); got.Status != 0 || got.Stdout != "edge: below\n" {
			t.Errorf("got %+v", got)
		}
		for _, own := range []string{"/var/run/salt-syndic.pid", "/var/log/salt/syndic"} {
			if _, err := os.Stat(f.Path(second + own)); err != nil {
				t.Error(err)
			}
		}

		jid := publish(t, f, only("edge"), "cmd.run", gated(f))
		awaitBegun(f, 1)
		f.Daemon(fleettest.Master).Stop()
		f.Write("go", "")
		syndic.AwaitLog("Returns wait for the master above", 1)
		syndic.Stop() // which leaves the return to its spool
		f.StartMaster(ordering)
		f.StartSyndic("region", second, way)
		for _, master := range []string{fleettest.Master, second} {
			if _, result := awaitOutcome(t, f, storeOf(t, f, master), jid, "edge"); result != "finished" {
				t.Errorf("%s has %v", master, result)
			}
		}
	})
}

func TestASyndicThatIsNotListedIsToldWhy(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, ordering+"syndics: [another]")
	syndic := region(f, "")
	if syndic.AwaitLog("the option syndics", 1); strings.Contains(syndic.Log(), "ready for jobs") {
		t.Error("it was let in")
	}
}
