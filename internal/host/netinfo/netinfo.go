// Package netinfo reads a host's interfaces, routes and names.
package netinfo

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"
)

// lookupTimeout keeps a dead name server from holding up a run for long.
const lookupTimeout = 5 * time.Second

// Interface is a network interface. Each prefix keeps its host bits.
type Interface struct {
	Name, MAC string
	Up        bool
	Broadcast bool
	Addresses []netip.Prefix
}

// Interfaces lists the host's interfaces in the kernel's order.
func Interfaces() ([]Interface, error) {
	devices, err := net.Interfaces()
	if err != nil {
		return nil, fmt.Errorf("listing network interfaces: %w", err)
	}
	interfaces := make([]Interface, 0, len(devices))
	for _, device := range devices {
		addresses, err := device.Addrs()
		if err != nil {
			return nil, fmt.Errorf("reading the addresses of %s: %w", device.Name, err)
		}
		face := Interface{
			Name: device.Name, MAC: device.HardwareAddr.String(),
			Up: device.Flags&net.FlagUp != 0, Broadcast: device.Flags&net.FlagBroadcast != 0,
		}
		if device.Flags&net.FlagLoopback != 0 {
			face.MAC = "00:00:00:00:00:00"
		}
		for _, address := range addresses {
			if prefix, err := netip.ParsePrefix(address.String()); err == nil {
				face.Addresses = append(face.Addresses, prefix)
			}
		}
		interfaces = append(interfaces, face)
	}
	return interfaces, nil
}

// Addresses returns those of the interfaces' addresses that keep accepts, sorted and each once.
func Addresses(interfaces []Interface, keep func(netip.Addr) bool) []string {
	var found []netip.Addr
	for _, face := range interfaces {
		for _, prefix := range face.Addresses {
			if keep(prefix.Addr()) {
				found = append(found, prefix.Addr())
			}
		}
	}
	return texts(found)
}

func texts(addresses []netip.Addr) []string {
	slices.SortFunc(addresses, netip.Addr.Compare)
	var all []string
	for _, address := range slices.Compact(addresses) {
		all = append(all, address.Unmap().String())
	}
	return all
}

// FQDN returns the canonical name of host, from the hosts file or DNS, or else host itself.
func FQDN(ctx context.Context, host string) string {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	if name, err := net.DefaultResolver.LookupCNAME(ctx, host); err == nil && name != "" {
		return strings.TrimSuffix(name, ".")
	}
	return host
}

// Resolve returns the addresses of a name in the network "ip4" or "ip6"; none if it has none.
func Resolve(ctx context.Context, network, name string) []string {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, network, name)
	return texts(addresses)
}

// FQDNs returns the qualified names that the interfaces' addresses resolve back to, sorted.
func FQDNs(ctx context.Context, interfaces []Interface) []string {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	addresses := Addresses(interfaces, func(a netip.Addr) bool { return !a.IsLoopback() })
	answers := make([][]string, len(addresses))
	var lookups sync.WaitGroup
	for i, address := range addresses {
		lookups.Go(func() { answers[i], _ = net.DefaultResolver.LookupAddr(ctx, address) })
	}
	lookups.Wait()
	var names []string
	for _, name := range slices.Concat(answers...) {
		if name = strings.TrimSuffix(name, "."); strings.Contains(name, ".") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
