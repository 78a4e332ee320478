package filters

import (
	"encoding/hex"
	"math/big"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/value"
)

func networkFilters() table {
	is := func(version int) *py.Builtin {
		return py.Def("options", func(c *py.Call) py.Value { return len(matching(c, []py.Value{c.Self}, version)) > 0 })
	}
	keep := func(version int) *py.Builtin {
		return py.Def("options", func(c *py.Call) py.Value { return eachAddress(c, version, value.NewList(), address.text) })
	}
	describe := func(by func(*py.Call, address) py.Value) *py.Builtin {
		return py.Def("options version", func(c *py.Call) py.Value {
			return eachAddress(c, c.IntOr(1, 0), nil, func(a address) py.Value { return by(c, a) })
		})
	}
	return table{
		"is_ip": is(0), "is_ipv4": is(4), "is_ipv6": is(6),
		"ipaddr": keep(0), "ipv4": keep(4), "ipv6": keep(6),

		"filter_by_networks": py.Def("networks", filterByNetworks),
		"ip_host":            describe(func(_ *py.Call, a address) py.Value { return a.withLength() }),
		"ipwrap":             py.Def("", wrapAddresses),
		"mac_str_to_bytes":   py.Def("", macToBytes),
		"network_hosts":      describe(networkHosts),
		"network_size":       describe(func(_ *py.Call, a address) py.Value { return networkSize(a) }),
	}
}

// address is an IP address, perhaps written with its network's length or mask.
type address struct {
	netip.Addr
	bits      int
	hasLength bool
}

func parseAddress(v py.Value) (address, bool) {
	text, _ := py.AsText(v)
	host, length, hasLength := strings.Cut(text, "/")
	addr, err := netip.ParseAddr(host)
	if err != nil || !hasLength {
		return address{addr, addr.BitLen(), false}, err == nil
	}
	if mask, err := netip.ParseAddr(length); err == nil && mask.Is4() && addr.Is4() {
		bits, size := net.IPMask(mask.AsSlice()).Size()
		return address{addr, bits, true}, size != 0
	}
	bits, err := strconv.ParseUint(length, 10, 8)
	return address{addr, int(bits), true}, err == nil && int(bits) <= addr.BitLen()
}

func (a address) withLength() string    { return a.String() + "/" + strconv.Itoa(a.bits) }
func (a address) network() netip.Prefix { return netip.PrefixFrom(a.Addr, a.bits).Masked() }

func (a address) text() py.Value {
	if a.hasLength {
		return a.withLength()
	}
	return a.String()
}

func (a address) within(networks string) bool {
	return slices.ContainsFunc(strings.Fields(networks), func(network string) bool {
		return netip.MustParsePrefix(network).Contains(a.WithZone(""))
	})
}

// isPrivate is Python's notion: any address that IANA lists as not globally reachable.
func (a address) isPrivate() bool {
	return a.within(`0.0.0.0/8 10.0.0.0/8 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24
		192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4
		::/127 ::ffff:0:0/96 64:ff9b:1::/48 100::/64 2001::/23 2001:db8::/32 2002::/16 fc00::/7 fe80::/10`)
}

// is reports whether a has the named quality. Salt passes over a name that it does not know.
func (a address) is(quality string) bool {
	switch quality {
	case "global", "public":
		return !a.isPrivate()
	case "private":
		return a.isPrivate()
	case "link-local", "link_local", "linklocal", "ll":
		return a.IsLinkLocalUnicast()
	case "loopback", "lo":
		return a.IsLoopback()
	case "multicast":
		return a.IsMulticast()
	case "reserved":
		return a.within("240.0.0.0/4") || a.Is6() && !a.within("2000::/3 fc00::/7 fe80::/9 ff00::/8")
	case "site-local", "site_local", "sl":
		return a.within("fec0::/10")
	case "unspecified":
		return a.IsUnspecified()
	}
	return true
}

// matching returns the items that are addresses of that version (0 for both)
// with the qualities in argument 0. Those of IPv4 come first.
func matching(c *py.Call, items []py.Value, version int) []address {
	const stepsPerAddress = 50
	var found []address
	qualities := strings.Split(c.TextOr(0, ""), ",")
	for _, item := range items {
		c.Step(stepsPerAddress * len(qualities))
		a, ok := parseAddress(py.Defined(item))
		if ok && (version == 0 || a.Is4() == (version == 4)) &&
			!slices.ContainsFunc(qualities, func(quality string) bool { return !a.is(strings.TrimSpace(quality)) }) {
			found = append(found, a)
		}
	}
	slices.SortStableFunc(found, func(a, b address) int { return a.BitLen() - b.BitLen() })
	return found
}

// eachAddress converts one address, or those of a list. A list without any gives empty, and anything else None.
func eachAddress(c *py.Call, version int, empty py.Value, convert func(address) py.Value) py.Value {
	items, isList := []py.Value{c.Self}, false
	switch c.Self.(type) {
	case *value.List, value.Tuple, *py.Generator:
		items, isList = c.Items(c.Self), true
	}
	var converted []py.Value
	for _, a := range matching(c, items, version) {
		converted = c.Append(converted, convert(a))
	}
	switch {
	case isList && len(converted) == 0:
		return empty
	case isList:
		return value.NewList(converted...)
	case len(converted) == 0:
		return nil
	}
	return converted[0]
}

func networkSize(a address) py.Value {
	return value.Int(new(big.Int).Lsh(big.NewInt(1), uint(a.BitLen()-a.bits)))
}

// networkHosts leaves out the network's own address, and IPv4's broadcast address, unless there are no others.
func networkHosts(c *py.Call, a address) py.Value {
	size, _ := py.AsIndex(networkSize(a))
	c.AllocEach(size, 4*py.ItemSize)
	host := a.network().Addr()
	if size > 2 {
		if host, size = host.Next(), size-1; a.Is4() {
			size--
		}
	}
	hosts := make([]py.Value, size)
	for i := range hosts {
		c.Step(2)
		hosts[i], host = host.String(), host.Next()
	}
	return value.NewList(hosts...)
}

func bracketed(v py.Value) py.Value {
	if a, ok := parseAddress(v); ok && a.Is6() {
		return "[" + value.Str(a.text()) + "]"
	}
	return v
}

func wrapAddresses(c *py.Call) py.Value {
	if _, isList := value.Sequence(c.Self); !isList {
		return bracketed(c.Self)
	}
	items := c.Items(c.Self)
	for i, item := range items {
		items[i] = bracketed(item)
	}
	return value.NewList(items...)
}

func filterByNetworks(c *py.Call) py.Value {
	if c.Arg(0) == nil {
		return c.Self
	}
	mustParse := func(v py.Value) address {
		a, ok := parseAddress(py.Defined(v))
		if !ok {
			py.Raise("%s is not an IP address or network", c.Repr(v))
		}
		return a
	}
	networks := c.Items(c.Arg(0))
	inside := func(addresses py.Value) py.Value {
		var kept []py.Value
		for item := range c.Each(addresses) {
			for network := range c.Each(value.Tuple(networks)) {
				if mustParse(network).network().Contains(mustParse(item).Addr) {
					kept = c.Append(kept, item)
				}
			}
		}
		return value.NewList(kept...)
	}
	byInterface, ok := c.Self.(*value.Dict)
	if !ok {
		return inside(c.Self)
	}
	filtered := c.NewDict(byInterface.Len())
	for name, addresses := range byInterface.All() {
		filtered.Set(name, inside(addresses))
	}
	return filtered
}

func macToBytes(c *py.Call) py.Value {
	const size = 6
	text := c.SelfText()
	if len(text) == 3*size-1 {
		text = strings.ReplaceAll(text, text[2:3], "")
	}
	data, err := hex.DecodeString(text)
	if err != nil || len(data) != size {
		py.Raise("%s is not a MAC address", c.Repr(c.Self))
	}
	return value.Bytes(data)
}
