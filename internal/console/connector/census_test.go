package connector

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

// A counter is both ends of a census, and counts what passes.
type counter struct {
	uplink.Console
	Master
	read, told int
}

func (c *counter) Census(_ context.Context, census uplink.Census) error {
	c.told += len(census.Changed) + len(census.Gone)
	return nil
}

func (*counter) Sightings(context.Context, []string) (map[string]Sighting, error) { return nil, nil }

func (c *counter) Grains(_ context.Context, id string) (*value.Dict, error) {
	c.read++
	return value.DictOf("id", id, "reading", c.read), nil
}

// counted returns a connector that has taken its first census of so many minions.
func counted(tb testing.TB, minions int) (*Connector, *counter) {
	keys, ends := pki.Registry{Dir: tb.TempDir()}, &counter{}
	check(tb, keys.Prepare())
	for i := range minions {
		check(tb, os.WriteFile(filepath.Join(keys.Dir, string(pki.Accepted), fmt.Sprint("m", i)), []byte("BEGIN\nkey\nEND"), 0o644))
	}
	c := &Connector{Needs: Needs{Console: ends, Master: ends, Opts: value.DictOf("pki_dir", keys.Dir, "hash_type", "sha256")}}
	c.census = newCensus(c)
	c.census.told = map[string]string{}
	check(tb, c.census.take(tb.Context()))
	return c, ends
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func TestACensusReadsAndSendsOnlyWhatHasChanged(t *testing.T) {
	const minions = censusBatch + 1
	c, ends := counted(t, minions)
	c.Changed("m1")
	check(t, c.census.keys.Move("m2", pki.Accepted, pki.Rejected))
	check(t, c.census.keys.Delete(pki.Accepted, "m3"))
	for range 2 {
		check(t, c.census.take(t.Context()))
	}
	if ends.read != minions+1 || ends.told != minions+3 {
		t.Errorf("after the first census, %d were read and %d sent", ends.read-minions, ends.told-minions)
	}
}

func BenchmarkACensusWithoutChanges(b *testing.B) {
	for _, minions := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(minions), func(b *testing.B) {
			c, _ := counted(b, minions)
			for b.Loop() {
				check(b, c.census.take(b.Context()))
			}
		})
	}
}
