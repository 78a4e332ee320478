package faults

import (
	"fmt"
	"slices"

	"github.com/brine-project/brine/internal/jobs"
)

// A Promise is something that no fault may break.
type Promise string

// The promises.
const (
	OneReturn  Promise = "every acting job that a minion finished has exactly one stored return"
	OneRun     Promise = "no job runs twice"
	OneOutcome Promise = "every target has one outcome"
	WholeFiles Promise = "no managed file is ever half-written"
	Recovery   Promise = "the fleet recovers by itself"
)

// A Breach is a broken promise.
type Breach struct {
	Promise Promise
	Job     string // if one is concerned
	Detail  string
}

type checker struct {
	History
	ran      map[Task]bool
	stored   map[Task][]Return
	breaches []Breach
}

// Check returns all that a history breaks. It must have been taken after the fleet had time to recover.
func Check(h History) []Breach {
	c := &checker{History: h, ran: map[Task]bool{}, stored: map[Task][]Return{}}
	for _, ret := range h.Stored {
		c.stored[ret.Task] = append(c.stored[ret.Task], ret)
	}
	for _, run := range h.Runs {
		c.ran[run.Task] = true
		c.checkRun(run)
	}
	for _, p := range h.Published {
		c.checkOutcomes(p)
	}
	for _, seen := range h.Sightings {
		if !slices.Contains(h.Versions, seen.Digest) {
			c.breach(WholeFiles, "", "%s held %s", seen.Path, seen.Digest)
		}
	}
	for _, lapse := range h.Lapses {
		c.breach(Recovery, "", "%s", lapse)
	}
	return c.breaches
}

func (c *checker) breach(promise Promise, job, format string, args ...any) {
	c.breaches = append(c.breaches, Breach{promise, job, fmt.Sprintf(format, args...)})
}

// checkRun lets an error stand for a run that was killed. That error does not say which scheduled run it is for.
func (c *checker) checkRun(run Run) {
	if run.Began > 1 {
		c.breach(OneRun, run.Job, "%s began it %d times", run.Minion, run.Began)
	}
	switch returns, killed := c.stored[run.Task], slices.Contains(c.Killed, run.Task); {
	case len(returns) == 0 && killed && run.Scheduled:
	case len(returns) != 1:
		c.breach(OneReturn, run.Job, "%s ran it, and has %d returns", run.Minion, len(returns))
	case run.Ended > 0 && !returns[0].Finished && !killed:
		c.breach(OneReturn, run.Job, "%s finished it, and its return is an error", run.Minion)
	}
}

// checkOutcomes also holds each outcome to what it means.
func (c *checker) checkOutcomes(p Publication) {
	counts := map[string]int{}
	for _, o := range p.Outcomes {
		counts[o.Minion]++
		switch task := (Task{p.Job, o.Minion}); {
		case (o.Kind == jobs.NotConnected || o.Kind == jobs.DidNotMatch) && (c.ran[task] || len(c.stored[task]) > 0):
			c.breach(OneOutcome, p.Job, "%s ran it, and the client was told %q", o.Minion, o.Kind)
		case o.Kind == jobs.Returned && p.Acts && !c.ran[task] && len(c.stored[task]) == 0:
			c.breach(OneReturn, p.Job, "the client had a return from %s, and the store has none", o.Minion)
		case counts[o.Minion] == 2:
			c.breach(OneOutcome, p.Job, "%s has more than one outcome", o.Minion)
		}
	}
	for _, id := range p.Targets {
		if counts[id] == 0 {
			c.breach(OneOutcome, p.Job, "%s has no outcome", id)
		}
	}
}
