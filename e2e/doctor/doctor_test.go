// Package doctor tests both doctors on whole fleets, with faults planted in them.
package doctor

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	command "github.com/brine-project/brine/internal/cli/doctor"
	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/doctor"
	"github.com/brine-project/brine/internal/host/hosttest"
	"github.com/brine-project/brine/internal/store/open"
)

type fleet struct {
	*fleettest.Fleet
	t *testing.T
}

func start(t *testing.T, masterConfig string) fleet { return fleet{fleettest.New(t, masterConfig), t} }

// expect examines the master or a minion. The exit status must be 1 just if one of the texts is a failure.
func (f fleet) expect(name string, texts ...string) {
	f.t.Helper()
	var r fleettest.Result
	if name == fleettest.Master {
		r = f.Run("doctor")
	} else {
		var out strings.Builder
		r.Status = command.Main(f.t.Context(), []string{"-c", f.Path(name)}, nil, &out, &out)
		r.Stdout = out.String()
	}
	printed := strings.Join(strings.Fields(r.Stdout+r.Stderr), " ")
	fails := strings.Contains(strings.Join(texts, ""), "FAIL") || strings.Contains(printed, "FAIL disk") // which is the machine's
	ok := r.Status == 1 == fails && strings.Count(printed, "cure:") >= strings.Count(printed, "FAIL")
	for _, text := range texts {
		ok = ok && strings.Contains(printed, text)
	}
	if !ok {
		f.t.Errorf("%s: want %q, got status %d:\n%s%s", name, texts, r.Status, r.Stdout, r.Stderr)
	}
}

func TestASoundFleet(t *testing.T) {
	f := start(t, "auto_accept: true")
	f.AddMinion("web1", "")
	f.expect(fleettest.Master, "ok store", "ok request port", "ok publish port", "accepted: 1")
	finger := strings.Fields(f.Run("salt-key", "-f", "web1").Stdout)
	f.expect("web1", "ok own key "+finger[len(finger)-1], "ok key state accepted", "ok clock", "ok master's key", "ok publish port")
}

func TestEachStandingOfAKey(t *testing.T) {
	f := start(t, "")
	f.Configure("web1", "")
	f.expect("web1", "FAIL daemon", "FAIL key state the master has no key")
	if keys := f.Run("salt-key", "-L").Stdout; strings.Contains(keys, "web1") {
		t.Errorf("the doctor filed a key:\n%s", keys)
	}
	minion := f.StartMinion("web1", "")
	f.Await("the key", func() bool { return strings.Contains(f.Run("salt-key", "-L").Stdout, "web1") })
	f.expect("web1", "FAIL key state the key waits", "salt-key -a web1")
	f.expect(fleettest.Master, "warn minions' keys waiting to be accepted: web1")

	f.StartMinion("twin", "id: web1")
	f.Await("the twin's key", func() bool { return strings.Contains(f.Run("salt-key", "-l", "denied").Stdout, "web1") })
	f.expect("twin", "FAIL key state the master holds another key for web1")

	minion.Stop()
	f.Run("salt-key", "-yr", "web1")
	f.expect("web1", "FAIL key state the master has rejected web1", "salt-key -d web1")
}

func TestFaultsOfAMinion(t *testing.T) {
	f := start(t, "auto_accept: true")
	f.AddMinion("web1", "")
	keys := f.Options("web1").Text("pki_dir")
	own, err := os.ReadFile(keys + "/minion.pub")
	f.Check(err, os.Chmod(keys+"/minion.pem", 0o644), os.Remove(keys+"/minion_master.pub"), os.WriteFile(keys+"/minion_master.pub", own, 0o644))
	f.expect("web1", "FAIL own key the private key is open to every user", "FAIL master's key")
	f.Configure("web1", fmt.Sprint("master: 127.0.0.1:", hosttest.FreePort()))
	f.expect("web1", "FAIL request port", "start the master")
	f.Configure("web1", "master: no..name") // which the resolver refuses without asking a server
	f.expect("web1", "FAIL name no..name does not resolve")
	f.Configure("web1", "master: [")
	f.expect("web1", "FAIL configuration", "test.conf:2")
}

func TestAMetricsPortThatIsTaken(t *testing.T) {
	f := start(t, "")
	f.Configure("web1", "metrics_listen: "+f.Address)
	f.expect("web1", "FAIL metrics port the daemon could not open it", "change metrics_listen")
	f.Configure("web1", fmt.Sprint("metrics_listen: 127.0.0.1:", hosttest.FreePort()))
	f.expect("web1", "FAIL daemon", "ok metrics port")
}

func TestAClockThatIsOff(t *testing.T) {
	f := start(t, "")
	f.Configure("web1", "")
	e := doctor.Exam{Opts: f.Options("web1"), Now: func() time.Time { return time.Now().Add(-time.Hour) }}
	e.Minion(t.Context(), false)
	if last := e.Findings[len(e.Findings)-1]; last.Verdict != doctor.Failed || !strings.HasSuffix(last.Detail, "behind the master") {
		t.Errorf("got %v", e.Findings)
	}
}

func TestFaultsOfAMaster(t *testing.T) {
	f := start(t, "")
	f.Daemon(fleettest.Master).Stop()
	f.expect(fleettest.Master, "FAIL daemon salt-master is not running", "systemctl start brine-master", "ok request port "+f.Address+" is free", "is sound")

	opts := f.Options(fleettest.Master)
	squatter, err := net.Listen("tcp", f.Address)
	f.Check(err, os.WriteFile(open.SQLitePath(opts), []byte(strings.Repeat("damaged ", 1024)), 0o600), os.Chmod(opts.Text("pki_dir"), 0o777))
	defer squatter.Close()
	f.Write("master/master.d/test.conf", fmt.Sprintf("log_format: xml\nfileserver_backend: [gitfs]\ngitfs_remotes: ['file://%s']", f.Path("nowhere.git")))
	f.expect(fleettest.Master, "FAIL request port the master could not open it", "FAIL store", "chmod o-w "+opts.Text("pki_dir"), "FAIL git", "'xml' is not a log format")
}
