//go:build unix

package states_test

import (
	"testing"

	"github.com/brine-project/brine/internal/modules/ip"
)

const (
	debianGrains = "{os: Debian, os_family: Debian}"
	redHatGrains = "{os: Rocky, os_family: RedHat, osmajorrelease: 9}"
)

func TestDebianNetworkFiles(t *testing.T) {
	const file, others = "etc/network/interfaces", `# ours\nsource interfaces.d/*\n`
	const setup = `mkdir -p etc/network/interfaces.d; printf '` + others + `auto lo en7\niface en7 inet dhcp\n\tmtu 1400\n\niface lo inet loopback\n' > ` + file
	const managed = "network.managed {noifupdown: true, name: en7, "
	examples := []example{
		{name: "same", state: managed + "proto: dhcp, mtu: 1400}", changes: "{}"},
		{name: "in place", state: managed + "proto: static, ipaddr: 10.0.0.2, netmask: 24, dns: [10.0.0.1, 10.0.0.9], ipv6proto: static, ipv6ipaddr: 'fd00::2', ipv6netmask: 64}",
			check: fileHolds(file, others+`auto en7\niface en7 inet static\n    address 10.0.0.2\n    netmask 24\n    dns-nameservers 10.0.0.1 10.0.0.9\n`+
				`iface en7 inet6 static\n    address fd00::2\n    netmask 64\n    dns-nameservers 10.0.0.1 10.0.0.9\nauto lo\n\niface lo inet loopback\n`)},
		{name: "moved", state: managed + "proto: manual, enabled: false, filename: en7, up_cmds: [a b], tso: false}",
			check: fileHolds(file+".d/en7", `iface en7 inet manual\n    offload-tso off\n    up a b\n`) + "; ! grep en7 " + file},
		{name: "bad address", state: managed + "proto: static, ipaddr: 10.0.0.256}", refusal: "ipaddr must be an IPv4 address"},
		{name: "two lines", state: managed + `proto: dhcp, hostname: "a\nup reboot"}`, refusal: "one line"},
		{name: "no method", state: managed + "ipaddr: 10.0.0.2}", refusal: "give proto"},
		{name: "routes", state: "network.routes {name: en7.5, require_reboot: true, routes: [{name: lab, ipaddr: 10.2.0.0, netmask: 16, gateway: 10.0.0.1}]}", changes: "{network_routes: Added interface en7.5 routes.}",
			check: "test -x etc/network/if-up.d/route-en7_5; grep -qx 'ip route del 10.2.0.0/16 via 10.0.0.1 dev en7.5' etc/network/if-down.d/route-en7_5"},
		{name: "shell text for a name", state: "network.routes {name: a|b, routes: [{ipaddr: 10.2.0.0}]}", refusal: "not an interface's name"},
		{name: "shell text", state: "network.routes {name: en7, routes: [{ipaddr: $(id)}]}", refusal: "one word"},
		{name: "system", setup: "; echo web1 > etc/hostname; echo nameserver ::1 > etc/resolv.conf", state: "network.system {name: x, enabled: true, hostname: web1.example.com, search: [a.test, b.test], require_reboot: true}",
			check: fileHolds("etc/resolv.conf", `domain example.com\nnameserver ::1\nsearch a.test b.test\n`) + "; grep -qx CONFIGURE_INTERFACES=yes etc/default/networking"},
	}
	for i := range examples {
		examples[i].grains, examples[i].setup = debianGrains, setup+examples[i].setup
	}
	run(t, examples)
	h := newTestHost(t, false)
	h.sh(setup)
	h.addGrains(debianGrains)
	h.calls(ip.New(ip.Host{View: h.machine}), [][2]string{
		{"get_interface {iface: en7}", `^\['auto en7\\n', 'iface en7 inet dhcp\\n', '    mtu 1400\\n', '\\n'\]$`},
		{"build_bond {iface: b0, mode: 802.3ad, lacp_rate: fast, test: true}", "options b0 mode=4 miimon=100 downdelay=200 updelay=0 lacp_rate=1 ad_select=0 use_carrier=on "},
		{"get_bond {iface: b0}", `^\[\]$`},
	})
}

func TestRedHatNetworkFiles(t *testing.T) {
	const folder, managed = "etc/sysconfig/network-scripts/", "network.managed {noifupdown: true, "
	const system = `mkdir etc/sysconfig; printf 'NETWORKING="yes"\nHOSTNAME="old"\nOWN=1\n' > etc/sysconfig/network`
	examples := []example{
		{name: "plain", state: managed + "name: en7, proto: none, ipaddr: 10.0.0.2, prefix: 24, dns: [10.0.0.1], nickname: $(id)}", changes: "{interface: Added network interface.}",
			check: fileHolds(folder+"ifcfg-en7", `DEVICE="en7"\nNAME="\\$(id)"\nUSERCTL="no"\nTYPE="Ethernet"\nBOOTPROTO="none"\nONBOOT="yes"\nIPADDR="10.0.0.2"\nPREFIX="24"\nPEERDNS="yes"\nNM_CONTROLLED="no"\nDNS1="10.0.0.1"\n`)},
		{name: "bond", state: managed + "name: b0, type: bond, mode: 1, miimon: 50, primary: en7}", check: "grep -q 'mode=1 miimon=50 downdelay=100 use_carrier=0 primary=en7' " + folder + "ifcfg-b0"},
		{name: "unwatched bond", state: managed + "name: b0, type: bond, mode: 1}", refusal: "needs miimon"},
		{name: "outside", state: managed + "name: ../x}", refusal: "not an interface's name"},
		{name: "routes", state: "network.routes {name: en7, require_reboot: true, routes: [{ipaddr: 10.2.0.0/16, metric: 5}, {name: six, ipaddr: 'fd00::/8', gateway: 'fe80::1'}]}",
			check: fileHolds(folder+"route-en7", `\n10.2.0.0/16 dev en7 metric 5\n`) + "; " + fileHolds(folder+"route6-en7", `# six\nfd00::/8 via fe80::1\n`)},
		{name: "system", setup: system, state: "network.system {name: x, hostname: new, nozeroconf: true, require_reboot: true}", check: fileHolds("etc/sysconfig/network", `NETWORKING="yes"\nHOSTNAME="new"\nNOZEROCONF="yes"\n`)},
		{name: "retained", setup: system, state: "network.system {name: x, gateway: 10.0.0.1, retain_settings: true, require_reboot: true}", check: "grep -q OWN etc/sysconfig/network"},
	}
	for i := range examples {
		examples[i].grains = redHatGrains
	}
	run(t, examples)
}
