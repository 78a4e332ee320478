// Package upgrade replaces the program of a running minion.
//
// A job puts the new program beside the old, as the candidate. The daemon then stops being a minion, and runs the
// candidate as its child. Only a candidate that has signed in is renamed over the program, so whenever the power fails
// or a process is killed, the program on disk is one that has worked here. Either way the daemon ends by executing that,
// and so keeps its process id, whatever started it.
package upgrade

import (
	"context"
	"path/filepath"
	"time"

	"github.com/brine-project/brine/internal/agent"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// The questions that a job asks the daemon. Every release must answer them, and agent.AskMasters.
const (
	askProgram = "brine/ask/program"
	askTrial   = "brine/ask/trial"
)

// The files in the minion's data folder.
const (
	jobLock   = "upgrade.lock"
	trialLock = "trial.lock"
	trialLog  = "trial.log"
	trialPID  = "trial.pid"
)

const pollInterval = 100 * time.Millisecond

// A place is where a minion keeps its things.
type place struct {
	dir     string
	sockets event.Sockets
}

func placeOf(opts *value.Dict) place {
	return place{agent.DataDir(opts), event.MinionSockets(opts.Text("sock_dir"), opts.Text("id"))}
}

func (p place) file(name string) string { return filepath.Join(p.dir, name) }

// connected reports whether a daemon answers here, and takes jobs from a master.
func (p place) connected() bool {
	answer, err := event.Ask(p.sockets, agent.AskMasters, value.NewDict(0))
	return err == nil && len(wire.Texts(answer.Get("masters"))) > 0
}

// candidateOf is in the program's own folder, so that a rename can swap it in.
func candidateOf(program string) string {
	return filepath.Join(filepath.Dir(program), "."+filepath.Base(program)+".new")
}

// await polls until done reports true, or ctx ends.
func await(ctx context.Context, done func() bool) error {
	for !done() {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pollInterval):
		}
	}
	return nil
}
