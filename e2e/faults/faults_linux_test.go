//go:build integration

package faults

import (
	"context"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/host/hosttest"
)

var (
	seed   = flag.Uint64("seed", 1, "decides the faults and the jobs")
	faults = flag.Int("faults", 10, "how many faults each fleet is given")
)

const (
	// patience is how long a fleet may take to recover, and a client to have its outcomes.
	patience = 3 * time.Minute
	// After each round of so many faults, the fleet must recover.
	round = 50
	// A fault lasts for up to longestFault, though most are short, and the next begins within longestGap.
	longestFault, longestGap = 8 * time.Second, 1500 * time.Millisecond
)

func TestMain(m *testing.M) {
	fleettest.ServeJobs()
	os.Exit(m.Run())
}

func sandboxed(t *testing.T) bool {
	t.Parallel()
	return hosttest.Sandboxed(t, fmt.Sprint("-seed=", *seed), fmt.Sprint("-faults=", *faults))
}

func TestMastersOnPostgreSQL(t *testing.T) {
	if sandboxed(t) {
		startFleet(t, 3, failover, failover, allAtOnce, withoutLink).endure()
	}
}

func TestAMasterOnSQLite(t *testing.T) {
	if sandboxed(t) {
		startFleet(t, 1, allAtOnce, withoutLink).endure()
	}
}

// endure gives the fleet its faults under a stream of jobs, and checks the history.
func (f *fleet) endure() {
	began, random := time.Now(), rand.New(rand.NewPCG(*seed, 1<<32))
	ctx, stop := context.WithCancel(f.t.Context())
	var work sync.WaitGroup
	work.Go(func() { f.streamJobs(ctx, rand.New(rand.NewPCG(*seed, 2<<32))) })
	work.Go(func() { f.watchFiles(ctx) })
	counts := map[string]int{}
	var slowest time.Duration
	var lacking []string
	for first := 0; first < *faults && lacking == nil; first += round {
		f.inflict(random, first, min(first+round, *faults), counts)
		calm := time.Now()
		lacking = f.awaitHealth()
		slowest = max(slowest, time.Since(calm))
	}
	stop()
	work.Wait()
	h := f.conclude()
	h.Lapses = append(h.Lapses, lacking...)
	f.t.Logf("seed %d, %v, slowest recovery %v, faults: %v", *seed, time.Since(began).Round(time.Second), slowest.Round(time.Second), counts)
	f.report(h)
}

// inflict returns once the faults with the numbers from first up to end are over.
func (f *fleet) inflict(random *rand.Rand, first, end int, counts map[string]int) {
	log := must(os.OpenFile(filepath.Join(f.logs, "faults.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600))
	defer log.Close()
	var active sync.WaitGroup
	defer active.Wait()
	for number := first; number < end; number++ {
		fault, length := f.drawFault(random, number), time.Duration(math.Pow(random.Float64(), 3)*float64(longestFault))
		counts[fault.kind]++
		fmt.Fprintln(log, time.Now().Format(time.StampMilli), number, fault.kind, fault.victim, "for", length)
		active.Go(func() {
			defer fault.begin()()
			time.Sleep(length)
		})
		time.Sleep(time.Duration(random.Int64N(int64(longestGap))))
	}
}

func (f *fleet) report(h History) {
	outcomes := map[string]int{}
	for _, p := range h.Published {
		for _, o := range p.Outcomes {
			outcomes[string(o.Kind)]++
		}
	}
	f.t.Logf("%d jobs, outcomes %v, %d acting runs, %d killed, %d stored returns, %d changes of files",
		len(h.Published), outcomes, len(h.Runs), len(h.Killed), len(h.Stored), len(h.Sightings))
	if len(h.Runs) == 0 {
		f.t.Error("no job ran, so nothing was shown")
	}
	for _, b := range Check(h) {
		f.t.Errorf("%s: %s %s", b.Promise, b.Job, b.Detail)
	}
}
