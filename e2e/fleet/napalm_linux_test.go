//go:build integration

package fleet

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/device/devicetest"
	"github.com/brine-project/brine/internal/host/hosttest"
)

func TestARouteFromNetconfigReachesTheKernel(t *testing.T) {
	if !hosttest.Sandboxed(t) {
		return
	}
	const kept, onTrial = "192.0.2.0/24", "198.51.100.0/24"
	login := devicetest.FRR(t)
	if out, err := exec.Command("sh", "-ec", `ip link add v0 address 02:00:00:00:00:0a mtu 1400 type veth peer name v1; ip link set v0 alias uplink
ip address add 203.0.113.1/25 dev v0; ip link set v0 up; ip neigh add 203.0.113.2 lladdr 02:00:00:00:00:0b dev v0`).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	shell := login
	shell.Username = devicetest.ShellUser
	jump := fmt.Sprintf("  jumphost: {hostname: %s, port: %d, username: %s, password: %s}", shell.Host, shell.Port, shell.Username, shell.Password)
	f := proxyFleet(t, map[string]string{"r1": napalmPillar(login, "frr", jump), "host": napalmPillar(shell, "linux", "")})
	f.Write("salt/route.sls", "route: {netconfig.managed: [{template_source: \"ip route {{ pillar.get('to', '"+kept+"') }} blackhole\"}]}")
	addProxy(f, "r1", "")
	addProxy(f, "host", "")

	expectResult(t, f, map[string]string{"vendor": "FRRouting", "hostname": "r1"}, "r1", "grains.item", "vendor", "hostname")
	for _, id := range []string{"r1", "host"} {
		expectOutput(t, f, `"v0"`, id, "net.facts")
		expectOutput(t, f, `"v0": {"ipv4": {"203.0.113.1": {"prefix_length": 25}}`, id, "net.ipaddrs")
		for _, want := range []string{`"lo": {"is_up": true, "is_enabled": true`, `"v0": {"is_up": false, "is_enabled": true`,
			`"v1": {"is_up": false, "is_enabled": false`, `"mtu": 1400, "mac_address": "02:00:00:00:00:0A"}`} {
			expectOutput(t, f, want, id, "net.interfaces")
		}
	}
	expectOutput(t, f, `"description": "uplink"`, "host", "net.interfaces")
	expectOutput(t, f, `[{"interface": "v0", "mac": "02:00:00:00:00:0B", "ip": "203.0.113.2", "age": -1.0}]`, "host", "net.arp")
	expectFailure(t, f, "not implemented for the platform frr", "r1", "net.arp")

	dry := applyOne(t, f, "r1", "route", "test=True")
	if shown := f.Run("salt", "r1", "net.config"); dry.Result != nil || !strings.Contains(dry.Comment, "+ip route "+kept) || shown.Status != 0 || strings.Contains(shown.Stdout, kept) {
		t.Fatalf("the dry run gave %+v, and left %+v", dry, shown)
	}
	if first := applyOne(t, f, "r1", "route"); first.Changes["diff"] != "+ip route "+kept+" blackhole" || !*first.Result {
		t.Fatalf("the run gave %+v", first)
	}
	devicetest.AwaitRoute(t, kept, true)
	if saved := string(must(os.ReadFile("/etc/frr/frr.conf"))); !strings.Contains(saved, kept) {
		t.Errorf("the route was not saved:\n%s", saved)
	}
	if second := applyOne(t, f, "r1", "route"); len(second.Changes) > 0 || !*second.Result {
		t.Errorf("the second run gave %+v", second)
	}

	id := applyOne(t, f, "r1", "route", "pillar={to: "+onTrial+", revert_in: 1h}").Changes["commit_id"]
	devicetest.AwaitRoute(t, onTrial, true)
	f.Daemon("r1").Stop()
	// The hour passes while the proxy is down.
	record := "r1/var/cache/salt/proxy/r1/commits/r1/" + id + ".json"
	f.Write(record, regexp.MustCompile(`"due":"\d+`).ReplaceAllString(string(must(os.ReadFile(f.Path(record)))), `"due":"2000`))
	addProxy(f, "r1", "")
	devicetest.AwaitRoute(t, onTrial, false)
	devicetest.AwaitRoute(t, kept, true)
}
