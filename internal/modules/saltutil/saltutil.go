// Package saltutil holds the functions that act on the minion itself: its
// pillar, its grains and its jobs.
package saltutil

import (
	"context"

	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
)

// Keeper is the daemon that holds pillar and grains from one job to the next.
type Keeper interface {
	KeepPillar(ctx context.Context, pillar *value.Dict) error
}

// Minion is what these functions work on.
type Minion struct {
	// RefreshPillar gives the job a new pillar, and returns it in the form that the Keeper takes.
	RefreshPillar func(ctx context.Context, job *fn.Job, skipCache bool) (*value.Dict, error)
	// RefreshGrains collects the grains afresh, and hands them to the daemon if there is one.
	RefreshGrains func(ctx context.Context, job *fn.Job) (*value.Dict, error)
	Sync          Sync
	// Keeper is nil under salt-call.
	Keeper Keeper
	Jobs   *jobs.Table
}

// New returns the module's functions.
func New(m Minion) []*fn.Function {
	return append(append(append(m.syncFunctions(), cacheFunctions()...), masterFunctions()...),
		fn.Acting("refresh_pillar", m.refreshPillar, fn.Doc{
			Summary: "Compile the pillar afresh. The minion holds the new one by the time that this returns.",
			Example: "salt '*' saltutil.refresh_pillar",
		}),
		fn.Acting("pillar_refresh", m.refreshPillar, fn.Doc{
			Summary: "Another name for saltutil.refresh_pillar.",
			Example: "salt '*' saltutil.pillar_refresh",
		}),
		fn.Acting("refresh_modules", refresher(event.RefreshModules), fn.Doc{
			Summary: "Have the daemon collect its grains again. Every job loads its modules afresh anyway.",
			Example: "salt '*' saltutil.refresh_modules",
		}),
		fn.Acting("refresh_beacons", refresher(event.RefreshBeacons), fn.Doc{
			Summary: "Have the daemon bring its beacons in line with its configuration and pillar.",
			Example: "salt '*' saltutil.refresh_beacons",
		}),
		fn.Acting("refresh_matchers", refresher("matchers_refresh"), fn.Doc{
			Summary: "Fire matchers_refresh on the minion's bus. Brine's matchers are built in, and never stale.",
			Example: "salt '*' saltutil.refresh_matchers",
		}),
		fn.Acting("refresh_grains", m.refreshGrains, fn.Doc{
			Summary: "Collect the grains afresh, and then the pillar.",
			Example: "salt '*' saltutil.refresh_grains refresh_pillar=False",
		}),
		fn.ReadOnly("running", m.running, fn.Doc{
			Summary: "List the other jobs that the minion is running.",
			Example: "salt '*' saltutil.running",
		}),
		fn.ReadOnly("is_running", m.isRunning, fn.Doc{
			Summary: "List the running jobs whose function matches a pattern.",
			Example: "salt '*' saltutil.is_running 'state.*'",
		}),
		fn.ReadOnly("find_job", m.findJob, fn.Doc{
			Summary: "Describe a job if it is running, and otherwise return an empty mapping.",
			Example: "salt '*' saltutil.find_job 20260102030405060708",
		}),
		fn.Acting("signal_job", m.signalJob, fn.Doc{
			Summary: "Send a signal to a job's process, and to all that it started.",
			Example: "salt '*' saltutil.signal_job 20260102030405060708 2",
		}),
		fn.Acting("term_job", m.sender(sigTerm), fn.Doc{
			Summary: "Ask a job to end, with SIGTERM.",
			Example: "salt '*' saltutil.term_job 20260102030405060708",
		}),
		fn.Acting("term_all_jobs", m.senderToAll(sigTerm), fn.Doc{
			Summary: "Ask every other job to end, with SIGTERM.",
			Example: "salt '*' saltutil.term_all_jobs",
		}),
		fn.Acting("kill_job", m.sender(sigKill), fn.Doc{
			Summary: "End a job at once, with SIGKILL.",
			Example: "salt '*' saltutil.kill_job 20260102030405060708",
		}),
		fn.Acting("kill_all_jobs", m.senderToAll(sigKill), fn.Doc{
			Summary: "End every other job at once, with SIGKILL.",
			Example: "salt '*' saltutil.kill_all_jobs",
		}),
	)
}
