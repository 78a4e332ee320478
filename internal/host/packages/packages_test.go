package packages

import (
	"cmp"
	"maps"
	"reflect"
	"testing"
)

func TestCompareDebian(t *testing.T) {
	ascending := [][]string{
		{"1.0~~"}, {"1.0~~a"}, {"1.0~rc1"}, {"1.0-0~1"}, {"1.0", "1.00", "0:1.0", "1.0-0"}, {"1.0-1"}, {"1.0-1+b1"}, {"1.0a"}, {"1.0+dfsg"},
		{"1.0-1-1"}, {"1.0.1"}, {"1.9"}, {"1.10"}, {"99999999999999999999999"}, {"1:0.1"}, {"10:0"},
	}
	for i, lefts := range ascending {
		for j, rights := range ascending {
			for _, left := range lefts {
				for _, right := range rights {
					if got := CompareDebian(left, right); got != cmp.Compare(i, j) {
						t.Errorf("CompareDebian(%s, %s) = %d", left, right, got)
					}
				}
			}
		}
	}
}

func TestConstraintsPickAVersion(t *testing.T) {
	offer := Offer{Versions: []string{"1:1.9-1", "1:2.0-1", "1:1.10-2", "1:1.2-1"}}
	for _, c := range []struct {
		Constraint
		want string
	}{
		{Constraint{}, "1:2.0-1"},
		{Constraint{Text: "1.9-1"}, "1:1.9-1"},
		{Constraint{Text: "1.9-1", IgnoreEpoch: new(false)}, ""},
		{Constraint{Text: "1.*"}, "1:1.10-2"},
		{Constraint{Text: ">= 1.2, <1.10"}, "1:1.9-1"},
		{Constraint{Text: "!=2.*"}, "1:1.10-2"},
		{Constraint{Text: "1.2-1", OrNewer: true}, "1:1.2-1"},
		{Constraint{Text: "1.3", OrNewer: true}, "1:2.0-1"},
		{Constraint{Text: "3"}, ""},
	} {
		if got := c.Best(offer, CompareDebian); got != c.want {
			t.Errorf("%+v gave %q, want %q", c.Constraint, got, c.want)
		}
	}
}

func TestParseStatus(t *testing.T) {
	stanza := func(name, status, architecture string) string {
		return "Package: " + name + "\nStatus: " + status + "\nArchitecture: " + architecture + "\nConfig-Version: 0\nVersion: 1\nDescription: x\n Version: 9\n\n"
	}
	got, native := parseStatus(stanza("held", "hold ok installed", "all") + stanza("dpkg", "install ok installed", "arm64") +
		stanza("lib", "install ok installed", "armhf") + stanza("gone", "deinstall ok config-files", "arm64") +
		stanza("broken", "install reinstreq half-installed", "all") + stanza("never", "purge ok not-installed", "all"))
	want := Listing{
		"held": {Version: "1", Held: true}, "dpkg": {Version: "1"}, "lib:armhf": {Version: "1"},
		"gone": {Version: "1", Leftover: true}, "broken": {Version: "1", Leftover: true},
	}
	if native != "arm64" || !maps.Equal(got, want) {
		t.Errorf("got %v on %s", got, native)
	}
}

func TestParsePolicy(t *testing.T) {
	got := parsePolicy(`tool:
  Installed: 1.0
  Candidate: 2.0
  Version table:
     2.0 500
        500 file:/repo ./ Packages
 *** 1.0 100
       1001 file:/pinned ./ Packages
        100 /var/lib/dpkg/status
virtual:
  Installed: (none)
  Candidate: (none)
  Version table:
`)
	if want := map[string]Offer{"tool": {Candidate: "2.0", Versions: []string{"2.0", "1.0"}}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}
