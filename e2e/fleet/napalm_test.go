package fleet

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/device/devicetest"
)

func napalmPillar(l device.Login, driver, more string) string {
	return fmt.Sprintf("proxy:\n  proxytype: napalm\n  driver: %s\n  host: %s\n  username: %s\n  passwd: %s\n  known_hosts: %s\n  ssh_config_file: /dev/null\n  optional_args: {port: %d, secret: enable-word}\n%s",
		driver, l.Host, l.Username, l.Password, l.SSH.KnownHosts, l.Port, more)
}

type netLoad struct {
	Result            bool
	Comment, Diff     string
	AlreadyConfigured bool   `json:"already_configured"`
	LoadedConfig      string `json:"loaded_config"`
	CommitID          string `json:"commit_id"`
}

type netState struct {
	Result  *bool
	Comment string
	Changes map[string]string
}

func applyOne(t *testing.T, f *fleettest.Fleet, id string, words ...string) (only netState) {
	t.Helper()
	for _, only = range everyResult[map[string]netState](t, f, append([]string{id, "state.apply"}, words...)...)[id] {
		return only
	}
	t.Fatalf("%v ran no state", words)
	return only
}

func expectOutput(t *testing.T, f *fleettest.Fleet, want string, words ...string) {
	t.Helper()
	got := f.Run("salt", append([]string{"--timeout=60", "--static", "--out=json", "--out-indent=-1"}, words...)...)
	if got.Status != 0 || !strings.Contains(got.Stdout, want) {
		t.Errorf("%v gave %+v, want %s", words, got, want)
	}
}

func scriptedIOS(t *testing.T) *devicetest.Device {
	return devicetest.New(t, devicetest.Script{Secret: "enable-word", Config: "username ops secret " + devicetest.Password, Outputs: map[string]string{
		"show version":            "Cisco IOS Software, Version 15.2(4)\nr1 uptime is 2 minutes\nProcessor board ID FTX1",
		"show ip interface brief": "Vlan1  192.0.2.1  YES NVRAM  up  up",
		"show arp":                "Internet  192.0.2.2  1  0000.5e00.5302  ARPA  Vlan1\nInternet  192.0.2.3  1  0000.5e00.5303  ARPA  Vlan2",
	}})
}

func TestANapalmProxyReadsItsDevice(t *testing.T) {
	box := scriptedIOS(t)
	f := proxyFleet(t, map[string]string{"r1": napalmPillar(box.Login(), "ios", "")})
	f.Write("salt/fsm/index", "Template, Hostname, Platform, Command\n\narp.textfsm, .*, cisco_ios, sh[[ow]] arp\n")
	f.Write("salt/fsm/arp.textfsm", "Value IP (\\S+)\n\nStart\n  ^Internet\\s+${IP} -> Record\n")
	f.Write("salt/backup.sls", f.Path("backups/r1.cfg")+": {netconfig.saved: [{makedirs: true}]}")
	proxy := addProxy(f, "r1", "")

	expectOutput(t, f, `{"os": "ios", "serial": "FTX1", "uptime": 120.0, "interfaces": ["Vlan1"]}`, "-G", "vendor:Cisco", "grains.item", "os", "serial", "uptime", "interfaces")
	expectOutput(t, f, `{"out": [{"interface": "Vlan2", "mac": "00:00:5E:00:53:03", "ip": "192.0.2.3", "age": 1.0}], "result": true, "comment": ""}`, "r1", "net.arp", "macaddr=0000.5e00.5303")
	expectOutput(t, f, `"hostname": "r1"`, "r1", "napalm.call", "get_facts")
	expectOutput(t, f, `{"show version": "Cisco`, "r1", "napalm.call", "cli", "commands=[show version]")
	for _, how := range []string{"textfsm_path=salt://fsm", "textfsm_template=salt://fsm/arp.textfsm"} {
		expectOutput(t, f, `{"show arp": [{"ip": "192.0.2.2"}, {"ip": "192.0.2.3"}]}`, "r1", "net.cli", "show arp", "textfsm_parse=True", how)
	}
	expectFailure(t, f, "rejected 'show nonsense'", "r1", "net.cli", "show nonsense")
	expectFailure(t, f, "not implemented for the platform cisco_ios", "r1", "napalm.call", "get_optics")
	if shown := f.Run("salt", "r1", "net.config,grains.items", ",").Stdout; !strings.Contains(shown, "username ops") ||
		strings.Contains(shown+proxy.Log(), devicetest.Password) || strings.Contains(shown, "enable-word") {
		t.Errorf("a password shows, or the configuration does not:\n%s", shown)
	}
	if first, second := applyOne(t, f, "r1", "backup"), applyOne(t, f, "r1", "backup"); len(first.Changes) == 0 || len(second.Changes) > 0 ||
		!strings.Contains(string(must(os.ReadFile(f.Path("backups/r1.cfg")))), devicetest.Password) {
		t.Errorf("the backups gave %+v and %+v, or are not whole", first, second)
	}

	if box.Logins() != 1 {
		t.Errorf("it logged in %d times", box.Logins())
	}
	box.Disconnect()
	expectOutput(t, f, `"result": true`, "r1", "net.facts")
	expectOutput(t, f, "Connection restarted!", "r1", "napalm.reconnect", "force=True")
	box.Close()
	expectFailure(t, f, "Cannot execute", "r1", "net.facts")
	expectFailure(t, f, "refused", "r1", "test.ping")
}

func TestANapalmProxyChangesItsDevice(t *testing.T) {
	const line = "ntp server 192.0.2.9"
	box := scriptedIOS(t)
	f := proxyFleet(t, map[string]string{"r1": napalmPillar(box.Login(), "ios", "  always_alive: false")})
	f.Write("salt/ntp.jinja", "ntp server {{ net }}.{{ last }}\r\n")
	f.Write("salt/ntp.sls", "ntp: {netconfig.managed: [{template_name: salt://ntp.jinja}, {defaults: {net: 192.0.2, last: 1}}, {last: 9}]}")
	f.Write("salt/bad.sls", `bad: {netconfig.managed: [{template_source: "ip routing\nbogus"}]}`)
	addProxy(f, "r1", "")
	before := box.Running()

	expectResult(t, f, netLoad{Result: true, Comment: "Configuration discarded.", Diff: "+" + line, LoadedConfig: line}, "r1", "net.load_config", "text="+line, "test=True", "debug=True")
	expectResult(t, f, netLoad{Result: true, Diff: "+" + line}, "r1", "net.load_template", "salt://ntp.jinja", "context={net: 192.0.2}", "last=9", "commit=False")
	f.Await("the connection to be closed", func() bool { return box.Connections() == 0 })
	expectOutput(t, f, `[true, ""]`, "r1", "net.config_changed")
	expectOutput(t, f, `"result": true`, "r1", "net.discard_config")
	expectOutput(t, f, `{"out": "", "result": true`, "r1", "net.compare_config")
	expectFailure(t, f, "ntp.jinja:1", "r1", "net.load_template", "salt://ntp.jinja")
	expectFailure(t, f, "did you mean 'revert_in'", "r1", "net.load_template", "template_source="+line, "revert_inn=5")
	expectFailure(t, f, "a dry run is test=True", "r1", "net.load_template", "template_source="+line, "dry_run=True")
	expectFailure(t, f, "give only one of", "r1", "net.load_config", "text="+line, "commit_in=5", "revert_in=5")
	expectFailure(t, f, "were undone", "r1", "state.apply", "bad")
	if dry := applyOne(t, f, "r1", "ntp", "test=True"); dry.Result != nil || len(dry.Changes) > 0 || !strings.HasSuffix(dry.Comment, "Configuration diff:\n\n+"+line) {
		t.Errorf("the dry run gave %+v", dry)
	}
	if box.Running() != before || slices.Contains(box.Received(), line) {
		t.Fatalf("something was changed: %q", box.Received())
	}

	first := applyOne(t, f, "r1", "ntp", "pillar={revert_in: 1h}")
	if !strings.HasPrefix(first.Comment, "Configuration changed!\n") || first.Changes["diff"] != "+"+line {
		t.Errorf("the run gave %+v", first)
	}
	if second := applyOne(t, f, "r1", "ntp"); second.Comment != "Already configured." || len(second.Changes) > 0 {
		t.Errorf("the second run gave %+v", second)
	}
	f.Daemon("r1").Stop()
	addProxy(f, "r1", "")
	f.Write("salt/confirm.sls", "'"+first.Changes["commit_id"]+"': netconfig.commit_confirmed")
	if confirmed := applyOne(t, f, "r1", "confirm"); !strings.HasSuffix(confirmed.Comment, " confirmed.") || !strings.Contains(box.Startup(), line) {
		t.Errorf("confirming gave %+v", confirmed)
	}
	expectFailure(t, f, "Unable to find commit", "r1", "net.confirm_commit", first.Changes["commit_id"])

	expectOutput(t, f, "scheduled commit", "r1", "net.load_config", "text=no "+line, "commit_in=1s")
	f.Await("the timed commit", func() bool { return !strings.Contains(box.Startup(), line) })
	expectOutput(t, f, `"result": true`, "r1", "net.rollback")
	expectResult(t, f, netLoad{Result: true, Comment: "Already configured.", AlreadyConfigured: true}, "r1", "net.load_config", "text="+line)
}

func TestNapalmAndNetmikoUnderADeltaproxy(t *testing.T) {
	const line = "set system ntp server 192.0.2.9"
	ios, junos := scriptedIOS(t), devicetest.New(t, devicetest.Script{Platform: "juniper_junos", Outputs: map[string]string{"show system users": "nobody"}})
	l := junos.Login()
	f := proxyFleet(t, map[string]string{
		"ctl": "proxy: {proxytype: deltaproxy, ids: [a, b, c]}", "a": napalmPillar(ios.Login(), "ios", ""),
		"b": fmt.Sprintf("proxy: {proxytype: netmiko, device_type: juniper_junos, ip: %s, port: %d, username: %s, password: %s, known_hosts: %s, ssh_config_file: /dev/null, fast_cli: true}",
			l.Host, l.Port, l.Username, l.Password, l.SSH.KnownHosts),
		"c": "{}",
	})
	f.StartProxy("ctl", "").AwaitLog("ready for jobs", 4)
	expectResult(t, f, "FTX1", "a", "grains.get", "serial")
	expectResult(t, f, "nobody", "b", "netmiko.send_command", "show system users")
	expectResult(t, f, "nobody", "b", "netmiko.call", "send_command_timing", "show system users", "last_read=30")
	expectFailure(t, f, "syntax error", "b", "netmiko.send_command", "show nonsense")
	expectOutput(t, f, line, "b", "netmiko.send_config", "config_commands=set system ntp server {{ at }}", "context={at: 192.0.2.9}")
	if strings.Contains(junos.Running(), "192.0.2.9") {
		t.Error("it committed unasked")
	}
	expectOutput(t, f, "commit complete", "b", "netmiko.commit")
	expectOutput(t, f, "#", "b", "netmiko.enter_config_mode")
	expectOutput(t, f, "", "b", "netmiko.send_command", "set system ntp server 192.0.2.8")
	expectFailure(t, f, "comment cannot have", "b", "netmiko.commit", `comment=a" at "23:00`)
	expectOutput(t, f, "commit complete", "b", "netmiko.commit")
	expectOutput(t, f, ">", "b", "netmiko.exit_config_mode")
	if running := junos.Running(); !strings.Contains(running, "192.0.2.9") || !strings.Contains(running, "192.0.2.8") {
		t.Errorf("the commits left\n%s", running)
	}

	good := napalmPillar(ios.Login(), "ios", "")
	for _, c := range [][3]string{
		{"driver: ios", "driver: iso", "proxy:driver: there is no platform 'iso'"},
		{"passwd:", "pasword:", "proxy: there is no key 'pasword'"},
		{"  host: 127.0.0.1\n", "", "proxy:host: the device's name or address is missing"},
		{"secret:", "secrte:", "proxy:optional_args: Brine does not support the connection option 'secrte'"},
		{"  driver:", "  jumphost: {port: 22}\n  driver:", "proxy:jumphost: it needs the argument 'hostname'"},
		{"  driver:", "  timeout: soon\n  driver:", "proxy: the option 'timeout' must be a number"},
		{"passwd: ", "passwd: wrong-", "Permission denied"},
	} {
		f.Write("pillar/c.sls", strings.Replace(good, c[0], c[1], 1))
		f.Run("salt", "c", "saltutil.refresh_pillar")
		expectFailure(t, f, c[2], "c", "test.ping")
	}
	f.Write("pillar/c.sls", napalmPillar(ios.Login(), "ours", "  platforms: {ours: {extends: ios}}"))
	f.Run("salt", "c", "saltutil.refresh_pillar")
	expectResult(t, f, map[string]string{"os": "ours", "serial": "FTX1"}, "c", "grains.item", "os", "serial")
}
