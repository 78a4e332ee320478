package fleet

import (
	"context"
	"time"

	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/console/work"
)

// trimSlack lets what is too old gather, so that it is deleted about once an hour.
const trimSlack = time.Hour

// Tasks returns the fleet's background work.
func (f *Fleet) Tasks() []work.Kind {
	return []work.Kind{
		{Name: "trim", Due: f.trimIsDue, Do: f.trimByAge},
		{Name: "give up", Due: f.givingUpIsDue, Do: f.giveUp},
	}
}

func (f *Fleet) dueIf(ctx context.Context, condition string, args ...any) ([]string, error) {
	return db.All[string](ctx, f.DB.Handle, "SELECT 'all' WHERE "+condition, args...)
}

func (f *Fleet) keptSince() time.Time {
	if f.Keep == 0 {
		return time.Unix(0, 0)
	}
	return time.Now().Add(-f.Keep)
}

func (f *Fleet) trimIsDue(ctx context.Context) ([]string, error) {
	before := f.keptSince().Add(-trimSlack)
	return f.dueIf(ctx, `(SELECT MIN(started) FROM console_jobs) < ? OR (SELECT MIN(at) FROM console_events) < ? OR (SELECT MIN(used) FROM console_scopes) < ?`,
		before, before, time.Now().Add(-scopeLife))
}

func (f *Fleet) trimByAge(ctx context.Context, _ string) error {
	if _, err := f.trim(ctx, f.keptSince(), f.keptSince()); err != nil {
		return err
	}
	return f.DB.Write(ctx, lock, func(tx db.Handle) error {
		unused, err := db.All[string](ctx, tx, "SELECT scope FROM console_scopes WHERE used < ?", time.Now().Add(-scopeLife))
		if err != nil || unused == nil {
			return err
		}
		return tx.DeleteFrom(ctx, "scope", unused, "console_reach", "console_minion_counts", "console_tallies", "console_scopes")
	})
}

// Trimmed counts what was deleted.
type Trimmed struct {
	Jobs   int `json:"jobs"`
	Events int `json:"events"`
}

// trim works in short transactions, so that masters can report meanwhile. It leaves a job that has not ended:
// its command would be lost, and a plan or a patch run would send it again.
func (f *Fleet) trim(ctx context.Context, jobsBefore, eventsBefore time.Time) (all Trimmed, err error) {
	for more := true; more && err == nil; {
		err = f.DB.Write(ctx, lock, func(tx db.Handle) error {
			jids, err := db.All[string](ctx, tx, `SELECT jid FROM console_jobs j WHERE started < ? AND unanswered = 0
				AND NOT EXISTS (SELECT 1 FROM console_results r WHERE r.jid = j.jid AND outcome = 'pending') LIMIT 20`, jobsBefore)
			if err != nil {
				return err
			}
			events, err := tx.Change(ctx, "DELETE FROM console_events WHERE seq IN (SELECT seq FROM console_events WHERE at < ? LIMIT 5000)", eventsBefore)
			if err != nil {
				return err
			}
			all.Jobs, all.Events, more = all.Jobs+len(jids), all.Events+events, len(jids)+events > 0
			return tx.DeleteFrom(ctx, "jid", jids, "console_returns", "console_results", "console_tallies", "console_commands", "console_jobs")
		})
	}
	return all, err
}

type trimArgs struct {
	Jobs   *float64 `arg:"jobs" doc:"Keep so many days of jobs and their results. Without it, they are left."`
	Events *float64 `arg:"events" doc:"The same for events."`
}

func (f *Fleet) trimDatabase(ctx context.Context, _ *access.User, a trimArgs) (Trimmed, error) {
	var before [2]time.Time
	for i, days := range []*float64{a.Jobs, a.Events} {
		if days == nil {
			continue
		}
		if !(*days >= 0 && *days <= 36500) {
			return Trimmed{}, fault.Invalid.Errorf("jobs and events are days, from 0 to 36500")
		}
		before[i] = time.Now().Add(-time.Duration(*days * float64(24*time.Hour)))
	}
	return f.trim(ctx, before[0], before[1])
}

const (
	// overdue is a command that no master took in time, or whose master has long been silent about it.
	overdue = "stage = 'waiting' AND expires < ? OR expires < ?"
	silent  = "outcome = 'pending' AND at < ?"
)

func (f *Fleet) givingUpIsDue(ctx context.Context) ([]string, error) {
	now := time.Now()
	return f.dueIf(ctx, "EXISTS (SELECT 1 FROM console_commands WHERE stage IN ('waiting', 'taken') AND ("+overdue+")) OR EXISTS (SELECT 1 FROM console_results WHERE "+silent+")",
		now, now.Add(-f.JobTimeout), now.Add(-f.JobTimeout))
}

func (f *Fleet) giveUp(ctx context.Context, _ string) error {
	defer f.Hub.Announce(FromMasters)
	now := time.Now()
	return f.DB.Write(ctx, lock, func(tx db.Handle) error {
		if err := abandon(ctx, tx, "the master did not answer in time", overdue, now, now.Add(-f.JobTimeout)); err != nil {
			return err
		}
		batches := map[string]*batch{}
		err := db.Each(ctx, tx, func(r Result) {
			if batches[r.Master] == nil {
				batches[r.Master] = &batch{master: r.Master}
			}
			batches[r.Master].note(r.JID, r.Minion, note{outcome: Lost, at: now})
		}, "SELECT jid, master, minion FROM console_results WHERE "+silent+" LIMIT 20000", now.Add(-f.JobTimeout))
		for _, b := range batches {
			if err == nil {
				err = b.write(ctx, tx)
			}
		}
		return err
	})
}

// abandon ends the open commands that meet a condition.
func abandon(ctx context.Context, tx db.Handle, why, condition string, args ...any) error {
	open, err := db.All[struct{ JID, Master string }](ctx, tx, "SELECT jid, master FROM console_commands WHERE stage IN ('waiting', 'taken') AND ("+condition+")", args...)
	for i := 0; i < len(open) && err == nil; i++ {
		err = settle(ctx, tx, open[i].Master, uplink.Answer{JID: open[i].JID, Error: why}, abandoned)
	}
	return err
}
