package master

import (
	"context"
	"fmt"
	"time"

	"github.com/brine-project/brine/internal/audit"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/master/masking"
	"github.com/brine-project/brine/internal/ssh"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
)

// An sshRecord is what is kept of a job over SSH: its events, its history and its lines in the audit trail.
type sshRecord struct {
	ctx     context.Context
	office  *Office
	job     *ssh.Job
	secrets *masking.Keeper
	load    *value.Dict // masked

	unstored  bool
	succeeded int
}

func openSSHRecord(ctx context.Context, o *Office, job *ssh.Job, secrets *masking.Keeper) *sshRecord {
	r := &sshRecord{ctx: context.WithoutCancel(ctx), office: o, job: job, secrets: secrets, unstored: o.env.Opts.Get("job_cache") == false}
	hosts := job.Hosts()
	r.load = secrets.MaskJob(r.ctx, job.Load(), hosts)
	r.store(func(db store.Store) (bool, error) {
		return db.AddJob(r.ctx, store.Job{JID: job.JID, Function: job.Function, User: job.User, Started: time.Now(), Load: r.load, Minions: hosts})
	})
	r.audit(audit.Started, fmt.Sprint("hosts: ", len(hosts)))
	return r
}

// add returns ret as it may be shown: as for a minion, the results of states have their secrets masked.
func (r *sshRecord) add(ret ssh.Return) ssh.Return {
	if ret.Retcode == 0 {
		r.succeeded++
	}
	load := value.DictOf("return", ret.Value, "success", ret.Retcode == 0)
	load.Update(ret.Fields)
	load.Delete("stdout")
	load.Delete("stderr")
	if r.job.Metadata != nil {
		load.Set("metadata", r.job.Metadata)
	}
	stored, announced := r.secrets.MaskReturn(r.ctx, ret.Host, load)
	r.store(func(db store.Store) (bool, error) {
		return db.AddReturn(r.ctx, store.Return{JID: ret.JID, Minion: ret.Host, Function: r.job.Function, Retcode: ret.Retcode, Received: time.Now(), Load: stored})
	})
	r.office.fire(jobs.ReturnTag(ret.JID, ret.Host), announced)
	if ret.Value = announced.Get("return"); ret.Fields.Has("return") {
		ret.Fields.Set("return", ret.Value)
	}
	return ret
}

func (r *sshRecord) close() {
	all := len(r.job.Hosts())
	r.audit(audit.OutcomeOf(r.succeeded == all), fmt.Sprintf("succeeded on %d of %d hosts", r.succeeded, all))
}

func (r *sshRecord) audit(outcome, detail string) {
	aim := value.Str(r.load.Get("tgt"))
	if r.job.Kind != "glob" {
		aim = r.job.Kind + ": " + aim
	}
	var given bind.Args
	if outcome == audit.Started {
		given = jobs.Unpack(value.Listed(r.load.Get("arg")), func(string) *value.Dict { return nil })
	}
	r.office.report(audit.SSHTag, value.DictOf(
		"jid", r.job.JID, "user", r.job.User, "fun", r.job.Function, "tgt", aim, "arguments", audit.Arguments(r.job.Function, given),
		"outcome", outcome, "detail", detail,
	))
}

// store gives up after one failure, which must not keep a job from running.
func (r *sshRecord) store(add func(store.Store) (isNew bool, err error)) {
	if r.unstored {
		return
	}
	found, err := r.office.records()
	isNew := false
	if err == nil {
		isNew, err = add(found.db)
	}
	if r.unstored = !isNew; err != nil {
		r.office.env.Log.Warn("This job is missing from the history; root_dir moves that, and `job_cache: false` turns it off", "error", err)
	} else if !isNew {
		r.office.env.Log.Warn("This job is missing from the history, which has another with its id", "jid", r.job.JID)
	}
}
