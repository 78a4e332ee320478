package grains

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/brine-project/brine/internal/host/netinfo"
	"github.com/brine-project/brine/internal/value"
)

func (c *collector) network() {
	interfaces := sync.OnceValue(func() []netinfo.Interface {
		found, _ := netinfo.Interfaces()
		return found
	})
	byInterface := func(describe func(netinfo.Interface) value.Value) func() value.Value {
		return func() value.Value {
			all := &value.Dict{}
			for _, face := range interfaces() {
				all.Set(face.Name, describe(face))
			}
			return all
		}
	}
	c.SetLazy("hwaddr_interfaces", byInterface(func(face netinfo.Interface) value.Value { return face.MAC }))
	c.SetLazy("ip_interfaces", byInterface(addressesOf(netip.Addr.IsValid)))
	c.SetLazy("ip4_interfaces", byInterface(addressesOf(netip.Addr.Is4)))
	c.SetLazy("ip6_interfaces", byInterface(addressesOf(netip.Addr.Is6)))
	c.SetLazy("ipv4", func() value.Value { return value.Strings(netinfo.Addresses(interfaces(), netip.Addr.Is4)) })
	c.SetLazy("ipv6", func() value.Value { return value.Strings(netinfo.Addresses(interfaces(), netip.Addr.Is6)) })
	c.SetLazy("fqdns", func() value.Value {
		if !c.enabled("enable_fqdns_grains", true) {
			return value.NewList()
		}
		return value.Strings(netinfo.FQDNs(context.Background(), interfaces()))
	})
	c.SetLazy("ip_gw", func() value.Value { return value.Truthy(c.gateway(netip.Addr.IsValid)) })
	c.SetLazy("ip4_gw", func() value.Value { return c.gateway(netip.Addr.Is4) })
	c.SetLazy("ip6_gw", func() value.Value { return c.gateway(netip.Addr.Is6) })
	c.SetLazy("dns", c.resolver)
	c.names(c.Text("nodename"))
}

func addressesOf(keep func(netip.Addr) bool) func(netinfo.Interface) value.Value {
	return func(face netinfo.Interface) value.Value {
		addresses := value.NewList()
		for _, prefix := range face.Addresses {
			if keep(prefix.Addr()) {
				addresses.Append(prefix.Addr().String())
			}
		}
		return addresses
	}
}

func (c *collector) names(hostname string) {
	fqdn := sync.OnceValue(func() string { return netinfo.FQDN(context.Background(), hostname) })
	c.Set("localhost", hostname)
	c.SetLazy("fqdn", func() value.Value { return fqdn() })
	c.SetLazy("host", func() value.Value {
		host, _, _ := strings.Cut(fqdn(), ".")
		return host
	})
	c.SetLazy("domain", func() value.Value {
		_, domain, _ := strings.Cut(fqdn(), ".")
		return domain
	})
	for _, network := range []string{"ip4", "ip6"} {
		c.SetLazy("fqdn_"+network, func() value.Value { return value.Strings(netinfo.Resolve(context.Background(), network, fqdn())) })
	}
}

// gateway returns the default route's gateway, true if it has none, or false without such a route.
func (c *collector) gateway(inFamily func(netip.Addr) bool) value.Value {
	routes, _ := netinfo.HostTables(c.root).Routes(context.Background())
	for _, route := range routes {
		if route.Destination.Bits() == 0 && inFamily(route.Gateway) {
			if route.Gateway.IsUnspecified() {
				return true
			}
			return route.Gateway.String()
		}
	}
	return false
}

// resolver prefers the real servers that systemd-resolved knows to its local stub.
func (c *collector) resolver() value.Value {
	settings := map[string][]string{}
	add := func(key, word string) {
		if !slices.Contains(settings[key], word) {
			settings[key] = append(settings[key], word)
		}
	}
	for line := range strings.Lines(cmp.Or(c.read("/run/systemd/resolve/resolv.conf"), c.read("/etc/resolv.conf"))) {
		if comment := strings.IndexAny(line, "#;"); comment >= 0 {
			line = line[:comment]
		}
		switch words := strings.Fields(line); {
		case len(words) < 2:
		case words[0] == "nameserver" && strings.Contains(words[1], ":"):
			add("nameservers", words[1])
			add("ip6_nameservers", words[1])
		case words[0] == "nameserver":
			add("nameservers", words[1])
			add("ip4_nameservers", words[1])
		case words[0] == "options":
			add("options", words[1])
		default:
			settings[words[0]] = words[1:]
		}
	}
	dns := value.DictOf("domain", cmp.Or(settings["domain"]...))
	for _, key := range []string{"nameservers", "ip4_nameservers", "ip6_nameservers", "sortlist", "search", "options"} {
		dns.Set(key, value.Strings(settings[key]))
	}
	return dns
}
