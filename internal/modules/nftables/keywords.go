package nftables

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/value"
)

// keywords are used up as a rule is written from them.
type keywords struct {
	left  *value.Dict
	parts []string
}

// take returns the value of the first of keys that is given. A list is joined by commas.
func (k *keywords) take(keys ...string) (text string) {
	for _, key := range keys {
		given, _ := k.left.Delete(key)
		var items []string
		for _, item := range value.Listed(given) {
			items = append(items, value.Str(item))
		}
		text = cmp.Or(text, strings.Join(items, ", "))
	}
	return text
}

// write adds a pattern with text in place of its %, unless text is empty.
func (k *keywords) write(pattern, text string) {
	if text != "" {
		k.parts = append(k.parts, strings.Replace(pattern, "%", text, 1))
	}
}

// Rule writes a rule in nft's language from keywords such as dport and jump, and names those that have no meaning.
func Rule(family string, given *value.Dict) (rule string, unknown []string, err error) {
	k := &keywords{left: given.Clone()}
	k.take("match", "state") // nft loads what it needs
	k.write("meta iifname %", k.take("if"))
	k.write("meta oifname %", k.take("of"))
	k.write("ct state { % }", k.take("connstate"))
	icmp := k.take("icmp-type")
	k.write("icmp type { % }", icmp)
	k.write("meta pkttype { % }", k.take("pkttype"))
	if _, counted := k.left.Delete("counter"); counted {
		k.write("%", "counter")
	}
	k.address(family, "saddr", k.take("saddr", "source"))
	k.address(family, "daddr", k.take("daddr", "destination"))
	protocol, before := k.take("proto", "protocol"), len(k.parts)
	for _, key := range []string{"dport", "sport", "dports", "sports"} {
		k.write(protocol+" "+strings.TrimSuffix(key, "s")+" { % }", strings.ReplaceAll(k.take(key), ":", "-"))
	}
	if hasPorts := len(k.parts) > before; hasPorts && protocol == "" {
		return "", nil, errors.New("a rule with ports needs proto, such as tcp")
	} else if !hasPorts && icmp == "" {
		k.write("meta l4proto %", protocol)
	}
	k.action()
	return strings.Join(k.parts, " "), k.left.Names(), nil
}

func (k *keywords) address(family, side, address string) {
	header, _ := nftFamily(family)
	if !slices.Contains([]string{"ip", "ip6", "arp"}, header) {
		if header = "ip"; strings.Contains(address, ":") {
			header = "ip6"
		}
	}
	if strings.Contains(address, ",") && !strings.Contains(address, "{") {
		address = "{ " + address + " }"
	}
	k.write(header+" "+side+" %", address)
}

func (k *keywords) action() {
	verdict, rejection := k.take("target", "jump", "j"), k.take("reject-with")
	if rejection == "" || verdict != "reject" {
		k.write("%", verdict)
	}
	k.write("redirect to %", k.take("redirect-to", "to-port", "to-ports"))
	k.write("%", k.take("to-source"))
	k.write("%", k.take("to-destination"))
	k.write("reject with %", rejection)
	k.write(`comment "%"`, strings.ReplaceAll(k.take("comment"), `"`, ""))
}
