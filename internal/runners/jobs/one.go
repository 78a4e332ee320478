package jobs

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/brine-project/brine/internal/fn"
	shared "github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
)

// A record is all that is stored of one job.
type record struct {
	store.Job
	returns   []store.Return
	standings *value.Dict
	steps     *value.Dict // of an orchestration that has not ended
}

func (r runner) read(ctx context.Context, jid string) (record, error) {
	db, err := r.db()
	if err != nil {
		return record{}, err
	}
	job, err := db.Job(ctx, jid)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return record{}, err
	}
	found := record{Job: job}
	found.JID = jid
	if found.returns, err = db.Returns(ctx, jid); err != nil {
		return found, err
	}
	if found.standings, err = db.Standings(ctx, jid); err != nil || len(found.returns) > 0 {
		return found, err
	}
	found.steps, err = db.Steps(ctx, jid)
	return found, err
}

func (r record) results() *value.Dict {
	results := value.NewDict(len(r.returns))
	for _, ret := range r.returns {
		fields := value.NewDict(0)
		for _, name := range []string{"return", "retcode", "success", "out"} {
			if v, ok := ret.Load.Lookup(name); ok {
				fields.Set(name, v)
			}
		}
		results.Set(ret.Minion, fields)
	}
	return results
}

// silent returns how the job stands for each minion that has not returned.
func (r record) silent() *value.Dict {
	silent, results := value.NewDict(0), r.results()
	for _, id := range slices.Concat(r.Minions, r.standings.Names()) {
		if !results.Has(id) {
			silent.Set(id, cmp.Or(r.standings.Dict(id), shared.Standing{Outcome: shared.NoResponse}.Fields()))
		}
	}
	return silent
}

func (r record) describe(withEnd bool) *value.Dict {
	described := summarize(r.JID, r.Load, r.Started)
	if r.Load != nil {
		described.Set("Minions", value.Strings(r.Minions))
	}
	described.Set("Result", r.results())
	if silent := r.silent(); silent.Len() > 0 {
		described.Set("Outcomes", silent)
	}
	if r.steps.Len() > 0 {
		described.Set("Steps", r.steps)
	}
	if withEnd && len(r.returns) > 0 {
		last := slices.MaxFunc(r.returns, func(a, b store.Return) int { return a.Received.Compare(b.Received) })
		described.Set("EndTime", summarize("", nil, last.Received).Get("StartTime"))
	}
	return described
}

type jidArgs struct {
	JID string `arg:"jid,required" doc:"The job's id."`
	sourceArgs
}

func (r runner) printJob(ctx context.Context, job *fn.Job, a jidArgs) (*value.Dict, error) {
	found, err := r.read(ctx, a.JID)
	return value.DictOf(a.JID, found.describe(value.Truthy(job.Opts().Get("job_cache_store_endtime")))), err
}

func (r runner) listJob(ctx context.Context, job *fn.Job, a jidArgs) (*value.Dict, error) {
	printed, err := r.printJob(ctx, job, a)
	described := value.DictOf("jid", a.JID)
	described.Update(printed.Dict(a.JID))
	return described, err
}

type lookupArgs struct {
	jidArgs
	Returned bool `arg:"returned,keyword" default:"true" doc:"Include the minions that returned."`
	Missing  bool `arg:"missing,keyword" doc:"Include those that did not."`
}

func (r runner) lookup(ctx context.Context, job *fn.Job, a lookupArgs) (value.Value, error) {
	found, err := r.read(ctx, a.JID)
	if err != nil {
		return nil, err
	}
	if found.Load == nil && len(found.returns) == 0 {
		job.Log.Warn("The history has no such job: it may be older than keep_jobs_seconds, and jobs.list_jobs lists the rest", "jid", a.JID)
	}
	if found.steps.Len() > 0 {
		job.Log.Warn("This orchestration has not ended, or was cut off: these are the steps that it finished")
		return shownAs("highstate", value.DictOf(cmp.Or(found.Load.Text("tgt"), r.id), found.steps)), nil
	}
	results, outputter := value.NewDict(0), ""
	for _, ret := range found.returns {
		if outputter = cmp.Or(outputter, ret.Load.Text("out")); a.Returned {
			results.Set(ret.Minion, ret.Load.Get("return"))
		}
	}
	if a.Missing {
		for _, id := range found.silent().Keys() {
			results.Set(id, "Minion did not return")
		}
	}
	return shownAs(outputter, results), nil
}

func (r runner) exitSuccess(ctx context.Context, _ *fn.Job, a jidArgs) (*value.Dict, error) {
	found, err := r.read(ctx, a.JID)
	verdicts := value.NewDict(len(found.Minions))
	for _, id := range found.Minions {
		verdicts.Set(id, false)
	}
	for _, ret := range found.returns {
		verdicts.Set(ret.Minion, value.Truthy(ret.Load.Get("return")))
	}
	return verdicts, err
}
