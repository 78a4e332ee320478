package fleet

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/device/devicetest"
)

func everyEvent(f *fleettest.Fleet) string {
	return f.Run("salt-run", "--out=json", "event.replay", "1h", "*").Stdout
}

func TestADeltaproxysDevicesTakePartAsServersDo(t *testing.T) {
	boxes := map[string]*devicetest.Device{"a": scriptedIOS(t), "b": scriptedIOS(t)}
	f := proxyFleet(t, map[string]string{"ctl": "proxy: {proxytype: deltaproxy, ids: [a, b]}"})
	f.Daemon(fleettest.Master).Stop()
	f.StartMaster(patient + "\nreactor: [{'salt/beacon/b/napalm/ios/net.arp': [salt://mend.sls]}]")
	f.Write("salt/mend.sls", "mend: {local.net.load_config: [{tgt: {{ data.id }} }, {kwarg: {text: 'ntp server {{ data.data.out[0].ip }}'}}]}")
	for id, box := range boxes {
		f.Write("pillar/"+id+".sls", napalmPillar(box.Login(), "ios", fmt.Sprintf(`
mine_functions: {net.config: []}
beacons: {napalm: [{net.arp: {_kwargs: {interface: Vlan2}, ip: '192'}}, {interval: 3600}]}
schedule: {backup: {function: net.config, hours: 1, run_on_start: true, returner: rawfile_json, return_kwargs: {filename: %q}}}
`, f.Path(id+".json"))))
	}
	proxy := f.StartProxy("ctl", "")
	proxy.AwaitLog("ready for jobs", 3)

	var seen string
	shows := func(what string, look func() string) {
		t.Helper()
		f.Await(what, func() bool { return strings.Contains(look(), "username ops secret ***") })
		seen += look()
	}
	for id := range boxes {
		shows("the mine of "+id, func() string { return f.Run("salt", "a", "mine.get", id, "net.config").Stdout })
		shows("the returner of "+id, func() string { text, _ := os.ReadFile(f.Path(id + ".json")); return string(text) })
	}
	f.Await("the reaction to b's beacon", func() bool { return strings.Contains(boxes["b"].Startup(), "ntp server 192.0.2.3") })
	f.Await("a's beacon", func() bool { return strings.Contains(everyEvent(f), "salt/beacon/a/napalm/ios/net.arp") })
	if strings.Contains(boxes["a"].Running(), "ntp") {
		t.Error("the reaction reached another device")
	}
	if seen += everyEvent(f) + proxy.Log(); strings.Contains(seen, devicetest.Password) || strings.Contains(seen, "enable-word") {
		t.Errorf("a password shows:\n%s", seen)
	}
	expectFailure(t, f, "Salt has this function, and Brine lacks it", "a", "net.traceroute", "192.0.2.1")
}

func TestThePasswordsInAnInventorysFilesShowNowhere(t *testing.T) {
	// Each has the mark "z-q".
	box := devicetest.New(t, devicetest.Script{Password: `z-q"é\1`, Outputs: map[string]string{"show keys": "keys:\nz-q\"é\\1\nz-q2 z-q3 z-q4 z-q5 z-q6 z-q7"}})
	f := proxyFleet(t, nil)
	f.Write("known_hosts", devicetest.KnownHosts(box))
	f.Write("hosts.yaml", fmt.Sprintf(`
r1:
  {hostname: %s, port: %d, username: ops, password: 'z-q"é\1', platform: ios, data: {enable_secret: z-q2}, connection_options: {
    puresnmp: {extras: {community: z-q3, auth: {method: sha1, password: z-q4}, priv: {method: aes, password: z-q5}}},
    http: {extras: {headers: {Authorization: Bearer z-q6, X-Auth-Token: z-q7}}}}}
r2: {hostname: %[1]s, port: %[2]d, username: ops, password: z-q8, platform: ios}
`, devicetest.Host, box.Port()))
	f.Write("pillar/nrp.sls", fmt.Sprintf("proxy: {proxytype: nornir, known_hosts: %s, ssh_config_file: /dev/null, event_progress_all: true,\n"+
		"  inventory: {plugin: SimpleInventory, options: {host_file: %s}}}", f.Path("known_hosts"), f.Path("hosts.yaml")))
	proxy := addProxy(f, "nrp", "log_level: debug")
	for _, words := range [][]string{
		{"nr.nornir", "inventory"},
		{"nr.cli", "show keys", "table=brief"},
		{"nr.cli", "show keys", "dp=to_json"},
		{"nr.cli", "show keys", "dp=to_yaml"},
		{"nr.cli", "bogus {{ host.password }}", "event_failed=True"},
		{"nr.cfg", "username x secret {{ host.password }}", "event_failed=True"},
		{"nr.test", "show keys", "ncontains", "is there {{ host.password }}"},
		{"nr.test", "show keys", "ncontains", "a key {{ host.password }}", "event_failed=True"},
	} {
		if got := f.Run("salt", append([]string{"--timeout=60", "nrp"}, words...)...); strings.Contains(got.Stdout, "z-q") || !strings.Contains(got.Stdout, "***") {
			t.Errorf("%q gave\n%s", words, got.Stdout)
		}
	}
	if rest := everyEvent(f) + proxy.Log() + f.Run("salt", "nrp", "grains.items").Stdout; strings.Contains(rest, "z-q") || !strings.Contains(rest, "task/failed") {
		t.Errorf("the events, the log and the grains are\n%s", rest)
	}
}
