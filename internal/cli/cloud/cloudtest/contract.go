package cloudtest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/hosttest"
	"github.com/brine-project/brine/internal/value"
)

// A Contract has what differs from one cloud to the next.
type Contract struct {
	// Profile is YAML.
	Profile string
	// Running and Stopped are the cloud's words for those states.
	Running, Stopped string
	// Image, Size and Location are each in their list, unless they are "".
	Image, Size, Location string
}

// LifeCycle creates, lists, stops, starts and destroys machines, and must leave those that were there.
func (s *Site) LifeCycle(c Contract) {
	s.Profile("small", c.Profile)
	fleet := s.Write("fleet.map", "small:\n{% for n in (1, 10) %}\n  - web{{ n }}: {requires: db1}\n{% endfor %}\n  - db1\n")
	before := s.Machines().Names()
	expect := func(names ...string) *value.Dict {
		s.t.Helper()
		machines := s.Machines()
		if got, want := slices.Sorted(slices.Values(machines.Names())), slices.Sorted(slices.Values(append(names, before...))); !slices.Equal(got, want) {
			s.t.Fatalf("the machines are %v, want %v", got, want)
		}
		return machines
	}
	for list, name := range map[string]string{"images": c.Image, "sizes": c.Size, "locations": c.Location} {
		if offers := s.Run("--list-"+list+" lab", 0).Dict("lab").Dict(s.kind.Name); name != "" && !offers.Has(name) {
			s.t.Errorf("the %s lack %s: %v", list, name, offers.Names())
		}
	}

	s.Answer("n\n", "-m "+fleet, 1, "set to be created:\n  db1\n  web1\n  web10\n")
	expect()
	s.Answer("y\n", "-P -m "+fleet, 0, "web10: created instance")
	first := expect("db1", "web1", "web10")
	s.ExpectKeys("db1 web1 web10")
	s.Run("-m "+fleet, 0, "Already running.")
	s.Run("-p small web1", 0, "Already running.")
	if again := expect("db1", "web1", "web10"); !value.Equal(first, again) {
		s.t.Errorf("a second run changed\n%s\ninto\n%s", value.Repr(first), value.Repr(again))
	}
	s.Run("-F", 0, `"parts"`)
	s.power(c)

	s.Run("-d web1", 1, "set to be destroyed:\n  web1 (", "nothing was done")
	s.Run("-d -y web1", 0, `"key_removed": "web1"`)
	expect("db1", "web10")
	s.ExpectKeys("db1 web10")

	s.failMidway(c)
	expect("db1", "web10", "late")
	s.Run("-d -y late", 0)
	s.Run("-d -y -P -m "+fleet, 0)
	expect()
	s.ExpectKeys("")
}

func (s *Site) power(c Contract) {
	for _, step := range [][2]string{{"stop", c.Stopped}, {"stop", c.Stopped}, {"start", c.Running}, {"reboot", c.Running}} {
		s.Run("-y -a "+step[0]+" web1", 0)
		if all := s.Machines(); all.Dict("web1").Text("state") != step[1] || all.Dict("web10").Text("state") != c.Running {
			s.t.Errorf("after %s of web1, want it %s and web10 %s: %s", step[0], step[1], c.Running, value.Repr(all))
		}
	}
}

// failMidway creates a machine that SSH does not reach, twice, and then finishes it without.
func (s *Site) failMidway(c Contract) {
	s.Profile("shut", fmt.Sprintf("%s\ndeploy_method: ssh\nssh_host: 127.0.0.1\nssh_port: %d\nssh_connect_timeout: 0", c.Profile, hosttest.FreePort()))
	for range 2 {
		left := value.Str(s.Run("-p shut late", 1, "Connection refused", "run this again").Dict("late").Get("left"))
		if id := s.Machines().Dict("late").Text("id"); !strings.Contains(left, "machine "+id+"'") {
			s.t.Errorf("the failure left %s, and reported %s", id, left)
		}
	}
	s.Run("--no-deploy -p shut late", 0, "late: created instance")
	s.Run("-p shut late", 0, "Already running.")
}
