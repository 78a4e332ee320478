package outline

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/brine-project/brine/internal/device/platform"
)

func ios() *platform.Platform {
	p, _ := (*platform.Set)(nil).Find("ios")
	return p
}

const running = `Building configuration...
version 17.9
hostname r1
no ip domain lookup
!
interface GigabitEthernet1
 description old
 shutdown
interface Loopback0
 mtu 1400
router bgp 65000
 address-family ipv4
  network 192.0.2.0
 exit-address-family
ip access-list extended in
 permit tcp any any
 deny ip any any
ntp server 192.0.2.1 prefer
end
`

func TestMerged(t *testing.T) {
	p := ios()
	before := Parse(p, running)
	for typed, want := range map[string]string{
		running: "",
		"  hostname   r1\n  no ntp server 192.0.2.9\n  interface Loopback0\n    no shutdown": "",
		"hostname r2":                      "-hostname r1\n+hostname r2",
		"no ntp server 192.0.2.1":          "-ntp server 192.0.2.1 prefer",
		"no ntp server 192.0.2":            "",
		"ip domain lookup\nno cdp run":     "-no ip domain lookup\n+no cdp run",
		"no interface Loopback0":           "-interface Loopback0\n- mtu 1400",
		"interface Loopback0\n shutdown\n": " interface Loopback0\n+ shutdown",
		"interface GigabitEthernet1\nno shutdown\ndescription new\nntp server 192.0.2.2": " interface GigabitEthernet1\n- description old\n- shutdown\n+ description new\n+ntp server 192.0.2.2",
		"router bgp 65000\naddress-family ipv4\nnetwork 198.51.100.0\nexit\nbgp always":  " router bgp 65000\n  address-family ipv4\n+  network 198.51.100.0\n+ bgp always",
	} {
		if got := Diff(before, Merged(p, before, ParseTyped(p, Lines(p, typed)))); got != want {
			t.Errorf("%q gives\n%s", typed, got)
		}
	}
}

func TestReplaced(t *testing.T) {
	p := ios()
	before := Parse(p, running)
	after := Replaced(p, before, Parse(p, "ntp server 192.0.2.1 prefer\nhostname r2\nip access-list extended in\n permit tcp any any\n deny ip any any"))
	want := "no router bgp 65000; no interface Loopback0; ip domain lookup; interface GigabitEthernet1; no shutdown; no description; exit; hostname r2"
	if got := strings.Join(Steps(p, before, after), "; "); got != want {
		t.Error(got)
	}
}

func TestAccessListIsRebuiltFromTheFirstDifference(t *testing.T) {
	p := ios()
	before := Parse(p, "ip access-list standard in\n permit a\n deny any")
	after := Replaced(p, before, Parse(p, "ip access-list standard in\n permit a\n permit b\n deny any"))
	if got := strings.Join(Steps(p, before, after), "; "); got != "ip access-list standard in; no deny any; permit b; deny any; exit" {
		t.Error(got)
	}
}

func TestDiffIsEmptyOnlyForTheSame(t *testing.T) {
	p, lines := ios(), rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), 0, 6)
	for seed := range 500 {
		a, b := strings.Join(lines.Example(seed), "\n"), strings.Join(lines.Example(seed/2), "\n")
		diff := "\n" + Diff(Parse(p, a), Parse(p, b))
		if grown := strings.Count(diff, "\n+") - strings.Count(diff, "\n-"); (diff == "\n") != (a == b) || grown != len(strings.Fields(b))-len(strings.Fields(a)) {
			t.Fatalf("%q to %q:%s", a, b, diff)
		}
	}
}

func BenchmarkForesee(b *testing.B) {
	for _, size := range []int{1000, 100000} {
		var text strings.Builder
		for i := range size {
			fmt.Fprintf(&text, "ip route 10.%d.%d.%d 255.255.255.255 Null0\n", i>>16, i>>8&255, i&255)
		}
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				before := Parse(ios(), text.String())
				Diff(before, Merged(ios(), before, Parse(ios(), strings.ReplaceAll(text.String(), "Null0", "Null1"))))
			}
		})
	}
}
