package nr_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/device/devicetest"
)

const actions = `
nornir:
  actions:
    backup: {function: nr.cli, args: [show running-config], kwargs: {match: ntp|hostname}, description: Keep the configuration}
    ports: {function: nr.cli, args: [show ports], kwargs: {dp: load_json}}
    two: [{function: nr.cfg_gen, args: [first]}, {function: nr.cfg_gen, args: [second]}]
    typo: [{function: nr.cfg, args: [logging on]}, {function: nr.clj}]
    loop: {function: nr.do, args: [loop]}
`

func TestActions(t *testing.T) {
	l := newLab(t, actions, devicetest.Script{}, devicetest.Script{})
	l.expect(0, "{'failed': False, 'result': [{'two': {'r2': {'salt_cfg_gen': 'first'}}}, {'two': {'r2': {'salt_cfg_gen': 'second'}}}]}", "nr.do", "two", "FL=r2")
	l.expect(0, "| backup        | Keep the configuration |", "nr.do", "dir", "b*")
	l.expect(1, "{'failed': True, 'result': [{'typo': ...nr.clj...}]}", "nr.do", "typo", "two")
	if l.timesReceived(1, "logging on") > 0 {
		t.Error("an action with a mistake was begun")
	}
	l.expect(1, "no action 'tow'...'second'", "nr.do", "tow", "two", "stop_on_error=False")
	l.expect(1, "{'failed': True...rejected", "nr.do", "ports")
	l.expect(1, "more than 16 deep", "nr.do", "loop")
	l.write("own.sls", "own: {function: nr.cfg_gen, args: ['n {{ 1 + 1 }}']}")
	l.expect(0, "'n 2'", "nr.do", "own", "filepath=salt://own.sls")
}

func TestSavedResults(t *testing.T) {
	l := newLab(t, actions, shows("show ports", `[{"port": "Gi1", "mtu": 1500}, {"port": "Te1", "mtu": 9000}]`), devicetest.Script{})
	l.expect(1, "r2...rejected", "nr.learn", "backup", "ports")
	l.expect(0, `host    filegroup    timestamp...\nr1 ...Te1      9000'`, "nr.find", "ports", "mtu__gt=1500", "FL=r1", "headers=host,filegroup,timestamp,port,mtu")
	l.expect(1, "r2 has nothing saved under 'ports'", "nr.file", "read", "ports")

	l.routers[0].Configure("ntp server a")
	const difference = `+ntp server a\n...'r2': {...: True}`
	l.expect(0, difference, "nr.diff", "backup")
	l.expect(1, "are the same one", "nr.diff", "backup", "last=1,2")
	l.expect(0, difference, "nr.do", "backup", "tf=True", "diff=True")
	l.expect(0, difference, "nr.diff", "backup", "last=1,2")
	l.expect(0, `{'r1': {'show running-config': 'hostname r1\nntp server a'}}`, "nr.file", "read", "backup", "FL=r1")
	l.expect(0, `{'r1': {'show running-config': 'hostname r1'}}`, "nr.file", "read", "backup", "FL=r1", "last=2")
	l.expect(0, "r1      backup            2...r1      ports             1", "nr.file", "ls")

	l.expect(refused, "needs the name", "nr.file", "rm")
	l.expect(0, "backup", "nr.file", "rm", "backup", "FL=r1")
	l.expect(1, "r1 has nothing saved...'r2': {'show running-config'", "nr.file", "read", "backup")

	l.expect(0, "r1", "nr.cfg_gen", "whole", "dump=all")
	dumps, _ := filepath.Glob(filepath.Join(l.dir, "saved", "all__*__nrp.txt"))
	if len(dumps) != 1 {
		t.Fatalf("the dumps are %v", dumps)
	}
	if dumped, _ := os.ReadFile(dumps[0]); !strings.Contains(string(dumped), "'r2': {'salt_cfg_gen': 'whole'}") {
		t.Errorf("the dump is %s", dumped)
	}
}

func TestTheProxysOwnFunctions(t *testing.T) {
	l := newLab(t, "hosts: {r1: {data: {site: {floor: 2}}}}", devicetest.Script{}, devicetest.Script{})
	l.expect(0, "['r2']", "nr.nornir", "hosts", "FX=r1")
	l.expect(0, "{'hosts': {'r1': {'name': 'r1'...'groups': ['lab']...'username': 'ops'...'groups': {'lab'...'defaults'", "nr.nornir", "inventory")
	l.expect(0, "{'r1': {'site.floor': 2}, 'r2': {'site.floor': None}}", "nr.nornir", "inventory", "read_host_data", "keys=site.floor")
	l.expect(0, "[{'r3': True}, {'r2': True}]", "nr.nornir", "inventory", "load", "data=[{call: create, name: r3, platform: frr}, {call: delete, name: r2}]")
	l.expect(0, "{'r1': 'cisco_ios', 'r3': 'frr'}", "nr.nornir", "inventory", "list_hosts_platforms")
	l.expect(refused, "hosts:r3: there is no key 'prt'", "nr.nornir", "inventory", "update_host", "name=r3", "prt=1")

	l.expect(0, "connected", "nr.nornir", "connect", "scrapli", "FL=r1")
	l.expect(0, "'r1': {'connections': [{'connection_name': 'scrapli'...'r3': {'connections': []}", "nr.nornir", "connections")
	l.expect(0, "{'hosts_connections_active': 1}", "nr.nornir", "stats", "hosts_connections_active")
	l.expect(0, "'status': 'closed'", "nr.nornir", "disconnect")
	l.expect(0, "'hosts_connections_active': 0", "nr.nornir", "stats")
	l.expect(refused, "does not support nr.nornir kill", "nr.nornir", "kill")
	l.expect(refused, "does not support nr.netbox", "nr.netbox", "dir")
}
