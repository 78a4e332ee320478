package jobs

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/fn"
	shared "github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/schedule"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
)

// A filter chooses jobs. What is not set chooses all.
type filter struct {
	Metadata  *value.Dict   `arg:"search_metadata,keyword" doc:"Jobs whose metadata has any of these."`
	Functions value.Value   `arg:"search_function,keyword" doc:"Globs of the function."`
	Targets   value.Value   `arg:"search_target,keyword" doc:"Globs of the target, as it was written."`
	From      schedule.Past `arg:"start_time,keyword" doc:"The earliest start: a time in UTC, or an age such as 90m."`
	To        schedule.Past `arg:"end_time,keyword" doc:"The latest start."`
}

func (f filter) takes(load *value.Dict) bool {
	shares := f.Metadata.Len() == 0
	for key, wanted := range f.Metadata.All() {
		v, ok := load.Dict("metadata").Lookup(key)
		shares = shares || ok && value.Equal(v, wanted)
	}
	return shares && anyMatches(f.Functions, load.Get("fun")) && anyMatches(f.Targets, load.Get("tgt"))
}

func anyMatches(globs, texts value.Value) bool {
	return !value.Truthy(globs) || slices.ContainsFunc(target.IDs(globs), func(glob string) bool {
		return slices.ContainsFunc(value.Listed(texts), func(text value.Value) bool { return pyre.Fnmatch(strings.TrimSpace(glob), value.Str(text)) })
	})
}

// search returns the latest jobs that keep takes, the earliest first. A limit of 0 is none.
func (r runner) search(ctx context.Context, from, to time.Time, limit int, keep func(load *value.Dict) bool) ([]store.Job, error) {
	db, err := r.db()
	if err != nil {
		return nil, err
	}
	var found []store.Job
	for job, err := range db.Jobs(ctx, from, to) {
		if err != nil {
			return nil, err
		}
		if !keep(job.Load) {
			continue
		}
		job.Minions = nil // a day of them can be large
		if found = append(found, job); len(found) == limit {
			break
		}
	}
	slices.Reverse(found)
	return found, nil
}

type showArgs struct {
	Outputter string `arg:"outputter,keyword" doc:"The outputter to show the result with."`
	sourceArgs
}

type listArgs struct {
	filter
	showArgs
}

func (r runner) list(ctx context.Context, _ *fn.Job, a listArgs) (value.Value, error) {
	found, err := r.search(ctx, a.From.Time, a.To.Time, 0, a.takes)
	byID := value.NewDict(len(found))
	for _, job := range found {
		byID.Set(job.JID, summarize(job.JID, job.Load, job.Started))
	}
	return shownAs(a.Outputter, byID), err
}

type latestArgs struct {
	Count      int  `arg:"count,required" doc:"How many."`
	SkipProbes bool `arg:"filter_find_job" default:"true" doc:"Leave out saltutil.find_job."`
	showArgs
}

func (r runner) listLatest(ctx context.Context, _ *fn.Job, a latestArgs) (value.Value, error) {
	if a.Count < 1 {
		return nil, errors.New("count must be 1 or more")
	}
	found, err := r.search(ctx, time.Time{}, time.Time{}, a.Count, func(load *value.Dict) bool { return !a.SkipProbes || load.Text("fun") != shared.FindJob })
	summaries := value.NewList()
	for _, job := range found {
		summary := summarize(job.JID, job.Load, job.Started)
		summary.Set("JID", job.JID)
		summaries.Append(summary)
	}
	return shownAs(a.Outputter, summaries), err
}

type lastRunArgs struct {
	Metadata  *value.Dict `arg:"metadata,keyword" doc:"A job whose metadata has any of these."`
	Functions value.Value `arg:"function,keyword" doc:"Globs of the function."`
	Targets   value.Value `arg:"target,keyword" doc:"Globs of the target, as it was written."`
	showArgs
}

func (r runner) lastRun(ctx context.Context, job *fn.Job, a lastRunArgs) (value.Value, error) {
	found, err := r.search(ctx, time.Time{}, time.Time{}, 1, filter{Metadata: a.Metadata, Functions: a.Functions, Targets: a.Targets}.takes)
	if len(found) == 0 {
		return false, err
	}
	printed, err := r.printJob(ctx, job, jidArgs{JID: found[0].JID})
	return shownAs(a.Outputter, printed), err
}
