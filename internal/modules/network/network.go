// Package network is the execution module that describes this host's interfaces
// and routes, and does arithmetic on addresses.
package network

import (
	"context"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/netinfo"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

// New returns the module's functions.
func New() []*fn.Function {
	doc := fn.Docs("network")
	return []*fn.Function{
		fn.ReadOnly("interfaces", interfaces, doc("Describe every interface.", "interfaces")),
		fn.ReadOnly("interface", ofInterface(inet), doc("Describe an interface's IPv4 addresses.", "interface eth0")),
		fn.ReadOnly("interface_ip", ofInterface(firstAddress), doc("Return an interface's first IPv4 address.", "interface_ip eth0")),
		fn.ReadOnly("hw_addr", ofInterface(hardwareAddress), doc("Return an interface's hardware address.", "hw_addr eth0")),
		fn.ReadOnly("hwaddr", ofInterface(hardwareAddress), doc("Do as network.hw_addr does.", "hwaddr eth0")),
		fn.ReadOnly("ip_addrs", ipAddrs, doc("List the IPv4 addresses.", "ip_addrs cidr=10.0.0.0/8")),
		fn.ReadOnly("ipaddrs", ipAddrs, doc("Do as network.ip_addrs does.", "ipaddrs")),
		fn.ReadOnly("ip_addrs6", ipAddrs6, doc("List the IPv6 addresses.", "ip_addrs6 eth0")),
		fn.ReadOnly("ipaddrs6", ipAddrs6, doc("Do as network.ip_addrs6 does.", "ipaddrs6")),
		fn.ReadOnly("subnets", subnets(netip.Addr.Is4), doc("List the IPv4 subnets that the host is in.", "subnets")),
		fn.ReadOnly("subnets6", subnets(netip.Addr.Is6), doc("List the IPv6 subnets that the host is in.", "subnets6")),
		fn.ReadOnly("in_subnet", inSubnet, doc("Report whether the host has an address in a subnet.", "in_subnet 10.0.0.0/8")),
		fn.ReadOnly("routes", routes, doc("List the routes.", "routes inet")),
		fn.ReadOnly("default_route", defaultRoute, doc("List the default routes.", "default_route")),
		fn.ReadOnly("get_hostname", hostname, doc("Return the host's name.", "get_hostname")),
		fn.ReadOnly("get_fqdn", fqdn, doc("Return the host's fully qualified name.", "get_fqdn")),
		fn.ReadOnly("fqdns", fqdns, doc("List the names that the host's addresses resolve to.", "fqdns")),
		fn.ReadOnly("ip_in_subnet", ipInSubnet, doc("Report whether an address is in a subnet.", "ip_in_subnet 10.1.2.3 10.0.0.0/8")),
		fn.ReadOnly("calc_net", calcNet, doc("Return the subnet of an address.", "calc_net 10.1.2.3 255.255.0.0")),
		fn.ReadOnly("convert_cidr", convertCIDR, doc("Return a subnet's address, mask and broadcast address.", "convert_cidr 10.1.0.0/16")),
		fn.ReadOnly("is_private", ofAddress(isPrivate), doc("Report whether an address is not a public one.", "is_private 10.1.2.3")),
		fn.ReadOnly("is_loopback", ofAddress(netip.Addr.IsLoopback), doc("Report whether an address is a loopback one.", "is_loopback 127.0.0.1")),
		fn.ReadOnly("reverse_ip", ofAddress(reversePointer), doc("Return the name of an address's PTR record.", "reverse_ip 10.1.2.3")),
	}
}

func interfaces(context.Context, *fn.Job, fn.NoArgs) (*value.Dict, error) {
	faces, err := netinfo.Interfaces()
	all := value.NewDict(len(faces))
	for _, face := range faces {
		d := value.DictOf("up", face.Up, "hwaddr", face.MAC)
		if addresses := inet(face); value.Truthy(addresses) {
			d.Set("inet", addresses)
		}
		if addresses := inet6(face); value.Truthy(addresses) {
			d.Set("inet6", addresses)
		}
		all.Set(face.Name, d)
	}
	return all, err
}

func inet(face netinfo.Interface) value.Value {
	addresses := value.NewList()
	for _, p := range face.Addresses {
		if p.Addr().Is4() {
			d := value.DictOf("address", p.Addr().String(), "netmask", netmask(p), "broadcast", nil, "label", face.Name)
			if face.Broadcast && p.Bits() < 31 {
				d.Set("broadcast", lastAddress(p))
			}
			addresses.Append(d)
		}
	}
	return addresses
}

func inet6(face netinfo.Interface) value.Value {
	addresses := value.NewList()
	for _, p := range face.Addresses {
		scope := "global"
		switch address := p.Addr(); {
		case address.Is4():
			continue
		case address.IsLoopback():
			scope = "host"
		case address.IsLinkLocalUnicast():
			scope = "link"
		}
		addresses.Append(value.DictOf("address", p.Addr().String(), "prefixlen", value.Str(p.Bits()), "scope", scope))
	}
	return addresses
}

func firstAddress(face netinfo.Interface) value.Value {
	if address, ok := value.Traverse(inet(face), "0:address", ":"); ok {
		return address
	}
	return ""
}

func hardwareAddress(face netinfo.Interface) value.Value { return face.MAC }

type interfaceArg struct {
	Name string `arg:"iface,required" doc:"The interface."`
}

// ofInterface returns a sentence, not an error, for an unknown interface: templates test for Salt's.
func ofInterface(describe func(netinfo.Interface) value.Value) fn.Body[interfaceArg, value.Value] {
	return func(_ context.Context, _ *fn.Job, a interfaceArg) (value.Value, error) {
		faces, err := netinfo.Interfaces()
		var names []string
		for _, face := range faces {
			if face.Name == a.Name {
				return describe(face), nil
			}
			names = append(names, face.Name)
		}
		return fmt.Sprintf(`Interface "%s" not in available interfaces: "%s"`, a.Name, strings.Join(names, `", "`)), err
	}
}

// named returns the interfaces that match any of the globs, or all if there are none.
func named(globs []string) ([]netinfo.Interface, error) {
	faces, err := netinfo.Interfaces()
	if len(globs) == 0 {
		return faces, err
	}
	globs = strings.Split(strings.Join(globs, ","), ",")
	return slices.DeleteFunc(faces, func(face netinfo.Interface) bool {
		return !slices.ContainsFunc(globs, func(glob string) bool { return pyre.Fnmatch(strings.TrimSpace(glob), face.Name) })
	}), err
}

type addressesArgs struct {
	Interfaces []string `arg:"interface" doc:"Interfaces, or globs over their names; by default all."`
	Loopback   bool     `arg:"include_loopback" doc:"Include loopback addresses."`
	CIDR       string   `arg:"cidr" doc:"Only addresses in this subnet."`
}

func (a addressesArgs) list(keep func(netip.Addr) bool) ([]string, error) {
	var subnet netip.Prefix
	faces, err := named(a.Interfaces)
	if a.CIDR != "" && err == nil {
		subnet, err = parsePrefix(a.CIDR)
	}
	return netinfo.Addresses(faces, func(address netip.Addr) bool {
		return keep(address) && (a.Loopback || !address.IsLoopback()) && (a.CIDR == "" || subnet.Contains(address))
	}), err
}

type ipAddrsArgs struct {
	addressesArgs
	Type string `arg:"type" doc:"Only public or only private addresses."`
}

func ipAddrs(_ context.Context, _ *fn.Job, a ipAddrsArgs) ([]string, error) {
	if a.Type != "" && a.Type != "public" && a.Type != "private" {
		return nil, fmt.Errorf("type must be public or private, not '%s'", a.Type)
	}
	return a.list(func(address netip.Addr) bool {
		return address.Is4() && (a.Type == "" || isPrivate(address) == (a.Type == "private"))
	})
}

func ipAddrs6(_ context.Context, _ *fn.Job, a addressesArgs) ([]string, error) {
	return a.list(netip.Addr.Is6)
}

func inSubnet(_ context.Context, _ *fn.Job, a cidrArg) (bool, error) {
	addresses, err := addressesArgs{CIDR: a.CIDR}.list(netip.Addr.IsValid)
	return len(addresses) > 0, err
}

type subnetsArgs struct {
	Interfaces []string `arg:"interfaces" doc:"Interfaces; by default all."`
}

func subnets(inFamily func(netip.Addr) bool) fn.Body[subnetsArgs, []string] {
	return func(_ context.Context, _ *fn.Job, a subnetsArgs) (texts []string, _ error) {
		faces, err := named(a.Interfaces)
		var found []netip.Prefix
		for _, face := range faces {
			for _, p := range face.Addresses {
				if inFamily(p.Addr()) && !p.Addr().IsLoopback() {
					found = append(found, p.Masked())
				}
			}
		}
		slices.SortFunc(found, func(a, b netip.Prefix) int { return a.Addr().Compare(b.Addr()) })
		for _, p := range slices.Compact(found) {
			texts = append(texts, p.String())
		}
		return texts, err
	}
}

type familyArg struct {
	Family string `arg:"family" doc:"inet or inet6; by default both."`
}

func routes(ctx context.Context, _ *fn.Job, a familyArg) (*value.List, error) {
	return a.routes(ctx, false)
}

func defaultRoute(ctx context.Context, _ *fn.Job, a familyArg) (*value.List, error) {
	return a.routes(ctx, true)
}

func (a familyArg) routes(ctx context.Context, onlyDefault bool) (*value.List, error) {
	if a.Family != "" && a.Family != "inet" && a.Family != "inet6" {
		return nil, fmt.Errorf("family must be inet or inet6, not '%s'", a.Family)
	}
	table, err := netinfo.HostTables("").Routes(ctx)
	found := value.NewList()
	for _, r := range table {
		family, destination, mask, flags := "inet6", r.Destination.String(), "", "UG"
		if r.Destination.Addr().Is4() {
			family, destination, mask = "inet", r.Destination.Addr().String(), netmask(r.Destination)
		}
		if r.Gateway.IsUnspecified() {
			flags = "U"
		}
		if (a.Family == "" || a.Family == family) && (!onlyDefault || r.Destination.Bits() == 0) {
			found.Append(value.DictOf("addr_family", family, "destination", destination, "gateway", r.Gateway.String(),
				"netmask", mask, "flags", flags, "interface", r.Interface))
		}
	}
	return found, err
}

func hostname(context.Context, *fn.Job, fn.NoArgs) (string, error) { return os.Hostname() }

func fqdn(ctx context.Context, _ *fn.Job, _ fn.NoArgs) (string, error) {
	name, err := os.Hostname()
	return netinfo.FQDN(ctx, name), err
}

func fqdns(ctx context.Context, _ *fn.Job, _ fn.NoArgs) (*value.Dict, error) {
	faces, err := netinfo.Interfaces()
	return value.DictOf("fqdns", value.Strings(netinfo.FQDNs(ctx, faces))), err
}
