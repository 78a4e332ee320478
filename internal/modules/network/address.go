package network

import (
	"context"
	"encoding/hex"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

type addressArg struct {
	Address string `arg:"ip_addr,required" doc:"An IPv4 or IPv6 address."`
}

type cidrArg struct {
	CIDR string `arg:"cidr,required" doc:"A subnet, such as 10.0.0.0/8."`
}

func parseAddress(text string) (netip.Addr, error) {
	address, err := netip.ParseAddr(text)
	if err != nil {
		return address, fmt.Errorf("'%s' is not an IP address", text)
	}
	return address, nil
}

// parsePrefix reads an address with a length, a dotted mask or neither, and clears its host bits.
func parsePrefix(text string) (netip.Prefix, error) {
	host, length, hasLength := strings.Cut(text, "/")
	address, err := parseAddress(host)
	if err != nil || !hasLength {
		return netip.PrefixFrom(address, address.BitLen()), err
	}
	if mask, err := netip.ParseAddr(length); err == nil {
		if ones, total := net.IPMask(mask.AsSlice()).Size(); total > 0 {
			length = strconv.Itoa(ones)
		}
	}
	prefix, err := netip.ParsePrefix(host + "/" + length)
	if err != nil {
		return prefix, fmt.Errorf("'%s' is not a subnet, such as 10.0.0.0/8 or 10.0.0.0/255.0.0.0", text)
	}
	return prefix.Masked(), nil
}

func netmask(p netip.Prefix) string {
	mask, _ := netip.AddrFromSlice(net.CIDRMask(p.Bits(), p.Addr().BitLen()))
	return mask.String()
}

func lastAddress(p netip.Prefix) string {
	raw := p.Addr().AsSlice()
	for i, mask := range net.CIDRMask(p.Bits(), p.Addr().BitLen()) {
		raw[i] |= ^mask
	}
	last, _ := netip.AddrFromSlice(raw)
	return last.String()
}

func ofAddress[R any](describe func(netip.Addr) R) fn.Body[addressArg, R] {
	return func(_ context.Context, _ *fn.Job, a addressArg) (result R, _ error) {
		address, err := parseAddress(a.Address)
		if err != nil {
			return result, err
		}
		return describe(address), nil
	}
}

// isPrivate is Python's, which takes in every range that is not routed on the internet.
func isPrivate(address netip.Addr) bool {
	return address.IsPrivate() || address.IsLoopback() || address.IsLinkLocalUnicast() || address.IsUnspecified() ||
		slices.ContainsFunc([]string{
			"0.0.0.0/8", "192.0.0.0/24", "192.0.2.0/24", "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24", "240.0.0.0/4",
			"100::/64", "2001::/23", "2001:db8::/32",
		}, func(reserved string) bool { return netip.MustParsePrefix(reserved).Contains(address) })
}

func reversePointer(address netip.Addr) string {
	labels, zone := strings.Split(address.String(), "."), ".in-addr.arpa"
	if address.Is6() {
		labels, zone = strings.Split(hex.EncodeToString(address.AsSlice()), ""), ".ip6.arpa"
	}
	slices.Reverse(labels)
	return strings.Join(labels, ".") + zone
}

type ipInSubnetArgs struct {
	Addresses []string `arg:"ip_addr,required" doc:"An address, or a list of which any may match."`
	cidrArg
}

// ipInSubnet is false for a malformed subnet, as in Salt, which the log then explains.
func ipInSubnet(_ context.Context, job *fn.Job, a ipInSubnetArgs) (bool, error) {
	subnet, malformed := parsePrefix(a.CIDR)
	if malformed != nil {
		job.Log.Error(malformed.Error())
		return false, nil
	}
	for _, text := range a.Addresses {
		if address, err := parseAddress(text); err != nil || subnet.Contains(address) {
			return err == nil, err
		}
	}
	return false, nil
}

type calcNetArgs struct {
	addressArg
	Netmask string `arg:"netmask" doc:"A mask or a length, unless the address has one."`
}

func calcNet(_ context.Context, _ *fn.Job, a calcNetArgs) (string, error) {
	subnet, err := parsePrefix(strings.TrimSuffix(a.Address+"/"+a.Netmask, "/"))
	return subnet.String(), err
}

func convertCIDR(_ context.Context, _ *fn.Job, a cidrArg) (*value.Dict, error) {
	subnet, err := parsePrefix(a.CIDR)
	if err != nil {
		return nil, err
	}
	return value.DictOf("network", subnet.Addr().String(), "netmask", netmask(subnet), "broadcast", lastAddress(subnet)), nil
}
