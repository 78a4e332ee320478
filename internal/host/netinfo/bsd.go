package netinfo

import (
	"context"
	"net/netip"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/host/proc"
)

// BSD reads the Tables of FreeBSD and macOS from their programs.
type BSD struct{}

// Routes implements Tables.
func (BSD) Routes(ctx context.Context) (routes []Route, _ error) {
	netstat := proc.Tool("netstat", "-rn")
	if runtime.GOOS == "freebsd" {
		netstat.Args = append(netstat.Args, "-W") // or it cuts the interfaces' names short
	}
	out, err := netstat.Output(ctx)
	var unspecified netip.Addr // of the family whose table this is
	for line := range strings.Lines(out) {
		switch f := strings.Fields(line); {
		case len(f) == 1:
			unspecified = map[string]netip.Addr{"Internet:": netip.IPv4Unspecified(), "Internet6:": netip.IPv6Unspecified()}[f[0]]
		// Left out are those that reject or discard, and macOS's copies of a route for one neighbour or interface.
		case unspecified.IsValid() && len(f) > 3 && strings.Contains(f[2], "U") && !strings.ContainsAny(f[2], "RBWI"):
			gateway, err := netip.ParseAddr(f[1])
			if err != nil || !strings.Contains(f[2], "G") { // such as link#1
				gateway = unspecified
			}
			// Counts may come before the interface, and some may be blank.
			name := slices.IndexFunc(f[3:], func(word string) bool { return strings.Trim(word, "0123456789") != "" })
			if to := destination(f[0], unspecified); to.IsValid() && name >= 0 {
				routes = append(routes, Route{to, gateway.WithZone(""), f[3+name]})
			}
		}
	}
	return routes, err
}

// destination reads netstat's forms: default, fe80::%lo0/64, and macOS's 192.168.1 for 192.168.1.0/24.
func destination(text string, unspecified netip.Addr) netip.Prefix {
	if text == "default" || text == "0.0.0.0" { // the latter in some versions of FreeBSD
		return netip.PrefixFrom(unspecified, 0)
	}
	host, length, _ := strings.Cut(text, "/")
	bits := unspecified.BitLen()
	for ; unspecified.Is4() && strings.Count(host, ".") < 3; bits -= 8 {
		host += ".0"
	}
	if given, err := strconv.Atoi(length); err == nil {
		bits = given
	}
	address, _ := netip.ParseAddr(host) // a bad one gives a prefix that is not valid
	return netip.PrefixFrom(address, bits)
}

// Neighbours implements Tables.
func (BSD) Neighbours(ctx context.Context) (neighbours []Neighbour, _ error) {
	out, err := proc.Tool("arp", "-an").Output(ctx)
	for _, match := range regexp.MustCompile(`\(([\d.]+)\) at ([[:xdigit:]:]+) `).FindAllStringSubmatch(out, -1) {
		neighbours = append(neighbours, Neighbour{Address: match[1], MAC: match[2]})
	}
	return neighbours, err
}

// WayTo implements Tables. These systems do not tell the source.
func (BSD) WayTo(ctx context.Context, address string) (Way, error) {
	route := proc.Tool("route", "-n", "get", address)
	if strings.Contains(address, ":") {
		route = proc.Tool("route", "-n", "get", "-inet6", address)
	}
	out, err := route.Output(ctx)
	return Way{Gateway: wordAfter(out, "gateway:"), Interface: wordAfter(out, "interface:")}, err
}
