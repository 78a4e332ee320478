//go:build integration

package fleet

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/host/hosttest"
)

func TestAJobThatRestartsOrUpgradesItsMinionStillReturns(t *testing.T) {
	if !hosttest.UnderSystemd(t) {
		return
	}
	shell := func(script string) {
		if out, err := exec.Command("sh", "-ec", script, must(os.Executable())).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", script, err, out)
		}
	}
	const install = `cp "$0" /usr/bin/salt-minion.new; mv /usr/bin/salt-minion.new /usr/bin/salt-minion`
	shell("ip link set lo up; " + install)
	f := fleettest.New(t, impatient)
	for _, mode := range []string{"control-group", "mixed", "process"} { // the last is that of Salt's own unit
		f.Configure(mode, "")
		unit := fmt.Sprintf("[Service]\nExecStart=/usr/bin/salt-minion -c %s\nKillMode=%s\nStandardOutput=null\n", f.Path(mode), mode)
		f.Check(os.WriteFile("/lib/systemd/system/salt-minion.service", []byte(unit), 0o644))
		shell("systemctl daemon-reload; systemctl start salt-minion")
		daemon := func() (pid string) {
			f.Await("the minion", func() bool { return f.Run("salt", mode, "test.ping").Status == 0 })
			return string(must(exec.Command("systemctl", "show", "--property=MainPID", "salt-minion").Output()))
		}
		for _, job := range [][]string{{"service.restart", "salt-minion"}, {"cmd.run", "systemctl restart salt-minion && sleep 1 && echo True"}} {
			before := daemon()
			shell(install) // as an upgrade does, while the daemon runs
			if got := ask(f, fleettest.Master, append([]string{mode}, job...)...); got != mode+": True" || daemon() == before {
				t.Errorf("%v gave %q, and the daemon was %s", job, got, before)
			}
		}
		shell("systemctl stop salt-minion")
	}
}
