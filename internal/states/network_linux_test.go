//go:build integration

package states_test

import "testing"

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
}
