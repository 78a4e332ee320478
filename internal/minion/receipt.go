package minion

import (
	"time"

	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
)

// quickJob is well within the time after which a master calls the roll.
const quickJob = 250 * time.Millisecond

// receiptUnlessQuick lets the return of a quick job stand for its receipt, which halves what the master has to read.
// That is for a job aimed at ids alone: of any other, a client must hear at once from a minion that nobody expected.
func receiptUnlessQuick(load *value.Dict, receipt func(taken bool)) (finished func()) {
	if !jobs.AimedAtIDs(load) {
		receipt(true)
		return func() {}
	}
	timer := time.AfterFunc(quickJob, func() { receipt(true) })
	return func() { timer.Stop() }
}
