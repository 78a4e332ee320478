package fleet

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/console/rpc"
	"github.com/brine-project/brine/internal/console/uplink"
)

// A JobState sums up a job, over the minions that the user sees.
type JobState string

// Values returns all.
func (JobState) Values() []string {
	return []string{"queued", "running", "stopped", "completed_failures", "completed_missing_returns", "completed_all_successful"}
}

// Ended reports whether nothing more is awaited.
func (s JobState) Ended() bool { return s != "queued" && s != "running" }

// A Job is one that was sent from here, or that a master has told of.
type Job struct {
	JID      string      `json:"jid"`
	Kind     uplink.Kind `json:"cmd"`
	Function string      `json:"fun"`
	// Arguments have their secrets masked.
	Arguments string `json:"arguments"`
	// Aim is empty for a limited user, unless the job is their own.
	Aim         Aim       `json:"tgt"`
	User        string    `json:"user"`
	Started     time.Time `json:"start_time"`
	UserID      string    `json:"user_uuid"`
	SavedJob    string    `json:"job_uuid"`
	SavedTarget string    `json:"tgt_uuid"`
	Schedule    string    `json:"sched_uuid"`
	State       JobState  `json:"state"`
	Tally
}

const (
	tallySum = "pending + succeeded + changed + failed + not_connected + lost"
	jobState = `CASE WHEN unanswered > 0 AND ` + tallySum + ` = 0 THEN 'queued' WHEN unanswered > 0 OR pending > 0 THEN 'running'
		WHEN stopped THEN 'stopped' WHEN failed > 0 OR faults > 0 OR kind = 'local' AND ` + tallySum + ` = 0 THEN 'completed_failures'
		WHEN not_connected + lost > 0 THEN 'completed_missing_returns' ELSE 'completed_all_successful' END`
	jobColumns = "j.jid, kind, fun, arguments, target, user_name, started, user_id, job_uuid, tgt_uuid, schedule_uuid, " + jobState +
		", pending, succeeded, changed, failed, not_connected, lost"
)

// A view is what one user may see.
type view struct {
	*Fleet
	user  *access.User
	scope Scope
}

func (f *Fleet) viewOf(ctx context.Context, u *access.User) (view, error) {
	scope, err := f.ScopeOf(ctx, u, access.Anyone)
	return view{f, u, scope}, err
}

// viewing makes a handler of a view's method.
func viewing[A, R any](f *Fleet, method func(view, context.Context, A) (R, error)) rpc.Handler[A, R] {
	return func(ctx context.Context, u *access.User, args A) (result R, err error) {
		v, err := f.viewOf(ctx, u)
		if err != nil {
			return result, err
		}
		return method(v, ctx, args)
	}
}

// jobQuery selects the user's own jobs, and those with one of their minions.
func (v view) jobQuery() *db.Query {
	q := &db.Query{From: "console_jobs j CROSS JOIN console_tallies t"}
	q.Where("t.jid = j.jid AND t.scope = ?", v.scope)
	if v.scope != everything {
		q.Where("user_id = ? OR "+tallySum+" > 0", v.user.UUID)
	}
	return q
}

func (v view) seesAllOf(job Job) bool { return v.scope == everything || job.UserID == v.user.UUID }

func (v view) shown(job Job) Job {
	if !v.seesAllOf(job) {
		job.Aim = nil
	}
	return job
}

func (v view) job(ctx context.Context, jid string) (Job, error) {
	q := v.jobQuery()
	q.Where("j.jid = ?", jid)
	job, err := db.One[Job](ctx, v.DB.Handle, q.Select(jobColumns), q.Args...)
	if errors.Is(err, db.ErrNoRow) {
		err = fault.NotFound.Errorf("there is no job %.80q", jid)
	}
	return v.shown(job), err
}

// Job returns one as a user sees it.
func (f *Fleet) Job(ctx context.Context, u *access.User, jid string) (Job, error) {
	return viewing(f, view.job)(ctx, u, jid)
}

// A JobFilter picks jobs. A zero field picks all.
type JobFilter struct {
	JID         string   `arg:"jid" doc:"One job."`
	States      []string `arg:"state" doc:"Any of these states."`
	Kind        string   `arg:"cmd" doc:"local, runner, wheel, plan or apply."`
	Function    string   `arg:"fun" doc:"A glob for the function."`
	User        string   `arg:"user" doc:"Who ran it."`
	SavedJob    string   `arg:"job_uuid" doc:"The saved job."`
	SavedTarget string   `arg:"tgt_uuid" doc:"The saved target."`
	Schedule    string   `arg:"sched_uuid" doc:"The schedule."`
	Minion      string   `arg:"minion_id" doc:"A minion that it was for."`
	rpc.Period
	rpc.Page
}

func oneOf(argument string, allowed []string, given ...string) error {
	for _, item := range given {
		if item != "" && !slices.Contains(allowed, item) {
			return fault.Invalid.Errorf("%s cannot be %.40q", argument, item).WithHint("it is one of %s", strings.Join(allowed, ", "))
		}
	}
	return nil
}

// Jobs lists those that a user sees, the newest first.
func (f *Fleet) Jobs(ctx context.Context, u *access.User, filter JobFilter) (rpc.List[Job], error) {
	return viewing(f, view.jobs)(ctx, u, filter)
}

func (v view) jobs(ctx context.Context, a JobFilter) (list rpc.List[Job], err error) {
	if err := oneOf("state", JobState("").Values(), a.States...); err != nil {
		return list, err
	}
	q := v.jobQuery()
	q.Given("j.jid = ?", a.JID)
	q.Given("kind = ?", a.Kind)
	q.Given(db.Like("fun"), db.Glob(a.Function))
	q.Given("user_name = ?", a.User)
	q.Given("job_uuid = ?", a.SavedJob)
	q.Given("tgt_uuid = ?", a.SavedTarget)
	q.Given("schedule_uuid = ?", a.Schedule)
	a.Narrow(q, "started")
	if len(a.States) > 0 {
		q.Where(jobState+" IN LIST(?)", a.States)
	}
	if a.Minion != "" {
		its := v.resultQuery()
		its.Where("r.minion = ?", a.Minion)
		v.scope.Narrow(its, "r")
		q.Where("j.jid IN ("+its.Select("r.jid")+")", its.Args...)
	}
	list, err = rpc.Select[Job](ctx, v.DB.Handle, q, jobColumns, a.Page, rpc.Orders{
		"": "started DESC, j.jid DESC", "start_time": "started, j.jid", "jid": "j.jid", "fun": "fun, j.jid", "user": "user_name, j.jid",
	})
	for i, job := range list.Results {
		list.Results[i] = v.shown(job)
	}
	return list, err
}

type jidsArgs struct {
	JIDs []string `arg:"jids,required" doc:"At most 1000 jobs."`
}

func (v view) jobStates(ctx context.Context, a jidsArgs) (states []string, err error) {
	if len(a.JIDs) > rpc.MaxLimit {
		return nil, fault.Invalid.Errorf("jids is limited to %d", rpc.MaxLimit)
	}
	q, known := v.jobQuery(), map[string]string{}
	q.Where("j.jid IN LIST(?)", a.JIDs)
	err = db.Each(ctx, v.DB.Handle, func(j struct{ JID, State string }) { known[j.JID] = j.State }, q.Select("j.jid, "+jobState), q.Args...)
	for _, jid := range a.JIDs {
		states = append(states, cmp.Or(known[jid], "not_found"))
	}
	return states, err
}

type jidArgs struct {
	JID string `arg:"jid,required" doc:"The job."`
}

// JobDetails are a job with how it went to its masters.
type JobDetails struct {
	Job
	Masters []Delivery `json:"masters"`
}

func (v view) jobDetails(ctx context.Context, a jidArgs) (d JobDetails, err error) {
	if d.Job, err = v.job(ctx, a.JID); err == nil && v.seesAllOf(d.Job) {
		d.Masters, err = db.All[Delivery](ctx, v.DB.Handle, "SELECT master, stage, success, error FROM console_commands WHERE jid = ? ORDER BY master", a.JID)
	}
	return d, err
}
