//go:build integration

package states_test

import (
	"testing"

	"github.com/brine-project/brine/internal/modules/firewalld"
	"github.com/brine-project/brine/internal/modules/ipset"
	"github.com/brine-project/brine/internal/modules/nftables"
)

func TestNftables(t *testing.T) {
	if !sandboxed(t) {
		return
	}
	const web = "chain: input, if: lo, match: state, connstate: 'new,established', source: 10.0.0.1/32, proto: tcp, dports: '443,80', counter: true, jump: accept"
	holds := func(text string) string {
		return "nft -s list ruleset | tr -d '\t' | tr '\n' '|' | grep -F '" + text + "'"
	}
	runInOrder(t, []example{
		{name: "no table", state: "nftables.chain_present {name: input}", refusal: "table_present"},
		{name: "table", state: "nftables.table_present {name: filter}", changes: "{locale: filter}"},
		{name: "hook", state: "nftables.chain_present {name: input, table_type: filter, hook: input, priority: -5}", check: holds("hook input priority filter - 5")},
		{name: "chain", state: "nftables.chain_present {name: web}"},
		{name: "respelt", state: "nftables.append {name: http, save: true, " + web + "}", changes: "{locale: http}", check: "grep -q 443 /etc/nftables; nft -c -f /etc/nftables"},
		{name: "with a set", setup: "nft add set ip filter office '{ type ipv4_addr; }'", state: "nftables.insert {name: a, chain: input, saddr: '@office', proto: udp, jump: jump web, comment: 'ours; $(id)'}",
			check: holds(`accept;|ip saddr @office meta l4proto udp jump web comment "ours; $(id)"|iifname`)},
		{name: "several addresses", state: "nftables.append {name: a, chain: web, source: [10.0.0.1, 10.0.0.9], jump: drop}", check: holds("ip saddr { 10.0.0.1, 10.0.0.9 } drop")},
		{name: "policy", state: "nftables.set_policy {name: closed, chain: input, policy: DROP}", check: holds("policy drop")},
		{name: "no hook", state: "nftables.set_policy {name: x, chain: web, policy: drop}", refusal: "no hook"},
		{name: "two commands", state: "nftables.append {name: x, chain: web, jump: 'accept; flush ruleset'}", refusal: "one statement"},
		{name: "misspelt", state: "nftables.delete {name: x, chain: input, jump: acept}", refusal: "syntax error"},
		{name: "deleted", state: "nftables.delete {name: http, " + web + "}", check: "! nft list ruleset | grep 443"},
		{name: "flush", state: "nftables.flush {name: x, chain: input}", repeats: true, check: holds("policy drop;|}")},
		{name: "nothing to flush", state: "nftables.flush {name: x, table: nat, ignore_absence: true}", changes: "{}"},
		{name: "no chain", state: "nftables.chain_absent {name: web}", check: "! nft list ruleset | grep web"},
		{name: "table gone", state: "nftables.table_absent {name: filter}", check: `is "$(nft list ruleset)" ""`},
	})
	h := newTestHost(t, true)
	const in, done, refused = "family: inet, table: t, chain: c", `'result': True`, `'result': False`
	h.calls(nftables.New(h.machine), [][2]string{
		{"version {}", `^'v\d`},
		{"build_rule {family: inet, source: '::1', proto: tcp, dport: '1:9', jump: drop}", `'rule': 'ip6 saddr ::1 tcp dport \{ 1-9 \} drop'`},
		{"new_table {family: inet, table: t}", done},
		{"new_chain {table_type: filter, hook: input, priority: 0, " + in + "}", done},
		{"append {rule: 'tcp dport { ssh } accept', " + in + "}", done},
		{"insert {rule: tcp dport 22 accept, " + in + "}", refused},
		{"get_rule_handle {rule: tcp dport 22 accept, " + in + "}", `'handle': '\d'`},
		{"get_policy {" + in + "}", "'accept'"},
		{"list_tables {family: inet}", `^\[\{'family': 'inet', 'name': 't'`},
		{"save {filename: '@/etc'}", `^'#! nft -f\\n\\ntable inet t \{`},
		{"get_saved_rules {conf_file: '@/etc'}", `^\['table inet t \{\\n'`},
		{"delete {rule: tcp dport 22 accept, " + in + "}", done},
		{"check {rule: tcp dport 22 accept, " + in + "}", refused},
	})
	if plan := h.mustPlan(example{state: "nftables.append {name: x, position: 2, jump: drop, " + in + "}"}, "at the end", true); len(plan.Warnings) != 1 {
		t.Errorf("a position for append earned the warnings %q", plan.Warnings)
	}
}

func TestIpset(t *testing.T) {
	if !sandboxed(t) {
		return
	}
	runInOrder(t, []example{
		{name: "no set", state: "ipset.present {name: x, set_name: office, entry: 10.0.0.1}", refusal: "set_present"},
		{name: "set", state: "ipset.set_present {name: office, set_type: 'hash:net', comment: true, maxelem: 99, counters: true}", changes: "{locale: office}", check: "ipset save | grep 'maxelem 99 counters comment'"},
		{name: "entries", state: `ipset.present {name: staff, set_name: office, entry: [10.0.0.1/32, '10.1.0.0/16 comment "own words"'], comment: a b}`, changes: "{locale: staff}",
			check: `ipset save | grep '10.0.0.1 .*"a b"'; ipset save | grep '/16 .*"own words"'`},
		{name: "option", state: "ipset.present {name: x, set_name: office, entry: -file x}", refusal: "member of a set"},
		{name: "gone", state: "ipset.absent {name: x, set_name: office, entry: [10.1.0.0/16, 10.9.9.9]}", check: "! ipset save | grep 10.1.0.0"},
		{name: "flush", state: "ipset.flush {name: office}", repeats: true, check: "! ipset save | grep ^add"},
		{name: "set gone", state: "ipset.set_absent {name: office}", check: `is "$(ipset save)" ""`},
	})
	h := newTestHost(t, true)
	h.calls(ipset.New(h.machine), [][2]string{
		{"new_set {name: a, set_type: 'bitmap:port', range: 1-99}", "True"},
		{"rename_set {name: a, new_set: b}", "True"},
		{"add {name: b, entry: 22}", "Success"},
		{"add {name: b, entry: 22}", "Warn"},
		{"list_sets {}", `^\[\{'Name': 'b', 'Type': 'bitmap:port'`},
		{"delete {name: b, entry: 22}", "Success"},
		{"check {name: b, entry: 22}", "False"},
		{"check {name: a, entry: 22}", "error: there is no set a"},
	})
}

func TestFirewalld(t *testing.T) {
	if !sandboxed(t) {
		return
	}
	// The daemon is to load no kernel module and set no parameter of the machine's.
	const start = `mount --bind -o ro /proc/sys /proc/sys; mkdir /run/dbus; dbus-daemon --system --fork > /dev/null 2>&1
		sed -i 's/^IPv6_rpfilter=.*/IPv6_rpfilter=no/' /etc/firewalld/firewalld.conf
		firewalld --nofork --nopid > /dev/null 2>&1 &
		for try in $(seq 100); do firewall-cmd --state && exit; sleep 0.2; done; exit 1`
	runInOrder(t, []example{
		{name: "service", setup: start, state: "firewalld.service {name: shop, ports: [8080/tcp]}", changes: "{ports: {old: [], new: [8080/tcp]}}"},
		{name: "zone", state: `firewalld.present {name: lan, default: true, services: [shop], rich_rules: [rule family=ipv4 source address=10.0.0.1 drop]}`,
			check: "firewall-cmd --list-all | tr -d '\n' | grep '^lan.*shop.*10.0.0.1'"},
		{name: "pruned", state: "firewalld.present {name: lan, prune_services: true}", changes: "{services: {old: [shop], new: []}}"},
		{name: "bad forward", state: "firewalld.present {name: lan, port_fwd: ['80']}", refusal: "PORT:TO_PORT"},
	})
	newTestHost(t, true).calls(firewalld.New(), [][2]string{
		{"add_port_fwd {zone: lan, src: 80, dest: 8080, force_masquerade: true}", "'success'"},
		{"list_port_fwd {zone: lan}", `^\[\{'Source port': '80', 'Protocol': 'tcp', 'Destination port': '8080', 'Destination address': ''\}\]$`},
		{"list_all {zone: lan}", `'masquerade': \['yes'\].*'rich rules': \['', 'rule family`},
		{"add_port {zone: lan, port: many}", "error: .*INVALID_PORT"},
	})
}
