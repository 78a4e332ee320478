package netinfo

import (
	"context"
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

	"github.com/brine-project/brine/internal/host/proc"
)

// procFS reads Linux's Tables from the folder that it names.
type procFS string

func (p procFS) Routes(context.Context) ([]Route, error) {
	four, err := os.ReadFile(filepath.Join(string(p), "net", "route"))
	if err != nil {
		return nil, fmt.Errorf("reading Linux's routing table: %w", err)
	}
	six, err := os.ReadFile(filepath.Join(string(p), "net", "ipv6_route"))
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

func (p procFS) Neighbours(context.Context) (neighbours []Neighbour, _ error) {
	table, err := os.ReadFile(filepath.Join(string(p), "net", "arp"))
	for line := range strings.Lines(string(table)) { // address, type, flags, hardware address, mask, device
		if words := strings.Fields(line); len(words) == 6 && words[2] != "0x0" {
			neighbours = append(neighbours, Neighbour{Address: words[0], MAC: words[3]})
		}
	}
	return neighbours, err
}

func (procFS) WayTo(ctx context.Context, address string) (Way, error) {
	out, err := proc.Tool("ip", "route", "get", "to", address).Output(ctx)
	return Way{Gateway: wordAfter(out, "via"), Interface: wordAfter(out, "dev"), Source: wordAfter(out, "src")}, err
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
