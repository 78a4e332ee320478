package state

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// anyState stands for the id of whichever state comes next.
const anyState = "__all__"

// brakes are what has been asked of one job's states. As in Salt they are a
// file, which maps ids to {}, {duration: seconds} or {kill: true}.
type brakes struct{ dir, jid string }

func brakesOf(job *fn.Job, jid string) brakes {
	return brakes{filepath.Join(job.Opts().Text("cachedir"), "state_pause"), jid}
}

func (b brakes) read() (*value.Dict, error) {
	if err := jobs.CheckID(b.jid); err != nil {
		return nil, err
	}
	data, err := os.ReadFile(filepath.Join(b.dir, b.jid))
	if errors.Is(err, fs.ErrNotExist) {
		return value.NewDict(0), nil
	} else if err != nil {
		return nil, err
	}
	return wire.UnmarshalDict(data)
}

func (b brakes) change(edit func(byID *value.Dict)) error {
	byID, err := b.read()
	if err != nil {
		return err
	}
	edit(byID)
	data, err := wire.Marshal(byID)
	if err := errors.Join(err, os.MkdirAll(b.dir, 0o755)); err != nil {
		return err
	}
	return pki.WriteFile(filepath.Join(b.dir, b.jid), data, 0o600)
}

// admit is a runner.Observer's Admit.
func (b brakes) admit(ctx context.Context, id string) bool {
	if _, err := os.Lstat(b.dir); err != nil { // the usual case, and cheaper than a read that fails
		return true
	}
	for began := time.Now(); ; {
		byID, _ := b.read() // a run without a job's id has no brakes
		brake := cmp.Or(byID.Dict(id), byID.Dict(anyState))
		seconds, timed := brake.Get("duration").(int)
		switch {
		case brake.Has("kill"), byID.Dict(anyState).Has("kill"):
			return false
		case brake == nil, timed && time.Since(began).Seconds() >= float64(seconds):
			return true
		}
		select {
		case <-time.After(queuePoll):
		case <-ctx.Done():
			return false
		}
	}
}

func brakeFunctions() []*fn.Function {
	doc := fn.Docs("state")
	return []*fn.Function{
		fn.Acting("pause", pause, doc("Make a job wait before a state, or before its next one.", "pause 20260102030405060708 nginx 60")),
		fn.Acting("resume", resume, doc("Undo state.pause or state.soft_kill for a state, or for all.", "resume 20260102030405060708")),
		fn.Acting("soft_kill", softKill, doc("Make a job end before a state, or before its next one, and return what it has done.", "soft_kill 20260102030405060708")),
		fn.Acting("get_pauses", getPauses, doc("Show the pauses of running jobs, and forget those of others.", "get_pauses")),
	}
}

type brakeArgs struct {
	JID     value.Value `arg:"jid,required" doc:"The job's id."`
	StateID value.Value `arg:"state_id" doc:"The state's ID; by default any."`
}

func (a brakeArgs) id() string {
	if a.StateID == nil {
		return anyState
	}
	return value.Str(a.StateID)
}

func (a brakeArgs) set(job *fn.Job, brake *value.Dict) (value.Value, error) {
	return nil, brakesOf(job, value.Str(a.JID)).change(func(byID *value.Dict) {
		merged := byID.Dict(a.id()).Clone()
		merged.Update(brake)
		byID.Set(a.id(), merged)
	})
}

type pauseArgs struct {
	brakeArgs
	Duration int `arg:"duration" doc:"Go on after so many seconds; by default wait for state.resume."`
}

func pause(_ context.Context, job *fn.Job, a pauseArgs) (value.Value, error) {
	if a.Duration == 0 {
		return a.set(job, nil)
	}
	return a.set(job, value.DictOf("duration", a.Duration))
}

func softKill(_ context.Context, job *fn.Job, a brakeArgs) (value.Value, error) {
	return a.set(job, value.DictOf("kill", true))
}

func resume(_ context.Context, job *fn.Job, a brakeArgs) (value.Value, error) {
	return nil, brakesOf(job, value.Str(a.JID)).change(func(byID *value.Dict) {
		for _, id := range byID.Names() {
			if a.id() == anyState || a.id() == id {
				byID.Delete(id)
			}
		}
	})
}

type getPausesArgs struct {
	JIDs value.Value `arg:"jid" doc:"A job's id, or a list; by default all."`
}

func getPauses(_ context.Context, job *fn.Job, a getPausesArgs) (*value.Dict, error) {
	dir := brakesOf(job, "").dir
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	running, err := jobs.NewTable(job.Opts().Text("cachedir")).Running()
	if err != nil {
		return nil, err
	}
	pauses := value.NewDict(0)
	for _, entry := range entries {
		jid := entry.Name()
		asked := a.JIDs == nil || slices.ContainsFunc(value.Listed(a.JIDs), func(v value.Value) bool { return value.Str(v) == jid })
		switch {
		case !asked || jobs.CheckID(jid) != nil:
		case slices.ContainsFunc(running, func(record *value.Dict) bool { return record.Text("jid") == jid }):
			byID, readErr := brakes{dir, jid}.read()
			pauses.Set(jid, byID)
			err = errors.Join(err, readErr)
		default:
			err = errors.Join(err, os.Remove(filepath.Join(dir, jid)))
		}
	}
	return pauses, err
}
