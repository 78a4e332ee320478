package roster

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
)

// scansAtOnce stays well under the usual limit on open files.
const scansAtOnce = 256

type scanOptions struct {
	Ports   value.Value   `arg:"ssh_scan_ports"`
	Timeout time.Duration `arg:"ssh_scan_timeout"`
	Limit   int           `arg:"ssh_scan_limit"`
}

// scan returns entries for the addresses of a target on which one of the ports is open.
func (r Roster) scan(ctx context.Context, expression value.Value) (*value.Dict, error) {
	var o scanOptions
	if err := bind.Decode(r.Opts, &o); err != nil {
		return nil, err
	}
	var ports []uint16
	for _, text := range target.IDs(o.Ports) {
		port, err := strconv.ParseUint(strings.TrimSpace(text), 10, 16)
		if err != nil {
			return nil, diag.Errorf(diag.Config, r.Opts.Pos("ssh_scan_ports"), "'%s' in ssh_scan_ports is not a port", text)
		}
		ports = append(ports, uint16(port))
	}
	addresses, err := addressesOf(target.IDs(expression), o.Limit)
	if err != nil {
		return nil, err
	}
	open, turns := make([]uint16, len(addresses)), make(chan struct{}, scansAtOnce)
	var scans sync.WaitGroup
	for i, address := range addresses {
		turns <- struct{}{}
		scans.Go(func() {
			open[i] = lastOpen(ctx, address, ports, o.Timeout)
			<-turns
		})
	}
	scans.Wait()
	entries := value.NewDict(0)
	for i, address := range addresses {
		if open[i] != 0 {
			entries.Set(address.String(), value.DictOf("host", address.String(), "port", int(open[i])))
		}
	}
	return entries, ctx.Err()
}

// lastOpen takes the last of several, as Salt does. It returns 0 for none.
func lastOpen(ctx context.Context, address netip.Addr, ports []uint16, timeout time.Duration) (open uint16) {
	dialer := net.Dialer{Timeout: timeout}
	for _, port := range ports {
		if conn, err := dialer.DialContext(ctx, "tcp", netip.AddrPortFrom(address, port).String()); err == nil {
			conn.Close()
			open = port
		}
	}
	return open
}

// addressesOf lists addresses, and those of hosts in subnets. Other words are for other rosters.
func addressesOf(words []string, limit int) (addresses []netip.Addr, _ error) {
	for _, word := range words {
		if address, err := netip.ParseAddr(word); err == nil {
			addresses = append(addresses, address)
		}
		subnet, err := netip.ParsePrefix(word)
		if err != nil {
			continue
		}
		first, hostBits := subnet.Masked().Addr(), subnet.Addr().BitLen()-subnet.Bits()
		if hostBits > 30 || len(addresses)+1<<hostBits > limit {
			return nil, fmt.Errorf("%s makes more than the %d addresses that ssh_scan_limit allows", word, limit)
		}
		for address := first; subnet.Contains(address); address = address.Next() {
			reserved := address == first || address.Is4() && !subnet.Contains(address.Next())
			if hostBits < 2 || !reserved {
				addresses = append(addresses, address)
			}
		}
	}
	return addresses, nil
}
