package master

import (
	"context"
	"errors"
	"sync"

	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
)

// adopt gives the fields of a job to a return that no master asked for, such as salt-call's, and records that job.
// One that is sent again gets the same id, from any master on the store.
func (l *ledger) adopt(ctx context.Context, id string, ret *value.Dict) error {
	ownID, origin := ret.Text(jobs.OwnIDField), ""
	if jobs.CheckID(ownID) == nil {
		origin = ownID + " " + id
	}
	ret.Update(value.DictOf("jid", l.adopted.idFor(id, ownID, l.ids), "tgt", id, "tgt_type", "glob"))
	ret.Delete(jobs.OwnIDField)
	if !ret.Has("arg") {
		ret.Set("arg", value.NewList(value.Listed(ret.Get("fun_args"))...))
	}
	for {
		job, _ := l.secrets.MaskReturn(ctx, id, jobBehind(ret))
		if taken, err := l.addJobFrom(ctx, origin, job, []string{id}); !taken {
			return err
		}
		switch jid, err := l.db.JobFrom(ctx, origin); {
		case err == nil:
			ret.Set("jid", jid)
			return nil
		case !errors.Is(err, store.ErrNotFound):
			return err
		}
		ret.Set("jid", l.ids.Next()) // another master made the same id
	}
}

func jobBehind(ret *value.Dict) *value.Dict {
	job := ret.Clone()
	for _, field := range []string{"cmd", "return", "retcode", "success", "out"} {
		job.Delete(field)
	}
	return job
}

// adoptions keeps those ids while the store is down, or a return would be announced once for each try.
type adoptions struct {
	mu sync.Mutex
	// By minion and its own id for the job. Two generations keep the table small.
	recent, older map[[2]string]string
}

func (a *adoptions) idFor(minion, ownID string, ids *jobs.IDs) string {
	const generation = 20_000
	if jobs.CheckID(ownID) != nil { // Salt's minions give none
		return ids.Next()
	}
	key := [2]string{minion, ownID}
	a.mu.Lock()
	defer a.mu.Unlock()
	if jid := a.recent[key]; jid != "" {
		return jid
	}
	jid := a.older[key]
	if jid == "" {
		jid = ids.Next()
	}
	if a.recent == nil || len(a.recent) >= generation {
		a.recent, a.older = map[[2]string]string{}, a.recent
	}
	a.recent[key] = jid
	return jid
}
