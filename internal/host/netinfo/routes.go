package netinfo

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"math/bits"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Route is an entry of the kernel's routing table.
type Route struct {
	Destination netip.Prefix
	Gateway     netip.Addr // unspecified for a direct route
	Interface   string
}

// Routes reads the usable routes from Linux's tables in the folder proc, IPv4 first.
func Routes(proc string) ([]Route, error) {
	four, err := os.ReadFile(filepath.Join(proc, "net", "route"))
	if err != nil {
		return nil, fmt.Errorf("reading Linux's routing table: %w", err)
	}
	six, err := os.ReadFile(filepath.Join(proc, "net", "ipv6_route"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // IPv6 may be off
		return nil, fmt.Errorf("reading Linux's routing table: %w", err)
	}
	var routes []Route
	for line := range strings.Lines(string(four)) {
		if f := strings.Fields(line); len(f) > 7 && usable(f[3]) {
			length := bits.OnesCount32(hexNumber(f[7]))
			routes = append(routes, Route{netip.PrefixFrom(address4(f[1]), length), address4(f[2]), f[0]})
		}
	}
	for line := range strings.Lines(string(six)) {
		if f := strings.Fields(line); len(f) > 9 && usable(f[8]) {
			routes = append(routes, Route{netip.PrefixFrom(address6(f[0]), int(hexNumber(f[1]))), address6(f[4]), f[9]})
		}
	}
	return routes, nil
}

// usable is false for the heading too, which is not a number.
func usable(flags string) bool {
	const up, reject = 0x1, 0x200
	return hexNumber(flags)&(up|reject) == up
}

func hexNumber(text string) uint32 {
	n, _ := strconv.ParseUint(text, 16, 32)
	return uint32(n)
}

func address4(text string) netip.Addr {
	return netip.AddrFrom4([4]byte(binary.NativeEndian.AppendUint32(nil, hexNumber(text))))
}

func address6(text string) netip.Addr {
	raw, _ := hex.DecodeString(text)
	address, _ := netip.AddrFromSlice(raw)
	return address
}
