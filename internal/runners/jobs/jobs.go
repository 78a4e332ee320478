// Package jobs is the runner that reads the history of jobs.
package jobs

import (
	"cmp"
	"context"
	"time"

	"github.com/brine-project/brine/internal/dispatch"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
)

type runner struct {
	db func() (store.Store, error)
	id string
}

// New returns the runner's functions, for the master with this id.
func New(db func() (store.Store, error), id string) []*fn.Function {
	r, doc := runner{db, id}, fn.RunnerDocs("jobs")
	const jid = " 20260131093000123456"
	return []*fn.Function{
		fn.Acting("active", r.active, doc("List the jobs that minions are running, and who has returned.", "active")),
		fn.ReadOnly("lookup_jid", r.lookup, doc("Return a job's results, by minion.", "lookup_jid"+jid)),
		fn.ReadOnly("list_job", r.listJob, doc("Describe a job, with its returns and the outcomes of the minions that gave none.", "list_job"+jid)),
		fn.ReadOnly("print_job", r.printJob, doc("Return what list_job does, under the job's id.", "print_job"+jid)),
		fn.ReadOnly("exit_success", r.exitSuccess, doc("Report, by minion, whether a job's result is true.", "exit_success"+jid)),
		fn.ReadOnly("list_jobs", r.list, doc("Describe the jobs in the history.", "list_jobs search_function='state.*' start_time=2h")),
		fn.ReadOnly("list_jobs_filter", r.listLatest, doc("Describe the latest jobs.", "list_jobs_filter 20")),
		fn.ReadOnly("last_run", r.lastRun, doc("Return what print_job does for the latest job that fits, or False.", "last_run function=state.apply")),
	}
}

// sourceArgs are Salt's ways to read another history, and to say that reading is slow.
type sourceArgs struct {
	Source   string `arg:"ext_source,keyword,unsupported"`
	Progress bool   `arg:"display_progress,keyword" doc:"Changes nothing: the answer comes at once."`
}

// summarize describes a job as Salt does.
func summarize(jid string, load *value.Dict, started time.Time) *value.Dict {
	if len(jid) >= 20 {
		if stamp, err := time.Parse("20060102150405.000000", jid[:14]+"."+jid[14:20]); err == nil {
			started = stamp
		}
	}
	startTime := ""
	if !started.IsZero() {
		startTime = started.UTC().Format("2006, Jan 02 15:04:05.000000")
	}
	if load == nil {
		return value.DictOf("Error", "there is no job with this id in the history", "StartTime", startTime)
	}
	summary := value.DictOf(
		"Function", load.Get("fun"), "Arguments", value.NewList(value.Listed(load.Get("arg"))...), "Target", load.Get("tgt"),
		"Target-type", cmp.Or(load.Text("tgt_type"), "list"), "User", cmp.Or(load.Text("user"), "root"))
	if metadata, ok := load.Lookup("metadata"); ok {
		summary.Set("Metadata", metadata)
	}
	summary.Set("StartTime", startTime)
	return summary
}

func shownAs(outputter string, data value.Value) value.Value {
	if outputter == "" {
		return data
	}
	return value.DictOf("outputter", outputter, "data", data)
}

func (r runner) active(ctx context.Context, job *fn.Job, _ sourceArgs) (*value.Dict, error) {
	answers, err := dispatch.Of(ctx, job.Opts()).Gather(ctx, dispatch.Request{Aim: dispatch.Aim{Target: "*"}, Function: "saltutil.running"})
	if err != nil {
		return nil, err
	}
	active := value.NewDict(0)
	for _, answer := range answers {
		for _, item := range value.Listed(answer.Value) {
			running, _ := item.(*value.Dict)
			jid := running.Text("jid")
			if jid == "" {
				continue
			}
			if !active.Has(jid) {
				done, err := r.read(ctx, jid)
				if err != nil {
					return nil, err
				}
				active.Set(jid, summarize(jid, running, time.Time{}))
				active.Dict(jid).Update(value.DictOf("Running", value.NewList(), "Returned", value.NewList(done.results().Keys()...)))
			}
			active.Dict(jid).Get("Running").(*value.List).Append(value.DictOf(answer.Minion, running.Get("pid")))
		}
	}
	return active, nil
}
