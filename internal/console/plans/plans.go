// Package plans has one person propose a state run, and another approve just that.
package plans

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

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

const (
	lock           = "plans"
	maxCommentSize = 4000
)

const firstTables = `
CREATE TABLE console_plans (
	uuid TEXT PRIMARY KEY, name TEXT NOT NULL, description TEXT NOT NULL, proposer_id TEXT NOT NULL, proposer TEXT NOT NULL, proposed BIGINT NOT NULL,
	jid TEXT NOT NULL, tgt TEXT NOT NULL, sls TEXT NOT NULL, saltenv TEXT NOT NULL, state TEXT NOT NULL,
	minions BIGINT NOT NULL DEFAULT 0, changing BIGINT NOT NULL DEFAULT 0, reviewer_id TEXT NOT NULL DEFAULT '', reviewer TEXT NOT NULL DEFAULT '',
	reviewed BIGINT NOT NULL DEFAULT 0, comment TEXT NOT NULL DEFAULT '', batch TEXT NOT NULL DEFAULT '', batch_wait BIGINT NOT NULL DEFAULT 0);
CREATE INDEX console_plans_by_state ON console_plans (state, proposed);
CREATE TABLE console_plan_parts (
	plan TEXT NOT NULL, master TEXT NOT NULL, jid TEXT NOT NULL, error TEXT NOT NULL, ended BOOLEAN NOT NULL, file BYTEA, forecast BYTEA, PRIMARY KEY (plan, master));
CREATE TABLE console_plan_minions (
	plan TEXT NOT NULL, master TEXT NOT NULL, minion TEXT NOT NULL, status TEXT NOT NULL, jid TEXT NOT NULL, differences TEXT NOT NULL, PRIMARY KEY (plan, master, minion))`

const columns = `uuid, name, description, proposer_id, proposer, proposed, jid, tgt, sls, saltenv, state, minions, changing,
	reviewer_id, reviewer, reviewed, comment, batch, batch_wait`

// Plans are the console's.
type Plans struct {
	Fleet    *fleet.Fleet
	Accounts *access.Accounts
}

// Migrate makes the package's tables, or brings them up to date.
func (s Plans) Migrate(ctx context.Context) error {
	return s.Fleet.DB.Migrate(ctx, "plans", firstTables)
}

// Methods declares the resource plan.
func (s Plans) Methods() []rpc.Method {
	return []rpc.Method{
		rpc.Changing("plan.propose", access.CmdRead, s.propose, "Have the masters make a plan. It needs plan-propose or cmd-run. Gives its UUID at once."),
		rpc.Reading("plan.get_plans", access.CmdRead, s.list, "List one's own plans and those of whose minions one sees all, the newest first."),
		rpc.Reading("plan.get_plan", access.CmdRead, s.details, "Give a plan with its diffs, and each minion's status."),
		rpc.Changing("plan.approve", access.CmdRun, s.approve, "Approve another's plan, which is then applied as the caller."),
		rpc.Changing("plan.reject", access.CmdRun, s.reject, "Reject another's plan that one could approve."),
		rpc.Changing("plan.withdraw", access.CmdRead, s.withdraw, "Take back one's own plan before it is reviewed."),
	}
}

// A State says how far a plan has come.
type State string

// Values returns all.
func (State) Values() []string {
	return []string{"planning", "unplanned", "proposed", "withdrawn", "rejected", "applying", "applied", "failed"}
}

// A Plan is a proposal, and what came of it.
type Plan struct {
	UUID       string    `json:"uuid"`
	Name       string    `json:"name"`
	Desc       string    `json:"desc"`
	ProposerID string    `json:"proposer_uuid"`
	Proposer   string    `json:"proposer"`
	Proposed   time.Time `json:"proposed"`
	JID        string    `json:"jid"`
	// Aim is empty for a limited user, unless the plan is their own.
	Aim     fleet.Aim `json:"tgt"`
	SLS     []string  `json:"sls"`
	Saltenv string    `json:"saltenv"`
	State   State     `json:"state"`
	Minions int       `json:"minions"`
	// Changing counts those of the Minions that have something to do.
	Changing   int       `json:"changing"`
	ReviewerID string    `json:"reviewer_uuid"`
	Reviewer   string    `json:"reviewer"`
	Reviewed   time.Time `json:"reviewed"`
	Comment    string    `json:"comment"`
	Batch      string    `json:"batch"`
	BatchWait  int       `json:"batch_wait"`
}

func (p Plan) order(kind uplink.Kind, aim fleet.Aim) fleet.Order {
	o := fleet.Order{Kind: kind, Aim: aim, Args: bind.Args{Positional: value.Strings(p.SLS).Items, Keywords: value.NewDict(0)}}
	if p.Saltenv != "" {
		o.Args.Keywords.Set("saltenv", p.Saltenv)
	}
	return o
}

type proposeArgs struct {
	Name        string    `arg:"name,required" doc:"What it is to do, in a line."`
	Desc        string    `arg:"desc" doc:"More, for the reviewer."`
	Aim         fleet.Aim `arg:"tgt" doc:"Targets by master."`
	SavedTarget string    `arg:"tgt_uuid" doc:"A saved target, in place of tgt."`
	SLS         []string  `arg:"sls" doc:"SLS names. Without any, the highstate."`
	Saltenv     string    `arg:"saltenv" doc:"The environment."`
	NewFiles    bool      `arg:"new_files" doc:"Show the text of files that would be created."`
}

func (s Plans) propose(ctx context.Context, u *access.User, a proposeArgs) (string, error) {
	aim, err := s.Fleet.AimOf(ctx, u, a.Aim, a.SavedTarget)
	if err := cmp.Or(err, access.CheckDescribed("plan", a.Name, a.Desc)); err != nil {
		return "", err
	}
	order := Plan{SLS: a.SLS, Saltenv: a.Saltenv}.order(uplink.Plan, aim)
	if order.SavedTarget = a.SavedTarget; a.NewFiles {
		order.Args.Keywords.Set("new_files", true)
	}
	jid, err := s.Fleet.Send(ctx, u, order)
	if err != nil {
		return "", err
	}
	id := uuid.NewString()
	return id, s.Fleet.DB.Insert(ctx, "INSERT INTO console_plans (uuid, name, description, proposer_id, proposer, proposed, jid, tgt, sls, saltenv, state) ROWS",
		[][]any{{id, a.Name, a.Desc, u.UUID, u.Name, time.Now(), jid, aim, a.SLS, a.Saltenv, "planning"}})
}

type filter struct {
	UUID  string `arg:"plan_uuid" doc:"One plan."`
	State string `arg:"state" doc:"Those in this state, such as proposed."`
	rpc.Page
}

func (s Plans) list(ctx context.Context, u *access.User, a filter) (list rpc.List[Plan], err error) {
	if states := State("").Values(); a.State != "" && !slices.Contains(states, a.State) {
		return list, fault.Invalid.Errorf("state must be one of %s", strings.Join(states, ", "))
	}
	scope, err := s.Fleet.ScopeOf(ctx, u, access.Anyone)
	if err != nil {
		return list, err
	}
	q := &db.Query{From: "console_plans p"}
	q.Given("uuid = ?", a.UUID)
	q.Given("state = ?", a.State)
	if !scope.IsAll() {
		seen := &db.Query{From: "console_plan_minions m"}
		seen.Where("m.plan = p.uuid")
		scope.Narrow(seen, "m")
		q.Where("minions > 0 AND minions = ("+seen.Select("COUNT(*)")+") OR proposer_id = ?", append(seen.Args, u.UUID)...)
	}
	list, err = rpc.Select[Plan](ctx, s.Fleet.DB.Handle, q, columns, a.Page, rpc.Orders{"": "proposed DESC, uuid", "name": "name, uuid", "state": "state, proposed, uuid"})
	for i, p := range list.Results {
		if !scope.IsAll() && p.ProposerID != u.UUID {
			list.Results[i].Aim = nil
		}
	}
	return list, err
}

// Awaiting counts the plans that a user sees, and that wait for a review.
func (s Plans) Awaiting(ctx context.Context, u *access.User) (int, error) {
	list, err := s.list(ctx, u, filter{State: "proposed", Page: rpc.Page{Limit: 1}})
	return list.Count, err
}

type planID struct {
	UUID string `arg:"plan_uuid,required" doc:"The plan."`
}

func (s Plans) seen(ctx context.Context, u *access.User, id planID) (Plan, error) {
	list, err := s.list(ctx, u, filter{UUID: id.UUID, Page: rpc.Page{Limit: 1}})
	if err != nil || list.Count == 0 || id.UUID == "" {
		return Plan{}, cmp.Or[error](err, fault.NotFound.Errorf("there is no plan %.80q", id.UUID))
	}
	return list.Results[0], nil
}
