package fleet

import (
	"context"
	"errors"
	"time"

	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/db"
)

// This file serves the background work and the summaries of other packages.

// StateOf returns a job's state over all its minions, or "" if there is no such job. It checks no permission.
func StateOf(ctx context.Context, h db.Handle, jid string) (JobState, error) {
	state, err := db.One[JobState](ctx, h, "SELECT "+jobState+" FROM console_jobs j JOIN console_tallies t ON t.jid = j.jid WHERE j.jid = ? AND scope = ?", jid, everything)
	if errors.Is(err, db.ErrNoRow) {
		return "", nil
	}
	return state, err
}

// RunningOf counts a schedule's jobs that have not ended.
func RunningOf(ctx context.Context, h db.Handle, schedule string) (int, error) {
	return db.One[int](ctx, h, `SELECT COUNT(*) FROM console_jobs WHERE schedule_uuid = ? AND jid IN (
		SELECT jid FROM console_results WHERE outcome = 'pending' UNION SELECT jid FROM console_commands WHERE stage IN ('waiting', 'taken'))`, schedule)
}

// An Activity sums the jobs that began in the Step-th part of a period.
type Activity struct{ Step, Jobs, FailedJobs, Running, FailedReturns int }

// Activity sums the jobs that a user sees. Parts without any are left out.
func (f *Fleet) Activity(ctx context.Context, u *access.User, since, until time.Time, step time.Duration) ([]Activity, error) {
	v, err := f.viewOf(ctx, u)
	if err != nil {
		return nil, err
	}
	q := v.jobQuery()
	q.Where("started >= ? AND started < ?", since, until)
	return db.All[Activity](ctx, f.DB.Handle, `SELECT step, COUNT(*), COUNT(*) FILTER (WHERE state = 'completed_failures'),
		COUNT(*) FILTER (WHERE state IN ('queued', 'running')), SUM(failed) FROM (`+
		q.Select("(started - ?) / ? AS step, failed, "+jobState+" AS state")+") jobs GROUP BY step",
		append([]any{since, step.Microseconds()}, q.Args...)...)
}

// Roll returns every accepted minion, with its presence. It checks no permission.
func Roll(ctx context.Context, h db.Handle) ([]Minion, error) {
	return db.All[Minion](ctx, h, "SELECT master, minion, key_state, presence FROM console_minions WHERE key_state = ?", accepted)
}
