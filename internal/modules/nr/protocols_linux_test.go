//go:build integration

package nr_test

import (
	"fmt"
	"testing"

	"github.com/brine-project/brine/internal/device/devicetest"
	"github.com/brine-project/brine/internal/device/peertest"
	"github.com/brine-project/brine/internal/host/hosttest"
)

func TestNetconfd(t *testing.T) {
	if !hosttest.Sandboxed(t) {
		return
	}
	hosttest.Shell(t, "")
	login := peertest.Netconfd(t, "")
	l := newLab(t, fmt.Sprintf(`hosts: {r1: {username: root, data: {note: 'R&D <x>'}, connection_options: {
  ncclient: {port: %d, extras: {key_filename: %s, hostkey_verify: false, device_params: {name: default}}},
  scrapli_netconf: {port: %[1]d, extras: {auth_private_key: %[2]s, auth_strict_key: false, transport: paramiko, ssh_config_file: false}}}}}`,
		login.Port, login.Extras.Text("key_filename")), devicetest.Script{})
	l.write("port.xml", `<?xml version="1.0"?>
<config><interfaces xmlns="urn:ietf:params:xml:ns:yang:ietf-interfaces"><interface><name>{{ job_data or host.name }}</name><description>{{ host.note | e }}</description>
<type xmlns:t="urn:ietf:params:xml:ns:yang:iana-if-type">t:ethernetCsmacd</type></interface></interfaces></config>`)
	l.write("port.sls", "a: {nr.task: [plugin: nornir_salt.plugins.tasks.ncclient_call, call: transaction, config: 'salt://port.xml', commit_final_delay: 0, add_details: true]}")
	l.expect(0, "+        <name>r1</name>...'result': None", "state.apply", "port", "test=True")
	l.expect(0, "{'commit_confirmed': '<rpc-reply...<ok/>...'result': True", "state.apply", "port")
	l.expect(0, "'changes': {}...'result': True", "state.apply", "port")
	l.expect(0, "{'r1': {'get_config': '<rpc-reply...R&amp;D &lt;x&gt;", "nr.nc", "get_config", "source=running", "filter=[xpath, /interfaces]")
	l.expect(0, "<name>r1</name>", "nr.nc", "get", "plugin=scrapli", `filter_=<interfaces xmlns="urn:ietf:params:xml:ns:yang:ietf-interfaces"/>`)
	l.expect(0, "['urn:ietf:params:netconf:capability:candidate:1.0']", "nr.nc", "server_capabilities", "capab_filter=*:candidate:*")

	l.expect(1, "{'error': ...default-operation", "nr.nc", "transaction", "config=salt://port.xml", "default_operation=bogus", "edit_arg={test_option: set}")

	l.expect(0, "<ok/>", "nr.nc", "lock")
	l.expect(1, "{'error': ...lock-denied", "nr.nc", "transaction", "config=salt://port.xml", "plugin=scrapli")
	l.expect(0, "'changed': True", "nr.nc", "edit_config", "config=salt://port.xml", "job_data=second", "add_details=True")
	l.expect(0, "'changed': True...<name>second", "nr.nc", "commit", "add_details=True")
	for _, call := range []string{"validate", "discard_changes", "unlock"} {
		l.expect(0, "<ok/>", "nr.nc", call)
	}
	l.expect(0, "module ietf-interfaces", "nr.nc", "get_schema", "identifier=ietf-interfaces")
	l.expect(1, "rejected 'reboot'", "nr.nc", "rpc", "data=<reboot/>")
	l.expect(1, "config is not well-formed XML", "nr.nc", "edit_config", "config=<a>{{ host.note }}</a>")
	l.expect(refused, "must name a datastore", "nr.nc", "lock", "target=a/><b")
	l.expect(refused, "did you mean 'get_config'", "nr.nc", "getconfig")
}

func TestSnmpd(t *testing.T) {
	if !hosttest.Sandboxed(t) {
		return
	}
	hosttest.Shell(t, "")
	l := newLab(t, fmt.Sprintf(`hosts: {r1: {data: {mib: 1.3.6.1.2.1}, connection_options: {puresnmp: {port: %d, password: auth-secret,
  extras: {version: v3, auth: {method: sha1}, priv: {method: aes, password: priv-secret}}}}}}`, peertest.Snmpd(t)), devicetest.Script{})
	for want, words := range map[string][]string{
		"{'r1': {'get': {'1.3.6.1.2.1.1.6.0': 'Rack 4'}}}":                                       {"get", "oid={{ host.mib }}.1.6.0"},
		"{'1.3.6.1.2.1.1.6.0': 'Rack 4', '1.3.6.1.2.1.2.2.1.1.1': '1'}":                          {"multiget", "oids=[1.3.6.1.2.1.1.6.0, 1.3.6.1.2.1.2.2.1.1.1]"},
		"{'getnext': {'1.3.6.1.2.1.1.6.0': 'Rack 4'}}":                                           {"getnext", "oid=1.3.6.1.2.1.1.6"},
		"{'walk': {'1.3.6.1.2.1.2.2.1.1.1': 1":                                                   {"walk", "oid=1.3.6.1.2.1.2.2.1.1"},
		"{'multiwalk': {'1.3.6.1.2.1.1.6.0': 'Rack 4', ...'lo'":                                  {"multiwalk", "oids=1.3.6.1.2.1.1.6,1.3.6.1.2.1.2.2.1.2"},
		"{'bulkwalk': {'1.3.6.1.2.1.2.2.1.2.1': 'lo'":                                            {"bulkwalk", "oids=1.3.6.1.2.1.2.2.1.2"},
		"{'table': {'1.3.6.1.2.1.2.2.1': [{'0': '1', '1': 1, '2': 'lo'":                          {"table", "oid=1.3.6.1.2.1.2.2.1"},
		"{'bulktable': {'1.3.6.1.2.1.2.2': [{'0': '1', '1': 1, '2': 'lo'":                        {"bulktable", "oid=1.3.6.1.2.1.2.2"},
		"{'listing': {'1.3.6.1.2.1.2.2.1.2.1': 'lo'}, 'scalars': {'1.3.6.1.2.1.1.6.0': 'Rack 4'": {"bulkget", "scalar_oids=1.3.6.1.2.1.1.6", "repeating_oids=1.3.6.1.2.1.2.2.1.2", "max_list_size=1"},
	} {
		l.expect(0, want, "nr.snmp", words...)
	}
	l.expect(0, "{'1.3.6.1.2.1.1.4.0': 'noc'}, 'changed': True", "nr.snmp", "set", "oid=1.3.6.1.2.1.1.4.0", "value=noc", "add_details=True")
	l.expect(0, "'changed': False", "nr.snmp", "multiset", "mappings={1.3.6.1.2.1.1.4.0: noc}", "add_details=True")
	l.expect(1, `{'set': "the device rejected 'set 1.3.6.1.2.1.1.6.0': NotWritable"}`, "nr.snmp", "set", "oid=1.3.6.1.2.1.1.6.0", "value=x")
}
