//go:build integration

package fleet

import (
	"fmt"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/device/devicetest"
	"github.com/brine-project/brine/internal/host/hosttest"
)

func TestARoutePushedByNornirReachesTheKernel(t *testing.T) {
	if !hosttest.Sandboxed(t) {
		return
	}
	const prefix = "192.0.2.0/24"
	login := devicetest.FRR(t)
	f := proxyFleet(t, map[string]string{"nrp": fmt.Sprintf(`
proxy: {proxytype: nornir, known_hosts: %s, ssh_config_file: /dev/null}
hosts:
  frr1: {hostname: %s, port: %d, username: %s, password: %q, platform: frr, data: {discard: %s}}
`, login.SSH.KnownHosts, login.Host, login.Port, login.Username, login.Password, prefix)})
	addProxy(f, "nrp", "")
	push := func(changed bool, diff string, words ...string) {
		t.Helper()
		type pushed struct {
			Changed, Failed bool
			Diff            string
		}
		want := map[string]map[string]pushed{"frr1": {"napalm_configure": {Changed: changed, Diff: diff}}}
		expectResult(t, f, want, "nrp", append([]string{"nr.cfg"}, words...)...)
	}
	const route = "ip route {{ host.discard }} blackhole"
	push(true, "+ip route "+prefix+" blackhole", route, "dry_run=True")
	if shown := f.Run("salt", "nrp", "nr.cli", "show running-config"); shown.Status != 0 || strings.Contains(shown.Stdout, prefix) {
		t.Fatalf("after a dry run: %+v", shown)
	}
	push(true, "+ip route "+prefix+" blackhole", route)
	devicetest.AwaitRoute(t, prefix, true)
	push(false, "", route)
	expectFailure(t, f, "Unknown command", "nrp", "nr.cfg", "ip route nowhere", "plugin=netmiko")
	push(true, "-ip route "+prefix+" blackhole", "no "+route)
	devicetest.AwaitRoute(t, prefix, false)
}
