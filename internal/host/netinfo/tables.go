package netinfo

import (
	"context"
	"net/netip"
	"runtime"
	"slices"
	"strings"
)

// Route is an entry of the kernel's routing table.
type Route struct {
	Destination netip.Prefix
	Gateway     netip.Addr // unspecified for a direct route
	Interface   string
}

// Neighbour is an entry of the ARP table.
type Neighbour struct{ Address, MAC string }

// Way is how an address is reached. A part that does not apply is "".
type Way struct{ Gateway, Interface, Source string }

// Tables are the kernel's tables of routes and neighbours.
type Tables interface {
	// Routes returns the usable ones, IPv4 first.
	Routes(ctx context.Context) ([]Route, error)
	Neighbours(ctx context.Context) ([]Neighbour, error)
	WayTo(ctx context.Context, address string) (Way, error)
}

// HostTables returns this system's Tables. root is put before the paths that they read.
func HostTables(root string) Tables {
	if runtime.GOOS == "darwin" || runtime.GOOS == "freebsd" {
		return BSD{}
	}
	return procFS(root + "/proc")
}

func wordAfter(text, word string) string {
	words := strings.Fields(text)
	if at := slices.Index(words, word); at >= 0 && at+1 < len(words) {
		return words[at+1]
	}
	return ""
}
