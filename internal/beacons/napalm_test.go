package beacons

import (
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/yaml"
)

func TestWhatTheBeaconNapalmLooksFor(t *testing.T) {
	out, _ := yaml.Load("{Gi1: {is_up: false, mtu: 1500, peers: [{name: Core-1}]}, Gi2: {is_up: true, mtu: 9000}}", nil, yaml.Limits{})
	for written, want := range map[string]bool{
		"{'*': {is_up: false}}":                true,
		"{Gi2: {is_up: false}}":                false,
		"{Gi3: {is_up: false}}":                false,
		"{'*': {mtu: '>= 9000'}}":              true,
		"{'*': {is_up: false, mtu: '> 1500'}}": false,
		"{Gi1: {peers: {name: 'core-[0-9]'}}}": true,
		"{Gi1: {peers: [{name: ore}]}}":        false,
		"{Gi1: {mtu: [1400, 1500.0]}}":         true,
	} {
		wanted, _ := yaml.Load(written, nil, yaml.Limits{})
		if matches, err := newMatcher(wanted); err != nil || matches(out) != want {
			t.Errorf("%s should give %v (%v)", written, want, err)
		}
	}
	for _, entry := range []string{"[net.arp: down]", "[net.arp: {ip: '('}]"} {
		if _, err := build(t, nil, "napalm", entry, nil); err == nil || !strings.Contains(err.Error(), "at net.arp") {
			t.Errorf("%s gave %v", entry, err)
		}
	}
}
