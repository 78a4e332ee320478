//go:build integration

package states_test

import (
	"testing"

	"github.com/brine-project/brine/internal/modules/iptables"
	"github.com/brine-project/brine/internal/value"
)

func TestIptables(t *testing.T) {
	if !sandboxed(t) {
		return
	}
	const web = "chain: web, proto: tcp, match: state, connstate: NEW, dports: [80, 443], comment: 'web $(id)', jump: ACCEPT"
	rule := func(chain, number, want string) string {
		return `is "$(iptables -S ` + chain + " " + number + `)" '` + want + "'"
	}
	runInOrder(t, []example{
		{name: "chain", state: "iptables.chain_present {name: web}", changes: "{locale: web}", check: "iptables -S web"},
		{name: "rule", state: "iptables.append {name: http, " + web + "}", changes: "{locale: http}",
			check: rule("web", "1", `-A web -p tcp -m state --state NEW -m multiport --dports 80,443 -m comment --comment "web $(id)" -j ACCEPT`)},
		{name: "saved later", state: "iptables.append {name: http, save: /etc/saved/rules, " + web + "}", check: "grep -q 80,443 /etc/saved/rules; iptables-restore --test /etc/saved/rules"},
		{name: "negated, first", state: "iptables.insert {name: log, chain: web, position: 1, log-prefix: 'not ours: ', if: '!lo', source: not 10.0.0.0/8, target: LOG}",
			check: rule("web", "1", `-A web ! -s 10.0.0.0/8 ! -i lo -j LOG --log-prefix "not ours: "`)},
		{name: "from the end", state: "iptables.insert {name: flags, chain: web, position: -1, proto: tcp, tcp-flags: 'SYN,ACK SYN', jump: DROP}",
			check: rule("web", "2", "-A web -p tcp -m tcp --tcp-flags SYN,ACK SYN -j DROP")},
		{name: "nat", state: "iptables.append {name: nat, table: nat, chain: PREROUTING, to-destination: '10.0.0.1:80', proto: tcp, dport: 8080, jump: DNAT}", check: "iptables -t nat -S | grep -q 10.0.0.1:80"},
		{name: "ipv6", state: "iptables.append {name: six, position: last, family: ipv6, chain: INPUT, s: '::1', j: ACCEPT}", check: "ip6tables -C INPUT -s ::1 -j ACCEPT"},
		{name: "policy", state: "iptables.set_policy {name: closed, chain: FORWARD, policy: DROP, save: /etc/saved/rules}", check: "grep -q '^:FORWARD DROP' /etc/saved/rules"},
		{name: "deleted", state: "iptables.delete {name: http, " + web + "}", check: "! iptables -S | grep 443"},
		{name: "jump to no chain", state: "iptables.delete {name: old, chain: INPUT, jump: gone}", changes: "{}"},
		{name: "misspelt", state: "iptables.delete {name: typo, chain: web, sorce: 10.0.0.1}", refusal: "--sorce"},
		{name: "option for a chain", state: "iptables.flush {name: x, chain: --help}", refusal: "not a chain"},
		{name: "built in", state: "iptables.chain_absent {name: INPUT}", refusal: "built in"},
		{name: "no chain", state: "iptables.chain_absent {name: web}", check: "! iptables -S | grep web"},
		{name: "several", state: "iptables.append {name: x, rules: [{name: a, chain: OUTPUT, d: 10.1.1.1, j: DROP, save: /etc/saved/rules}, {name: b, chain: OUTPUT, d: 10.1.1.2, j: DROP}]}",
			changes: "{locale: [a, b]}", check: "grep -q 10.1.1.2 /etc/saved/rules"},
		{name: "flush", state: "iptables.flush {name: all, table: nat}", repeats: true, check: "! iptables -t nat -S | grep DNAT"},
	})
	h := newTestHost(t, true)
	h.job.Opts().Set("iptables.save_filters", value.NewList("-A OUTPUT"))
	const ssh = `chain: ssh, rule: '! -s 10.0.0.0/8 -p tcp --dport 22 -m comment --comment "far away" -j DROP'`
	h.calls(iptables.New(h.machine), [][2]string{
		{"version {}", `^'v1\.`},
		{"build_rule {chain: INPUT, command: I, position: 2, full: true, proto: tcp, dport: 22, jump: ACCEPT}", `^'iptables --wait -t filter -I INPUT 2 -p tcp --dport 22 --jump ACCEPT'$`},
		{"build_rule {jump: DROP, source: 10.0.0.1, comment: a b}", `^'-m comment --comment "a b" --source 10.0.0.1 --jump DROP'$`},
		{"new_chain {chain: ssh}", "True"},
		{"append {" + ssh + "}", "True"},
		{"insert {position: 1, " + ssh + "}", "False"},
		{"get_rules {}", `'far away': \{'source': \['! 10.0.0.0/8'\], 'protocol': \['tcp'\], 'match': \['tcp', 'comment'\], 'destination_port': \['22'\]`},
		{"save {filename: '@/rules'}", "Saved"},
		{"get_saved_policy {chain: FORWARD, conf_file: '@/rules'}", "'DROP'"},
		{"delete {chain: ssh, position: -1}", "''"},
		{"check {" + ssh + "}", "False"},
		{"delete_chain {chain: ssh}", "True"},
		{"check_chain {chain: ssh}", "False"},
	})
	h.sh("grep -q 'far away' rules; ! grep -e '-A OUTPUT' rules")
}
