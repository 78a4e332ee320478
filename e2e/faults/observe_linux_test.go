//go:build integration

package faults

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/store/open"
	"github.com/brine-project/brine/internal/value"
)

func digest(content []byte) string {
	return fmt.Sprintf("%d bytes, %.6x", len(content), sha256.Sum256(content))
}

// watchFiles reads the managed files over and over, and notes each change, until ctx ends.
func (f *fleet) watchFiles(ctx context.Context) {
	last := map[string]string{}
	for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		for _, minion := range f.minions {
			path := minion.disk("managed")
			content, err := os.ReadFile(path)
			if _, existed := last[path]; errors.Is(err, fs.ErrNotExist) && !existed || existed && last[path] == string(content) {
				continue
			}
			last[path] = string(content)
			f.note(func(h *History) { h.Sightings = append(h.Sightings, Sighting{path, digest(content)}) })
		}
	}
}

// awaitHealth waits until every minion runs a job from every master, and has then sent all that it held. It returns what is lacking.
func (f *fleet) awaitHealth() (lacking []string) {
	for _, master := range f.masters {
		for _, minion := range f.minions {
			probe := client.Command{Target: client.Target{Expression: minion.name}, Calls: []client.Call{f.shell("true")}}
			if !eventually(func() bool {
				return slices.Contains(f.ask(master, probe).Outcomes, Outcome{minion.name, jobs.Returned})
			}) {
				return []string{minion.name + " takes no jobs from " + master.name}
			}
		}
	}
	return f.awaitSpools()
}

// awaitSpools waits for the jobs that are open now. The schedule keeps opening others.
func (f *fleet) awaitSpools() (lacking []string) {
	for _, minion := range f.minions {
		held := minion.spooled()
		if !eventually(func() bool {
			now := minion.spooled()
			held = slices.DeleteFunc(held, func(path string) bool { return !slices.Contains(now, path) })
			return len(held) == 0
		}) {
			lacking = append(lacking, fmt.Sprint(minion.name, " still holds ", held))
		}
	}
	return lacking
}

// conclude completes the history of a fleet that has no more faults or clients.
func (f *fleet) conclude() History {
	runs := f.readWitness() // first, so that each of them is open or stored by now
	lacking := f.awaitHealth()
	ended := f.readWitness()
	f.mu.Lock()
	defer f.mu.Unlock()
	h := f.history
	h.Runs, h.Stored, h.Lapses = ended[:len(runs)], f.readStore(), append(h.Lapses, lacking...)
	return h
}

// readWitness returns the runs in the order in which they began.
func (f *fleet) readWitness() (runs []Run) {
	places := map[Task]int{}
	for line := range strings.Lines(string(must(os.ReadFile(f.witnessPath())))) {
		words := strings.Fields(line)
		task := Task{words[1], words[2]}
		if _, known := places[task]; !known {
			places[task] = len(runs)
			runs = append(runs, Run{Task: task, Scheduled: len(words) > 3})
		}
		if words[0] == "began" {
			runs[places[task]].Began++
		} else {
			runs[places[task]].Ended++
		}
	}
	return runs
}

func (f *fleet) readStore() (stored []Return) {
	ctx, lastWords := context.Background(), regexp.MustCompile(`finished (\d+)`)
	db := must(open.Store(ctx, must(config.Load(config.Master, f.masters[0].configDir(), nil)).Opts))
	defer db.Close()
	ids := map[string]bool{} // a job that was published while the store was down has returns, and no record
	for job, err := range db.Jobs(ctx, time.Time{}, time.Time{}) {
		check(err)
		ids[job.JID] = true
	}
	for _, run := range f.readWitness() {
		ids[run.Job] = true
	}
	for _, p := range f.history.Published {
		ids[p.Job] = true
	}
	for jid := range ids {
		for _, row := range must(db.Returns(ctx, jid)) {
			ret := Return{Task: Task{jid, row.Minion}}
			if found := lastWords.FindStringSubmatch(value.Repr(row.Load.Get("return"))); found != nil {
				ret.Job, ret.Finished = found[1], true
			}
			stored = append(stored, ret)
		}
	}
	return stored
}
