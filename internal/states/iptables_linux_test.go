//go:build integration

package states_test

import "testing"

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
		{name: "ipv6", state: "iptables.append {name: six, family: ipv6, chain: INPUT, s: '::1', j: ACCEPT}", check: "ip6tables -C INPUT -s ::1 -j ACCEPT"},
		{name: "policy", state: "iptables.set_policy {name: closed, chain: FORWARD, policy: DROP, save: /etc/saved/rules}", check: "grep -q '^:FORWARD DROP' /etc/saved/rules"},
		{name: "deleted", state: "iptables.delete {name: http, " + web + "}", check: "! iptables -S | grep 443"},
		{name: "jump to no chain", state: "iptables.delete {name: old, chain: INPUT, jump: gone}", changes: "{}"},
		{name: "misspelt", state: "iptables.delete {name: typo, chain: web, sorce: 10.0.0.1}", refusal: "--sorce"},
		{name: "option for a chain", state: "iptables.flush {name: x, chain: --help}", refusal: "not a chain"},
		{name: "built in", state: "iptables.chain_absent {name: INPUT}", refusal: "built in"},
		{name: "no chain", state: "iptables.chain_absent {name: web}", check: "! iptables -S | grep web"},
		{name: "flush", state: "iptables.flush {name: all, table: nat}", repeats: true, check: "! iptables -t nat -S | grep DNAT"},
	})
}
