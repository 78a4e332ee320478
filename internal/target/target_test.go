package target_test

import (
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
)

func web1() (target.Minion, target.Options) {
	minion := target.Minion{
		ID: "web1",
		Grains: value.DictOf("os", "Ubuntu", "roles", value.NewList("web", value.DictOf("cache", "redis")), "cpus", 4,
			"listen", "0.0.0.0:80", "site", value.DictOf("rack", "B7"), "ipv4", value.NewList("192.0.2.7")),
		Pillar: value.DictOf("app", value.DictOf("tier", "front")),
	}
	groups := value.DictOf("pair", value.NewList("web1", "db1"), "outer", "N@pair and not db*", "loop", "a or N@loop")
	return minion, target.Options{Nodegroups: groups, RegexTimeout: 50 * time.Millisecond}
}

func TestMatches(t *testing.T) {
	minion, options := web1()
	for expression, want := range map[string]bool{
		"web[0-9]": true, "WEB1": false, "E@w.b": true, "E@eb": false, "L@db1,web1": true,
		"G@os:ubun*": true, "G@os": false, "G@cpus:4": true, "G@roles:web": true, "G@roles:0:web": true,
		"G@roles:cache:redis": true, "G@site:rack": true, "G@site:*:b7": true, "G@*:ubuntu": true,
		"G@listen:0.0.0.0:80": true, "G|@site|rack|b7": true, "P@site:rack:b\\d": true, "P@os:(": false,
		"I@app:tier:fr*": true, "J@app:tier:back": false, "S@192.0.2.0/24": true, "S@192.0.2.8": false,
		"db* or web* and G@os:ubuntu": true, "( db* or web* ) and not G@os:ubuntu": false, "web* not db*": true,
		"N@outer": true, "not N@pair": false,
	} {
		matcher, err := target.Compile("compound", expression, options)
		if err != nil || matcher.Matches(minion) != want {
			t.Errorf("%s: want %t, got error %v", expression, want, err)
		}
	}
}

func TestExactPillarCannotBeGuessed(t *testing.T) {
	minion, options := web1()
	matcher, err := target.Compile("compound_pillar_exact", "I@app:tier:fr*", options)
	if err != nil || matcher.Matches(minion) || !matcher.ReadsPillar || matcher.ReadsGrains {
		t.Errorf("got %+v, %v", matcher, err)
	}
}

func TestRefusals(t *testing.T) {
	_, options := web1()
	for expression, want := range map[string]string{
		"a and": "needs a target where it ends", "a b": "where it has 'b'", "( a": "needs ')'",
		"N@loop": "contains itself", "N@pear": "no node group", "S@nowhere": "neither an address", "R@%x": "not a kind",
	} {
		if _, err := target.Compile("compound", expression, options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", expression, err, want)
		}
	}
}

func FuzzCompound(f *testing.F) {
	f.Add("( G@roles:*:web or N@outer ) and not P|@site|rack|b. or S@::1/64 or L@a,b")
	minion, options := web1()
	f.Fuzz(func(t *testing.T, expression string) {
		matcher, err := target.Compile("compound", expression, options)
		if err != nil {
			return
		}
		opposite, err := target.Compile("compound", "not ( "+expression+" )", options)
		if err != nil || opposite.Matches(minion) == matcher.Matches(minion) {
			t.Errorf("%q and its negation agree (%v)", expression, err)
		}
	})
}
