package upgrade

import (
	"cmp"
	"context"
	"crypto"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/host/lock"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

// lastWords is how many lines of a failed candidate's output are reported.
const lastWords = 5

// An Upgrade is a job's sole right to replace a daemon's program.
type Upgrade struct {
	// Program is the daemon's file.
	Program string

	place
	release func()
}

// Begin finds the daemon with these options. The caller must Close the Upgrade.
func Begin(opts *value.Dict) (*Upgrade, error) {
	if !supported {
		return nil, errors.New("a minion cannot replace its own program on " + runtime.GOOS)
	}
	u := &Upgrade{place: placeOf(opts)}
	answer, err := event.Ask(u.sockets, askProgram, value.NewDict(0))
	if err != nil {
		return nil, fmt.Errorf("no daemon that can be upgraded is running, or it is trying a new program already: %w", err)
	}
	if !u.connected() {
		return nil, errors.New("the daemon takes jobs from no master, so a new program could not prove itself")
	}
	if err := os.MkdirAll(u.dir, 0o700); err != nil {
		return nil, err
	}
	u.Program = answer.Text("program")
	if u.release, err = lock.Try(u.file(jobLock), "another upgrade"); err != nil {
		return nil, fmt.Errorf("another upgrade is under way: %w", err)
	}
	return u, nil
}

// Close gives the right up.
func (u *Upgrade) Close() { u.release() }

// A Result names the releases before and after.
type Result struct {
	Old, New string
	Changed  bool
}

// Install gives the daemon the program in a file, which must have this SHA-256 and sign in within patience.
// After an error the daemon has its old program.
func (u *Upgrade) Install(ctx context.Context, file, sum string, patience time.Duration) (r Result, err error) {
	if r.Old, err = examine(ctx, u.Program, u.Program); err != nil || u.runs(sum) {
		return Result{Old: r.Old, New: r.Old}, err
	}
	if u.onTrial() {
		return r, errors.New("the daemon is trying a new program already")
	}
	candidate := candidateOf(u.Program)
	if err = stage(file, sum, u.Program); err == nil {
		r.New, err = examine(ctx, candidate, u.Program)
	}
	if err != nil {
		os.Remove(candidate)
		return r, fmt.Errorf("nothing was changed: %w", err)
	}
	os.Remove(u.file(trialLog))
	// The daemon may close its bus before the answer is out, so the lock and the program tell what happened.
	answer, askErr := event.Ask(u.sockets, askTrial, value.DictOf("milliseconds", int(patience.Milliseconds())))
	if err := await(ctx, func() bool { return !u.onTrial() }); err != nil {
		return r, err
	}
	os.Remove(candidate)
	back, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_ = await(back, u.connected) // so that the next job finds it; if its master is away, the return waits anyway
	if r.Changed = u.runs(sum); r.Changed {
		return r, nil
	}
	reason := cmp.Or(u.trialsEnd(), answer.Text("error"), fmt.Sprint(cmp.Or(askErr, errors.New("the daemon was stopped during the trial"))))
	return r, fmt.Errorf("the minion keeps Brine %s: %s", r.Old, reason)
}

func (u *Upgrade) runs(sum string) bool {
	own, err := pki.HashFile(crypto.SHA256, u.Program)
	return err == nil && own == sum
}

func (u *Upgrade) onTrial() bool {
	return errors.As(lock.Peek(u.file(trialLock)), new(*lock.HeldError))
}

// trialsEnd returns the last lines of the trial's log.
func (u *Upgrade) trialsEnd() string {
	text, _ := os.ReadFile(u.file(trialLog)) // there is none if no trial began
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	return strings.Join(lines[max(0, len(lines)-lastWords):], "\n")
}
