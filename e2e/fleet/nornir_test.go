package fleet

import (
	"fmt"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/device/devicetest"
)

// nornirPillar has the routers as the hosts r1, r2..., and ends inside the key hosts.
func nornirPillar(f *fleettest.Fleet, routers ...*devicetest.Device) string {
	pillar := fmt.Sprintf(`
proxy:
  proxytype: nornir
  known_hosts: %s
  ssh_config_file: /dev/null
  runner: {plugin: RetryRunner, options: {connect_retry: 0}}
defaults: {hostname: %s, username: %s, password: %s, platform: cisco_ios}
hosts:
`, f.Path("known_hosts"), devicetest.Host, devicetest.Username, devicetest.Password)
	for i, router := range routers {
		pillar += fmt.Sprintf("  r%d: {port: %d}\n", i+1, router.Port())
	}
	return pillar
}

// nornirFleet has the proxy nrp, which trusts all the routers and has the first two in its inventory.
func nornirFleet(t *testing.T) (*fleettest.Fleet, []*devicetest.Device) {
	routers := make([]*devicetest.Device, 3)
	for i := range routers {
		routers[i] = devicetest.New(t, devicetest.Script{Outputs: map[string]string{"show number": fmt.Sprint("number ", i+1)}})
	}
	f := proxyFleet(t, nil)
	f.Write("known_hosts", devicetest.KnownHosts(routers...))
	f.Write("pillar/nrp.sls", nornirPillar(f, routers[:2]...))
	addProxy(f, "nrp", "")
	return f, routers
}

type byHostAndTask = map[string]map[string]string

func TestANornirProxyRunsTasksOnItsHosts(t *testing.T) {
	f, routers := nornirFleet(t)
	expectResult(t, f, []string{"r1", "r2"}, "nrp", "grains.get", "hosts")
	expectResult(t, f, byHostAndTask{"r1": {"show number": "number 1"}, "r2": {"show number": "number 2"}}, "nrp", "nr.cli", "show number")

	f.Write("salt/ntp.j2", "ntp server {{ host.name }}.{{ grains.id }}\n")
	type pushed struct {
		Changed bool
		Diff    string
	}
	for _, want := range []pushed{{true, "+ntp server r2.nrp"}, {}} {
		expectResult(t, f, map[string]map[string]pushed{"r2": {"napalm_configure": want}}, "nrp", "nr.cfg", "filename=salt://ntp.j2", "FB=r2")
	}

	if shown := f.Run("salt", "nrp", "nr.nornir", "inventory").Stdout; strings.Contains(shown, devicetest.Password) || !strings.Contains(shown, devicetest.Username) {
		t.Errorf("the inventory is shown as\n%s", shown)
	}
	routers[0].Close()
	expectFailure(t, f, "number 2", "nrp", "nr.cli", "show number")
}

func TestANornirProxyFollowsItsInventory(t *testing.T) {
	f, routers := nornirFleet(t)
	answering := func(want int) {
		t.Helper()
		if got := everyResult[byHostAndTask](t, f, "nrp", "nr.cli", "show number")["nrp"]; len(got) != want || got["r1"]["show number"] != "number 1" {
			t.Errorf("got %v, want %d hosts", got, want)
		}
	}
	answering(2)
	f.Write("pillar/nrp.sls", nornirPillar(f, routers...))
	f.Run("salt", "nrp", "saltutil.refresh_pillar")
	answering(3)
	expectResult(t, f, []string{"r1", "r2", "r3"}, "nrp", "grains.get", "hosts")

	for mistake, want := range map[string]string{"  r2: {prt: 22}": "hosts:r2: there is no key 'prt'", "  r2: [": "the pillar has errors"} {
		f.Write("pillar/nrp.sls", nornirPillar(f, routers[0])+mistake)
		expectFailure(t, f, want, "nrp", "nr.nornir", "refresh")
		answering(3)
	}
	f.Daemon("nrp").AwaitLog("keeps its former inventory", 1)

	f.Write("pillar/nrp.sls", nornirPillar(f, routers[0]))
	expectResult(t, f, true, "nrp", "nr.nornir", "refresh")
	answering(1)
	expectResult(t, f, []string{"r1"}, "nrp", "grains.get", "hosts")
	f.Await("a dropped host to be disconnected", func() bool { return routers[1].Connections() == 0 })
	if logins := routers[0].Logins(); logins != 1 {
		t.Errorf("a host that stayed was logged in to %d times", logins)
	}
	f.Daemon("nrp").Stop()
	f.Await("the last host to be disconnected", func() bool { return routers[0].Connections() == 0 })
}

func TestANornirProxyWithABadInventorySaysWhy(t *testing.T) {
	f := proxyFleet(t, map[string]string{"nrp": "{proxy: {proxytype: nornir}, hosts: {r1: {groups: [dc1]}}}"})
	f.StartProxy("nrp", "").AwaitLog("hosts:r1", 1)
	expectFailure(t, f, "'dc1', which is not among the groups", "nrp", "test.ping")
	f.Write("pillar/nrp.sls", "{proxy: {proxytype: nornir}, hosts: {r1: {}}}")
	f.Run("salt", "nrp", "saltutil.refresh_pillar")
	expectResult(t, f, []string{"r1"}, "nrp", "nr.nornir", "hosts")
}
