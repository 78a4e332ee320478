package master

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
)

// The ledger records jobs and their returns, and announces them on the bus.
type ledger struct {
	options
	db      store.Store
	secrets *keeper
	bus     *event.Bus
	log     *slog.Logger
	ids     *jobs.IDs
}

func (l *ledger) addJob(ctx context.Context, load *value.Dict, minions []string) error {
	if !l.KeepJobs {
		return nil
	}
	_, err := l.db.AddJob(ctx, store.Job{
		JID: load.Text("jid"), Function: jobs.FunctionNames(load), User: load.Text("user"),
		Started: time.Now(), Load: load, Minions: minions,
	})
	return err
}

// takeReturn answers only once the return is stored. A minion that had no answer
// sends it again, and it is announced only once.
func (l *ledger) takeReturn(ctx context.Context, id string, load *value.Dict) (value.Value, error) {
	if err := jobs.CheckID(load.Text("jid")); err != nil {
		return nil, err
	}
	if !load.Has("return") {
		return nil, errors.New("the return has no result")
	}
	unasked := load.Text("jid") == jobs.AssignID
	if unasked {
		l.adopt(id, load)
	}
	stored, announced := l.secrets.maskReturn(ctx, id, load)
	var err error
	if unasked {
		err = l.addJob(ctx, jobBehind(stored), []string{id})
	}
	jid, isNew := load.Text("jid"), true
	if l.KeepJobs && jid != jobs.Unstored && err == nil {
		isNew, err = l.db.AddReturn(ctx, store.Return{
			JID: jid, Minion: id, Function: jobs.FunctionNames(load), Retcode: jobs.Retcode(load),
			Received: time.Now(), Load: stored,
		})
	}
	if isNew || err != nil { // an operator must get answers even when the disk is full
		l.log.Info("A minion returned", "id", id, "jid", jid)
		l.bus.Fire(jobs.ReturnTag(jid, id), announced)
	}
	return nil, err
}

// adopt gives the fields of a job to a return that no master asked for, such as salt-call's.
func (l *ledger) adopt(id string, ret *value.Dict) {
	ret.Update(value.DictOf("jid", l.ids.Next(), "tgt", id, "tgt_type", "glob"))
	if !ret.Has("arg") {
		ret.Set("arg", value.NewList(value.Listed(ret.Get("fun_args"))...))
	}
}

func jobBehind(ret *value.Dict) *value.Dict {
	job := ret.Clone()
	for _, field := range []string{"cmd", "return", "retcode", "success", "out"} {
		job.Delete(field)
	}
	return job
}

func (l *ledger) prune(ctx context.Context) error {
	var before time.Time
	if l.KeepJobsFor > 0 {
		before = time.Now().Add(-l.KeepJobsFor)
	}
	return errors.Join(l.db.Prune(ctx, before, int64(l.MaxHistorySize)), pruneSaltJobs(l.CacheDir, before))
}
