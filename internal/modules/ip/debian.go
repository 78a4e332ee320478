package ip

import (
	"cmp"
	"slices"
	"strings"
)

// stanza writes the part of /etc/network/interfaces for one address family of one interface.
type stanza struct {
	*settings
	options
	version int
}

// own returns the keywords that a setting may have in this family: ipv6mtu comes before mtu.
// An address, a gateway and a method without such a prefix are IPv4's.
func (z *stanza) own(keys ...string) (spellings []string) {
	for _, key := range keys {
		spellings = append(spellings, map[int]string{4: "ipv4", 6: "ipv6"}[z.version]+key)
	}
	if z.version == 6 && slices.Contains([]string{"ipaddr", "gateway", "proto"}, keys[0]) {
		return spellings
	}
	return append(spellings, keys...)
}

// put adds the option called name, from that keyword or others. One that both families share need fit only IPv4.
func (z *stanza) put(name string, f form, keys ...string) {
	spellings := z.own(append(keys, name, strings.ReplaceAll(name, "-", "_"))...)
	specific := slices.ContainsFunc(spellings, func(key string) bool { return strings.HasPrefix(key, "ipv6") && z.given.Has(key) })
	if z.version == 4 || specific || f.fits == nil || f.fits(z.text(spellings...)) {
		z.add(name, z.checked(f, spellings...))
	}
}

func (z *stanza) putAll(f form, names string) {
	for name := range strings.FieldsSeq(names) {
		z.put(name, f)
	}
}

func (z *stanza) addresses() {
	z.put("address", address(z.version), "ipaddr", "addr")
	for _, more := range z.items(z.own("ipaddrs", "addresses", "addrs")...) {
		if versionOf(more) == 0 {
			z.fail("'%s' is not an address", more)
		} else if versionOf(more) == z.version {
			z.add("address", more)
		}
	}
	z.put("netmask", netmask(z.version))
	if z.version == 4 {
		z.put("broadcast", address(4))
		z.put("metric", integer())
	}
	z.put("gateway", address(z.version))
}

// common adds the options that any type of interface has, in Salt's order.
func (z *stanza) common(i Interface) {
	if z.version == 6 {
		z.putAll(integer(), "autoconf privext dhcp")
	}
	z.put("hwaddress", hardware(), "hwaddr")
	if i.Type == "vlan" {
		parent, _, _ := strings.Cut(i.Name, ".")
		z.add("vlan-raw-device", cmp.Or(z.text("vlan-raw-device", "vlan_raw_device"), parent))
	} else {
		z.put("vlan-raw-device", form{})
	}
	z.addresses()
	if z.version == 4 {
		z.putAll(form{}, "pointopoint scope hostname leasehours leasetime vendor client bootfile server endpoint dstaddr local ttl mtu provider unit options")
	} else {
		z.putAll(form{}, "scope media endpoint local ttl mtu")
	}
	if i.Type == "slave" {
		z.add("bond-master", z.require("master", "a slave"))
	}
	z.put("dns-nameservers", form{}, "dns")
	z.put("dns-search", form{}, "search")
	z.putAll(form{}, "wireless-essid wireless-mode wpa-ap-scan wpa-conf wpa-driver wpa-group wpa-key-mgmt wpa-pairwise wpa-proto wpa-psk wpa-roam wpa-ssid")
	if z.version == 6 {
		z.putAll(form{}, "accept_ra preferred-lifetime dad-attempts dad-interval")
	}
}

// sorted adds options under the names that rename gives them, in the order of those.
func (z *stanza) sorted(more options, rename func(string) string) {
	for i := range more {
		more[i].name = rename(more[i].name)
	}
	slices.SortFunc(more, func(a, b option) int { return strings.Compare(a.name, b.name) })
	z.options = append(z.options, more...)
}

func ethtoolName(name string) string {
	switch name {
	case "autoneg":
		return "ethernet-autoneg"
	case "duplex", "speed":
		return "link-" + name
	}
	return "offload-" + name
}

func (z *stanza) bridge() (o options) {
	o.add("ports", z.require("ports", "a bridge"))
	o.add("stp", z.flag("stp", "on", "off"))
	for name := range strings.FieldsSeq("ageing bridgeprio fd gcint hello hw maxage maxwait pathcost portprio waitport") {
		o.add(name, z.text(name))
	}
	return o
}

func (z *stanza) method(i Interface) string {
	methods := oneOf("static", "dhcp", "manual", "loopback", "bootp", "ppp")
	if z.version == 6 {
		methods = oneOf("static", "dhcp", "manual", "loopback", "auto", "v4tunnel", "6to4")
	}
	if z.yesNo(map[int]string{4: "enable_ipv4", 6: "enable_ipv6"}[z.version]) == "no" {
		z.text(z.own("proto")...)
		return ""
	}
	if i.Type == "slave" && z.version == 4 {
		z.text("proto")
		return "manual"
	}
	return z.checked(methods, z.own("proto")...)
}

func (z *stanza) lines(i Interface, ubuntu bool) []string {
	method := z.method(i)
	if method == "" {
		return nil
	}
	z.common(i)
	if i.Type == "bridge" {
		z.sorted(z.bridge(), func(name string) string { return "bridge_" + name })
	} else {
		z.sorted(z.link(), ethtoolName)
	}
	if i.Type == "bond" {
		z.sorted(append(z.debianBond(ubuntu), option{"slaves", z.require("slaves", "a bond")}), func(name string) string { return "bond-" + name })
	}
	for moment := range strings.FieldsSeq("up down pre-up post-up pre-down post-down") {
		for _, command := range z.items(strings.ReplaceAll(moment, "-", "_") + "_cmds") {
			z.add(moment, command)
		}
	}
	return append([]string{"iface " + i.Name + " " + map[int]string{4: "inet", 6: "inet6"}[z.version] + " " + method}, z.each("    %s %s")...)
}

// debianLines returns all that /etc/network/interfaces is to say of an interface.
func debianLines(i Interface, s *settings, ubuntu bool) (lines []string) {
	if i.Enabled {
		lines = append(lines, "auto "+i.Name)
	}
	if s.isSet("hotplug") {
		lines = append(lines, "allow-hotplug "+i.Name)
	}
	stanzas := slices.Concat((&stanza{settings: s, version: 4}).lines(i, ubuntu), (&stanza{settings: s, version: 6}).lines(i, ubuntu))
	if len(stanzas) == 0 {
		s.fail("give proto or ipv6proto, such as static or dhcp")
	}
	return append(lines, stanzas...)
}
