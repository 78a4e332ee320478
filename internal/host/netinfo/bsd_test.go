//go:build unix

package netinfo

import (
	"fmt"
	"os"
	"testing"
)

func standIn(t *testing.T, program, output string) {
	dir := t.TempDir()
	t.Setenv("PATH", dir+":/usr/bin:/bin")
	if err := os.WriteFile(dir+"/"+program, []byte("#!/bin/sh\ncat <<'END'\n"+output+"\nEND\n"), 0o755); err != nil {
		t.Fatal(err)
	}
}

func TestBSDRoutes(t *testing.T) {
	standIn(t, "netstat", `Routing tables

Internet:
Destination        Gateway            Flags               Netif Expire
default            192.0.2.1          UGScg                 en0
127                127.0.0.1          UCS                   lo0
192.0.2            link#4             UCS                   en0      !
192.0.2.1          0:1:2:3:4:5        UHLWIir               en0   1170
198.51.100.0/25    link#1             U                  vtnet0

Internet6:
Destination                       Gateway                       Flags     Netif Expire
::/96                             link#2                        URS         lo0
default                           fe80::1%vtnet0                UG       vtnet0
::1                               link#2                        UHS         lo0
fe80::%lo0/10                     link#2                        U           lo0`)
	routes, err := BSD{}.Routes(t.Context())
	const want = "[{0.0.0.0/0 192.0.2.1 en0} {127.0.0.0/8 0.0.0.0 lo0} {192.0.2.0/24 0.0.0.0 en0} {198.51.100.0/25 0.0.0.0 vtnet0} " +
		"{::/0 fe80::1 vtnet0} {::1/128 :: lo0} {fe80::/10 :: lo0}]"
	if got := fmt.Sprint(routes); got != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestFreeBSDsWideRoutes(t *testing.T) {
	standIn(t, "netstat", `Routing tables

Internet:
Destination        Gateway            Flags   Nhop#    Mtu      Netif Expire
0.0.0.0            192.0.2.1          UGS         4   1500 vtnet0.1200
192.0.2.0/24       link#3             U           2        vtnet0.1200     30`)
	routes, err := BSD{}.Routes(t.Context())
	if got := fmt.Sprint(routes); got != "[{0.0.0.0/0 192.0.2.1 vtnet0.1200} {192.0.2.0/24 0.0.0.0 vtnet0.1200}]" || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestBSDNeighboursAndWays(t *testing.T) {
	standIn(t, "arp", "? (192.0.2.1) at 0:1b:2:3:4:5 on en0 ifscope [ethernet]\n? (192.0.2.9) at (incomplete) on en0 ifscope [ethernet]")
	if got, err := (BSD{}).Neighbours(t.Context()); fmt.Sprint(got) != "[{192.0.2.1 0:1b:2:3:4:5}]" || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
	standIn(t, "route", "   route to: 198.51.100.7\ndestination: default\n    gateway: 192.0.2.1\n  interface: en0\n      flags: <UP,GATEWAY>")
	if got, err := (BSD{}).WayTo(t.Context(), "198.51.100.7"); got != (Way{Gateway: "192.0.2.1", Interface: "en0"}) || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
}
