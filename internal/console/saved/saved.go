// Package saved keeps the console's saved jobs, which people can run without the right to run any command.
package saved

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/console/fleet"
	"github.com/brine-project/brine/internal/console/rpc"
	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/value"
)

const lock = "saved jobs"

const firstTables = `
CREATE TABLE console_saved_jobs (
	uuid TEXT PRIMARY KEY, owner TEXT NOT NULL, name TEXT NOT NULL, revision BIGINT NOT NULL, description TEXT NOT NULL,
	kind TEXT NOT NULL, fun TEXT NOT NULL, tgt TEXT NOT NULL, tgt_uuid TEXT NOT NULL, masters TEXT NOT NULL, inputs TEXT NOT NULL, arguments BYTEA)`

const editors = "ALTER TABLE console_saved_jobs ADD COLUMN editor TEXT NOT NULL DEFAULT ''"

const columns = "uuid, owner, name, revision, description, kind, fun, tgt, tgt_uuid, masters, inputs, arguments"

func objects() access.Objects { return access.Objects{Noun: "job", Table: "console_saved_jobs"} }

// Jobs are the saved jobs.
type Jobs struct{ Fleet *fleet.Fleet }

// Migrate makes the package's tables, or brings them up to date.
func (j Jobs) Migrate(ctx context.Context) error {
	return j.Fleet.DB.Migrate(ctx, "saved", firstTables, editors)
}

// Methods declares the resource job.
func (j Jobs) Methods() []rpc.Method {
	return []rpc.Method{
		rpc.Reading("job.get_jobs", access.JobRead, j.list, "List saved jobs."),
		rpc.Changing("job.save_job", access.JobWrite, j.save, "Save a job. Gives its UUID.").Withholding("arg", "inputs"),
		rpc.Changing("job.delete_job", access.JobDelete, j.delete, "Delete a saved job. Its schedules are refused from then on."),
		rpc.Changing("job.run_job", access.JobRun, j.run, "Run a saved job that one may read. Gives the jid at once.").Withholding("inputs"),
		rpc.Reading("job.get_job_access", access.JobRead, j.grants, "Give the roles' rights to a saved job."),
		rpc.Changing("job.save_job_access", access.JobWrite, j.setGrants, "Replace those. It is for the owner, and object-admin."),
	}
}

// A SavedJob has only its name for a user who may only discover it.
type SavedJob struct { //nolint:revive // the pages know it by this name
	UUID        string          `json:"uuid"`
	Owner       string          `json:"owner_uuid"`
	Name        string          `json:"name"`
	Revision    int             `json:"revision"`
	Desc        string          `json:"desc"`
	Kind        uplink.Kind     `json:"cmd"`
	Function    string          `json:"fun"`
	Aim         fleet.Aim       `json:"tgt"`
	SavedTarget string          `json:"tgt_uuid"`
	Masters     []string        `json:"masters"`
	Inputs      []Input         `json:"inputs"`
	Stored      *value.Dict     `json:"-"`
	Arguments   fleet.Arguments `json:"arg"`
	Rights      []access.Right  `json:"rights"`
}

type filter struct {
	UUID   string `arg:"job_uuid" doc:"One job."`
	Name   string `arg:"name" doc:"Those of this name."`
	Search string `arg:"search" doc:"Part of the name."`
	rpc.Page
}

func (j Jobs) list(ctx context.Context, u *access.User, a filter) (rpc.List[SavedJob], error) {
	q := objects().Query(u, access.Discover)
	q.Given("uuid = ?", a.UUID)
	q.Given("name = ?", a.Name)
	q.Given(db.Like("name"), db.Containing(a.Search))
	list, err := rpc.Select[SavedJob](ctx, j.Fleet.DB.Handle, q, columns, a.Page, rpc.Orders{"": "name, uuid", "name": "name, uuid"})
	if err != nil {
		return list, err
	}
	var ids []string
	for _, job := range list.Results {
		ids = append(ids, job.UUID)
	}
	rights, err := objects().RightsTo(ctx, j.Fleet.DB.Handle, u, ids)
	for i, job := range list.Results {
		if !slices.Contains(rights[job.UUID], access.Read) {
			job = SavedJob{UUID: job.UUID, Owner: job.Owner, Name: job.Name, Revision: job.Revision}
		}
		job.Arguments = fleet.Arguments{Positional: value.Listed(job.Stored.Get("arg")), Keywords: job.Stored.Dict("kwarg")}
		job.Rights = rights[job.UUID]
		list.Results[i] = job
	}
	return list, err
}

type saveArgs struct {
	Name        string          `arg:"name,required" doc:"Its name."`
	Desc        string          `arg:"desc" doc:"What it is for."`
	Kind        string          `arg:"cmd" default:"local" doc:"local, runner or wheel."`
	Function    string          `arg:"fun,required" doc:"The function."`
	Arguments   fleet.Arguments `arg:"arg" doc:"The function's arg and kwarg."`
	Masters     []string        `arg:"masters" doc:"For runner and wheel. By default, all on which the one who runs it may."`
	Aim         fleet.Aim       `arg:"tgt" doc:"For local. Without a target, each run gives one."`
	SavedTarget string          `arg:"tgt_uuid" doc:"A saved target, in place of tgt."`
	Inputs      []Input         `arg:"inputs" doc:"What each run is asked for."`
	UUID        string          `arg:"job_uuid" doc:"The one to replace."`
	Revision    int             `arg:"revision" doc:"Refuse if it has been saved since this one."`
}

func (j Jobs) check(ctx context.Context, u *access.User, a saveArgs) error {
	if !slices.Contains([]string{"local", "runner", "wheel"}, a.Kind) {
		return fault.Invalid.Errorf("cmd must be local, runner or wheel")
	}
	aim, err := j.Fleet.AimOf(ctx, u, a.Aim, a.SavedTarget)
	order := fleet.Order{Kind: uplink.Kind(a.Kind), Function: a.Function, Aim: aim, Masters: a.Masters, Args: bind.Args{Keywords: a.Arguments.Keywords}}
	return cmp.Or(err, access.CheckDescribed("job", a.Name, a.Desc), order.Check(), checkInputs(a.Inputs, a.Arguments.Keywords))
}

func (j Jobs) save(ctx context.Context, u *access.User, a saveArgs) (string, error) {
	if len(a.Masters) == 0 {
		a.Masters = nil
	}
	if err := j.check(ctx, u, a); err != nil {
		return "", err
	}
	keywords := value.NewDict(0)
	keywords.Update(a.Arguments.Keywords)
	fields := []any{a.Name, a.Desc, a.Kind, a.Function, a.Aim, a.SavedTarget, a.Masters, a.Inputs, value.DictOf("arg", value.NewList(a.Arguments.Positional...), "kwarg", keywords), u.UUID}
	const fieldNames = "name, description, kind, fun, tgt, tgt_uuid, masters, inputs, arguments, editor"
	if a.UUID == "" {
		id := uuid.NewString()
		return id, j.Fleet.DB.Insert(ctx, "INSERT INTO console_saved_jobs ("+fieldNames+", uuid, owner, revision) ROWS", [][]any{append(fields, id, u.UUID, 1)})
	}
	return a.UUID, j.Fleet.DB.Write(ctx, lock, func(tx db.Handle) error {
		if err := objects().Check(ctx, tx, u, a.UUID, access.Write); err != nil {
			return err
		}
		changed, err := tx.Change(ctx, "UPDATE console_saved_jobs SET ("+fieldNames+`) = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?), revision = revision + 1
			WHERE uuid = ? AND CAST(? AS BIGINT) IN (revision, 0)`, append(fields, a.UUID, a.Revision)...)
		if err == nil && changed == 0 {
			return fault.Conflict.Errorf("someone has saved this job since you read it").WithHint("read it again")
		}
		return err
	})
}

type jobID struct {
	UUID string `arg:"job_uuid,required" doc:"The saved job."`
}

func (j Jobs) delete(ctx context.Context, u *access.User, a jobID) (rpc.None, error) {
	return rpc.None{}, j.Fleet.DB.Write(ctx, lock, func(tx db.Handle) error { return objects().Delete(ctx, tx, u, a.UUID) })
}

func (j Jobs) grants(ctx context.Context, u *access.User, a jobID) (access.Grants, error) {
	return objects().Grants(ctx, j.Fleet.DB.Handle, u, a.UUID)
}

type grantsArgs struct {
	jobID
	Grants access.Grants `arg:"access_payload,required" doc:"Rights by role."`
}

func (j Jobs) setGrants(ctx context.Context, u *access.User, a grantsArgs) (rpc.None, error) {
	return rpc.None{}, objects().SetGrants(ctx, j.Fleet.DB, u, a.UUID, a.Grants)
}

// A Use is a saved job with what it leaves open.
type Use struct {
	Job         string      `arg:"job_uuid,required" json:"job_uuid" doc:"The saved job."`
	SavedTarget string      `arg:"tgt_uuid" json:"tgt_uuid" doc:"A saved target, if the job has no target."`
	Aim         fleet.Aim   `arg:"tgt" json:"tgt" doc:"Targets by master, in place of tgt_uuid."`
	Inputs      *value.Dict `arg:"inputs" json:"inputs" doc:"The values of the job's inputs, by name."`
}

// Order returns what a use comes to, if the user may read the job. Sending it checks the rest.
func (j Jobs) Order(ctx context.Context, u *access.User, use Use) (o fleet.Order, err error) {
	h := j.Fleet.DB.Handle
	if err := objects().Check(ctx, h, u, use.Job, access.Read); err != nil {
		return o, err
	}
	job, err := db.One[SavedJob](ctx, h, "SELECT "+columns+" FROM console_saved_jobs WHERE uuid = ?", use.Job)
	if err != nil {
		return o, err
	}
	o = fleet.Order{Kind: job.Kind, Function: job.Function, Aim: job.Aim, SavedJob: job.UUID, SavedTarget: cmp.Or(job.SavedTarget, use.SavedTarget)}
	if len(job.Masters) > 0 {
		o.Masters = job.Masters
	}
	switch {
	case job.Aim == nil && job.SavedTarget == "":
		o.Aim, err = j.Fleet.AimOf(ctx, u, use.Aim, use.SavedTarget)
	case use.Aim != nil || use.SavedTarget != "":
		err = fault.Invalid.Errorf("the job %s has a target of its own", job.Name).WithHint("give none")
	case job.SavedTarget != "":
		o.Aim, err = fleet.SavedAim(ctx, h, job.SavedTarget)
	}
	if err != nil {
		return o, err
	}
	o.Args.Positional = value.Listed(job.Stored.Get("arg"))
	o.Args.Keywords, err = filled(job.Stored.Dict("kwarg"), job.Inputs, use.Inputs)
	return o, err
}

func (j Jobs) run(ctx context.Context, u *access.User, use Use) (string, error) {
	order, err := j.Order(ctx, u, use)
	if err != nil {
		return "", err
	}
	return j.Fleet.Send(ctx, u, order)
}

// An Edit is the latest saving of a job or a target. The Editor is a user's UUID, or "" if that was not kept.
type Edit struct {
	Noun, Object, Editor string
	Revision             int
}

// Edits returns those of the saved job and the saved target that an order came from.
func (j Jobs) Edits(ctx context.Context, o fleet.Order) ([]Edit, error) {
	return db.All[Edit](ctx, j.Fleet.DB.Handle, `SELECT 'job', uuid, editor, revision FROM console_saved_jobs WHERE uuid = ?
		UNION ALL SELECT 'target', uuid, editor, revision FROM console_targets WHERE uuid = ?`, o.SavedJob, o.SavedTarget)
}
