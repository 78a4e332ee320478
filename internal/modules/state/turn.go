package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/lock"
	"github.com/brine-project/brine/internal/state/phrase"
	"github.com/brine-project/brine/internal/value"
)

const queuePoll = 100 * time.Millisecond

func lockFile(job *fn.Job) string { return filepath.Join(job.Opts().Text("cachedir"), "state.lock") }

func tryTurn(job *fn.Job) (release func(), err error) {
	holder := fmt.Sprintf("The function \"%s\""+phrase.Busy+"%d and was started at %s with jid %s",
		cmp.Or(job.Publication.Text("fun"), "state"), os.Getpid(), time.Now().Format(time.DateTime), job.ID)
	return lock.Try(lockFile(job), holder)
}

// takeTurn keeps two runs from changing one host at once.
func takeTurn(ctx context.Context, job *fn.Job, a treeArgs) (release func(), err error) {
	if a.Concurrent {
		return func() {}, nil
	}
	if a.Queue == nil {
		a.Queue = job.Opts().Get("state_queue")
	}
	for {
		release, err := tryTurn(job)
		if _, held := errors.AsType[*lock.HeldError](err); !held {
			if err != nil {
				err = diag.At(diag.Config, diag.Pos{}, err).WithHint("set root_dir or cachedir to a place that this user can write")
			}
			return release, err
		}
		if !value.Truthy(a.Queue) {
			return nil, diag.At(diag.Execution, diag.Pos{}, err).WithHint("queue=True waits for it to end")
		}
		select {
		case <-time.After(queuePoll):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func underWay(_ context.Context, job *fn.Job, _ fn.NoArgs) ([]string, error) {
	err := lock.Peek(lockFile(job))
	if held, ok := errors.AsType[*lock.HeldError](err); ok {
		return []string{held.Holder}, nil
	}
	return nil, err
}
