package ip

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// The bonding modes that have settings of their own.
const (
	roundRobin = "0"
	balanceXOR = "2"
	lacp       = "4"
)

// bondMode returns the number of the mode.
func (s *settings) bondMode() string {
	names := []string{"balance-rr", "active-backup", "balance-xor", "broadcast", "802.3ad", "balance-tlb", "balance-alb"}
	s.require("mode", "a bond")
	mode := s.checked(oneOf(append(names, "0", "1", "2", "3", "4", "5", "6")...), "mode")
	if number := slices.Index(names, mode); number >= 0 {
		return strconv.Itoa(number)
	}
	return mode
}

func (s *settings) arpTargets() string {
	const most = 16
	targets := s.items("arp_ip_target")
	if len(targets) == 0 || len(targets) > most {
		s.fail("a bond that is watched by ARP needs arp_ip_target, a list of up to %d addresses", most)
	}
	return strings.Join(targets, ",")
}

func (s *settings) aggregation(o *options) {
	rate := s.checked(oneOf("slow", "fast", "0", "1"), "lacp_rate")
	o.add("lacp_rate", cmp.Or(strings.NewReplacer("slow", "0", "fast", "1").Replace(rate), "0"))
	o.add("ad_select", cmp.Or(s.checked(integer(), "ad_select"), "0"))
}

func (s *settings) hashing() string {
	return s.checked(oneOf("layer2", "layer2+3", "layer3+4", "encap2+3", "encap3+4", "vlan+srcmac"), "hashing-algorithm", "xmit_hash_policy")
}

// debianBond returns the options of the bonding driver, with the defaults that Salt writes on Debian.
func (s *settings) debianBond(ubuntu bool) options {
	mode := s.bondMode()
	o := options{{"mode", mode}}
	if mode == roundRobin || mode == balanceXOR {
		o.add("arp_ip_target", s.arpTargets())
		o.add("arp_interval", cmp.Or(s.checked(integer(), "arp_interval"), "250"))
	} else {
		for _, timer := range []option{{"miimon", "100"}, {"downdelay", "200"}, {"updelay", "0"}} {
			o.add(timer.name, cmp.Or(s.checked(integer(), timer.name), timer.text))
		}
		if mode == lacp {
			s.aggregation(&o)
		}
		o.add("primary", s.text("primary"))
		if !ubuntu || mode != "1" {
			o.add("use_carrier", cmp.Or(s.flag("use_carrier", "1", "0"), "on"))
		}
	}
	o.add("xmit_hash_policy", s.hashing())
	return o
}

// redHatBond is debianBond for Red Hat, where a way to watch the links must be given.
func (s *settings) redHatBond() options {
	mode, period := s.bondMode(), s.checked(integer(), "miimon")
	o := options{{"mode", mode}}
	o.add("miimon", period)
	o.add("downdelay", s.checked(integer(), "downdelay"))
	o.add("updelay", s.checked(integer(), "updelay"))
	if milliseconds, _ := strconv.Atoi(period); milliseconds > 0 {
		if s.text("downdelay") == "" {
			o.add("downdelay", strconv.Itoa(2*milliseconds))
		}
		o.add("use_carrier", cmp.Or(s.flag("use_carrier", "1", "0"), "0"))
	}
	if (mode == roundRobin || mode == balanceXOR) && s.given.Has("arp_interval") {
		o.add("arp_interval", s.checked(integer(), "arp_interval"))
		o.add("arp_ip_target", s.arpTargets())
	} else {
		s.require("miimon", "a bond")
	}
	if mode == lacp {
		s.aggregation(&o)
	}
	o.add("primary", s.text("primary"))
	o.add("xmit_hash_policy", s.hashing())
	return o
}
