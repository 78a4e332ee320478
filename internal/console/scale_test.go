package console_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/brine-project/brine/internal/console/consoletest"
	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
)

// fleetOf has half its minions named db and half web.
func fleetOf(b *testing.B, postgres string, size int) (*Console, *consoletest.Master, []string) {
	c := consoletest.Start(b, postgres, "")
	m := c.Master("m1", "")
	var census uplink.Census
	var ids []string
	for i := range size {
		ids = append(ids, fmt.Sprintf("%s%05d", []string{"db", "web"}[i%2], i))
		grains := value.DictOf("os", "Debian", "id", ids[i])
		for n := range 100 {
			grains.Set(fmt.Sprint("grain", n), "a value of ordinary size")
		}
		census.Changed = append(census.Changed, uplink.Minion{ID: ids[i], Key: "accepted", Grains: grains})
	}
	consoletest.Must(b, m.Census(b.Context(), census))
	return c, m, ids
}

func runOn(m *consoletest.Master, jid string, ids []string) {
	m.Fire(consoletest.NewJob(jid, "state.apply", ids...))
	for page := range slices.Chunk(ids, 1000) {
		var events []store.Event
		for _, id := range page {
			events = append(events, consoletest.Return(jid, id, "state.apply", stateRun(true, "diff", "+a line"), 0))
		}
		m.Fire(events...)
	}
}

// BenchmarkOpening times, over HTTP, the calls that open the list of minions and a job's results. The limited user has the half that sorts last.
func BenchmarkOpening(b *testing.B) {
	for name, connect := range consoletest.Databases() {
		b.Run(name, func(b *testing.B) { benchmarkOpening(b, connect) })
	}
}

func benchmarkOpening(b *testing.B, connect func(testing.TB) string) {
	for _, size := range []int{100, 10_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			c, m, ids := fleetOf(b, connect(b), size)
			runOn(m, "j", ids)
			for i, u := range []*consoletest.Client{c.Root, c.User("ana", "targets: ['web*']")} {
				name, count := []string{"all", "limited"}[i], fmt.Sprint(size/(i+1))
				u.Call("minions.get_minion_presence", "")
				b.Run(name+"/minions", func(b *testing.B) {
					for b.Loop() {
						u.Call("minions.get_minions", "").Expect("count", count)
					}
				})
				b.Run(name+"/results", func(b *testing.B) {
					for b.Loop() {
						u.Call("cmd.get_cmd_details", "jid: j").Expect("changed", count)
						u.Call("ret.get_returns", "jid: j").Expect("count", count)
					}
				})
			}
			b.Run("after a change to a role", func(b *testing.B) {
				bo := c.User("bo", "desc: changing")
				for n := 0; b.Loop(); n++ {
					c.Root.Call("auth.save_role", fmt.Sprintf("role_name: bo, targets: ['web*', other%d]", n))
					bo.Call("minions.get_minions", "").Expect("count", fmt.Sprint(size/2))
				}
			})
			b.Run("taking a job's returns", func(b *testing.B) {
				for n := 0; b.Loop(); n++ {
					runOn(m, fmt.Sprint("k", n), ids)
				}
			})
		})
	}
}
