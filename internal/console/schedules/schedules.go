// Package schedules runs saved jobs at set times, each with the rights that its owner has then.
package schedules

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/console/fleet"
	"github.com/brine-project/brine/internal/console/rpc"
	"github.com/brine-project/brine/internal/console/saved"
)

const lock = "schedules"

// next_at is 0 for one that is disabled, or has no time left.
const firstTables = `
CREATE TABLE console_schedules (
	uuid TEXT PRIMARY KEY, owner TEXT NOT NULL, owner_name TEXT NOT NULL, name TEXT NOT NULL, revision BIGINT NOT NULL, enabled BOOLEAN NOT NULL,
	timing TEXT NOT NULL, saved BIGINT NOT NULL, next_at BIGINT NOT NULL, job_uuid TEXT NOT NULL, tgt_uuid TEXT NOT NULL, tgt TEXT NOT NULL, inputs BYTEA);
CREATE INDEX console_schedules_due ON console_schedules (next_at);
CREATE TABLE console_firings (
	schedule TEXT NOT NULL, due BIGINT NOT NULL, status TEXT NOT NULL, jid TEXT NOT NULL, detail TEXT NOT NULL, PRIMARY KEY (schedule, due));
CREATE INDEX console_firings_open ON console_firings (schedule) WHERE status = 'sending'`

const confirmations = "ALTER TABLE console_schedules ADD COLUMN confirmed TEXT NOT NULL DEFAULT '[]'"

const columns = "uuid, owner, owner_name, name, revision, enabled, timing, saved, next_at, job_uuid, tgt_uuid, tgt, inputs, confirmed"

func objects() access.Objects { return access.Objects{Noun: "schedule", Table: "console_schedules"} }

// Schedules are the console's.
type Schedules struct {
	Fleet    *fleet.Fleet
	Accounts *access.Accounts
	Jobs     saved.Jobs
}

// Migrate makes the package's tables, or brings them up to date.
func (s Schedules) Migrate(ctx context.Context) error {
	return s.Fleet.DB.Migrate(ctx, "schedules", firstTables, confirmations)
}

// Methods declares the resource schedule.
func (s Schedules) Methods() []rpc.Method {
	return []rpc.Method{
		rpc.Reading("schedule.get", access.ScheduleRead, s.list, "List schedules."),
		rpc.Changing("schedule.save", access.ScheduleWrite, s.save, "Save a schedule, which from then on runs as the caller. Gives its UUID.").Withholding("inputs"),
		rpc.Changing("schedule.update", access.ScheduleWrite, s.update, "Enable or disable a schedule. Whoever enables it must be allowed to run it."),
		rpc.Changing("schedule.remove", access.ScheduleDelete, s.remove, "Delete a schedule."),
		rpc.Changing("schedule.run_now", access.JobRun, s.runNow, "Run a schedule's job at once, as the caller. Gives the jid."),
		rpc.Reading("schedule.get_times", access.ScheduleRead, nextTimes, "Give the next ten times of a timing, without its splay."),
		rpc.Reading("schedule.get_history", access.ScheduleRead, s.history, "List a schedule's last 1000 firings, the newest first."),
		rpc.Reading("schedule.get_access", access.ScheduleRead, s.grants, "Give the roles' rights to a schedule."),
		rpc.Changing("schedule.save_access", access.ScheduleWrite, s.setGrants, "Replace those. It is for the owner, and object-admin."),
	}
}

// A Schedule has only its name and owner for a user who may only discover it.
type Schedule struct {
	UUID      string    `json:"uuid"`
	Owner     string    `json:"owner_uuid"`
	OwnerName string    `json:"owner"`
	Name      string    `json:"name"`
	Revision  int       `json:"revision"`
	Enabled   bool      `json:"enabled"`
	Timing    Timing    `json:"schedule"`
	Saved     time.Time `json:"saved"`
	Next      time.Time `json:"next_time"`
	saved.Use
	// Confirmed are its job and its saved target as they were when the owner saved it.
	Confirmed []saved.Edit   `json:"-"`
	Last      *Firing        `json:"last"`
	Rights    []access.Right `json:"rights"`
}

func load(ctx context.Context, h db.Handle, id string) (Schedule, error) {
	return db.One[Schedule](ctx, h, "SELECT "+columns+" FROM console_schedules WHERE uuid = ?", id)
}

type filter struct {
	UUID   string `arg:"sched_uuid" doc:"One schedule."`
	Job    string `arg:"job_uuid" doc:"Those of a saved job."`
	Search string `arg:"search" doc:"Part of the name."`
	rpc.Page
}

func (s Schedules) list(ctx context.Context, u *access.User, a filter) (rpc.List[Schedule], error) {
	h, right := s.Fleet.DB.Handle, access.Discover
	if a.Job != "" {
		right = access.Read
	}
	q := objects().Query(u, right)
	q.Given("uuid = ?", a.UUID)
	q.Given("job_uuid = ?", a.Job)
	q.Given(db.Like("name"), db.Containing(a.Search))
	list, err := rpc.Select[Schedule](ctx, h, q, columns, a.Page, rpc.Orders{"": "name, uuid", "name": "name, uuid", "next_time": "next_at, uuid"})
	if err != nil {
		return list, err
	}
	var ids []string
	for _, one := range list.Results {
		ids = append(ids, one.UUID)
	}
	last := map[string]*Firing{}
	err = db.Each(ctx, h, func(f Firing) { last[f.Schedule] = &f }, "SELECT "+firingColumns+
		" FROM console_firings f WHERE schedule IN LIST(?) AND due = (SELECT MAX(due) FROM console_firings WHERE schedule = f.schedule)", ids)
	if err != nil {
		return list, err
	}
	rights, err := objects().RightsTo(ctx, h, u, ids)
	for i, one := range list.Results {
		if one.Last = last[one.UUID]; !slices.Contains(rights[one.UUID], access.Read) {
			one = Schedule{UUID: one.UUID, Owner: one.Owner, OwnerName: one.OwnerName, Name: one.Name, Revision: one.Revision, Enabled: one.Enabled}
		}
		one.Rights = rights[one.UUID]
		list.Results[i] = one
	}
	return list, err
}

type saveArgs struct {
	Name   string `arg:"name,required" doc:"Its name."`
	Timing Timing `arg:"schedule,required" doc:"One of seconds, at (with days), once and cron; and any of timezone, after, until, splay and maxrunning."`
	saved.Use
	Enabled  bool   `arg:"enabled" default:"true" doc:"Whether it fires."`
	UUID     string `arg:"sched_uuid" doc:"The one to replace."`
	Revision int    `arg:"revision" doc:"Refuse if it has been saved since this one."`
}

// firstFiring refuses to enable what would never fire.
func firstFiring(t Timing, saved time.Time, enabled bool) (time.Time, error) {
	if !enabled {
		return time.Time{}, nil
	}
	next, err := t.firing(saved, time.Now())
	if err == nil && next.IsZero() {
		err = fault.Invalid.Errorf("the schedule has no time left").WithHint("see to its dates and its timezone, which is UTC unless given")
	}
	return next, err
}

// save makes the caller the owner, so that nobody runs a job of their choice with another's rights.
func (s Schedules) save(ctx context.Context, u *access.User, a saveArgs) (string, error) {
	now := time.Now()
	if a.Timing.MaxRunning == 0 {
		return "", fault.Invalid.Errorf("schedule must say when it fires")
	}
	next, err := firstFiring(a.Timing, now, a.Enabled)
	confirmed, refusal := s.confirm(ctx, u, a.Use)
	if err := cmp.Or(access.CheckName("schedule", a.Name), err, refusal); err != nil {
		return "", err
	}
	id := cmp.Or(a.UUID, uuid.NewString())
	return id, s.Fleet.DB.Write(ctx, lock, func(tx db.Handle) error {
		var old Schedule
		if a.UUID != "" {
			if old, err = loadFor(ctx, tx, u, id, access.Write); err != nil {
				return err
			}
			if a.Revision != 0 && a.Revision != old.Revision {
				return fault.Conflict.Errorf("%s has saved this schedule since you read it", old.OwnerName).WithHint("read it again")
			}
		}
		if err := tx.Exec(ctx, "DELETE FROM console_schedules WHERE uuid = ?", id); err != nil {
			return err
		}
		return tx.Insert(ctx, "INSERT INTO console_schedules ROWS",
			[][]any{{id, u.UUID, u.Name, a.Name, old.Revision + 1, a.Enabled, a.Timing, now, next, a.Job, a.SavedTarget, a.Aim, a.Inputs, confirmed}})
	})
}

func loadFor(ctx context.Context, h db.Handle, u *access.User, id string, right access.Right) (Schedule, error) {
	if err := objects().Check(ctx, h, u, id, right); err != nil {
		return Schedule{}, err
	}
	return load(ctx, h, id)
}

type scheduleID struct {
	UUID string `arg:"sched_uuid,required" doc:"The schedule."`
}

type updateArgs struct {
	scheduleID
	Enabled bool `arg:"enabled,required" doc:"Whether it fires."`
}

func (s Schedules) update(ctx context.Context, u *access.User, a updateArgs) (rpc.None, error) {
	one, err := loadFor(ctx, s.Fleet.DB.Handle, u, a.UUID, access.Write)
	if err != nil || one.Enabled == a.Enabled {
		return rpc.None{}, err
	}
	next, err := firstFiring(one.Timing, one.Saved, a.Enabled)
	if err == nil && a.Enabled {
		err = s.mayEnable(ctx, u, one)
	}
	if err != nil {
		return rpc.None{}, err
	}
	return rpc.None{}, s.Fleet.DB.Write(ctx, lock, func(tx db.Handle) error {
		changed, err := tx.Change(ctx, "UPDATE console_schedules SET enabled = ?, next_at = ?, revision = revision + 1 WHERE uuid = ? AND revision = ?", a.Enabled, next, a.UUID, one.Revision)
		if err == nil && changed == 0 {
			return fault.Conflict.Errorf("someone has just changed this schedule").WithHint("read it again")
		}
		return err
	})
}

func (s Schedules) remove(ctx context.Context, u *access.User, a scheduleID) (rpc.None, error) {
	return rpc.None{}, s.Fleet.DB.Write(ctx, lock, func(tx db.Handle) error {
		if err := objects().Delete(ctx, tx, u, a.UUID); err != nil {
			return err
		}
		return tx.Exec(ctx, "DELETE FROM console_firings WHERE schedule = ?", a.UUID)
	})
}

func (s Schedules) runNow(ctx context.Context, u *access.User, a scheduleID) (string, error) {
	one, err := loadFor(ctx, s.Fleet.DB.Handle, u, a.UUID, access.Read)
	if err != nil {
		return "", err
	}
	order, err := s.order(ctx, u, one)
	if err != nil {
		return "", err
	}
	return s.Fleet.Send(ctx, u, order)
}

type timesArgs struct {
	Timing Timing `arg:"schedule,required" doc:"As for schedule.save."`
}

func nextTimes(_ context.Context, _ *access.User, a timesArgs) ([]time.Time, error) {
	c, err := a.Timing.clock(time.Now())
	if err != nil {
		return nil, fault.Invalid.Errorf("schedule %v", err)
	}
	return c.times(time.Now(), 10), nil
}

type historyArgs struct {
	scheduleID
	rpc.Page
}

func (s Schedules) history(ctx context.Context, u *access.User, a historyArgs) (list rpc.List[Firing], err error) {
	if err := objects().Check(ctx, s.Fleet.DB.Handle, u, a.UUID, access.Read); err != nil {
		return list, err
	}
	q := &db.Query{From: "console_firings"}
	q.Where("schedule = ?", a.UUID)
	return rpc.Select[Firing](ctx, s.Fleet.DB.Handle, q, firingColumns, a.Page, rpc.Orders{"": "due DESC"})
}

func (s Schedules) grants(ctx context.Context, u *access.User, a scheduleID) (access.Grants, error) {
	return objects().Grants(ctx, s.Fleet.DB.Handle, u, a.UUID)
}

type grantsArgs struct {
	scheduleID
	Grants access.Grants `arg:"access_payload,required" doc:"Rights by role."`
}

func (s Schedules) setGrants(ctx context.Context, u *access.User, a grantsArgs) (rpc.None, error) {
	return rpc.None{}, objects().SetGrants(ctx, s.Fleet.DB, u, a.UUID, a.Grants)
}
