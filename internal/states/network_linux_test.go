//go:build integration

package states_test

import (
	"testing"

	"github.com/brine-project/brine/internal/modules/network"
)

func TestInterfacesUpAndDown(t *testing.T) {
	if !sandboxed(t) {
		return
	}
	const setup = "ip link add en7 type veth peer en8; rm -f /etc/network/if-*.d/*; : > /etc/network/interfaces"
	const static = "network.managed {name: en7, proto: static, netmask: 24, "
	runInOrder(t, []example{
		{name: "routes", grains: debianGrains, setup: setup, state: "network.routes {name: en7, require_reboot: true, routes: [{ipaddr: 10.2.0.0, netmask: 16, gateway: 10.0.0.1}]}"},
		{name: "up", grains: debianGrains, state: static + "ipaddr: 10.0.0.2}", changes: "{interface: Added network interface., status: Interface en7 is up}", check: "ip route | grep '10.2.0.0/16 via 10.0.0.1'"},
		{name: "restarted", grains: debianGrains, state: static + "ipaddr: 10.0.0.3}", check: "ip address show en7 | grep 10.0.0.3/24; ! ip address show en7 | grep 10.0.0.2/"},
		{name: "down", grains: debianGrains, state: static + "ipaddr: 10.0.0.3, enabled: false}", check: "! ip link show en7 | grep ,UP"},
		{name: "renamed", grains: debianGrains, setup: "hostname old; echo '10.0.0.3 old' > /etc/hosts", state: "network.system {name: x, hostname: new, apply_hostname: true, require_reboot: true}",
			check: "is $(hostname) new; is $(cat /etc/hostname) new; grep -q new /etc/hosts"},
	})
	h := newTestHost(t, true)
	h.sh("ifup en7; ip link set en8 up; ip neighbour add 10.0.0.1 lladdr 02:00:00:00:00:01 dev en7")
	h.calls(network.Probes(h.machine), [][2]string{
		{"get_route [10.2.3.4]", "'gateway': '10.0.0.1', 'interface': 'en7', 'source': '10.0.0.3'"},
		{"arp {}", `^\{'02:00:00:00:00:01': '10.0.0.1'\}$`},
		{"mod_hostname [-F]", "error: hostname must be"},
	})
}
