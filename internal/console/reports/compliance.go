package reports

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"time"

	"github.com/brine-project/brine/internal/compliance"
	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/console/fleet"
	"github.com/brine-project/brine/internal/console/rpc"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

// A Check is one thing that should hold on a host.
type Check struct {
	Name  string `json:"name"`
	Title string `json:"title"`
	CIS   string `json:"cis"`
	// Manual says what a person must do, if it has no remedy.
	Manual string `json:"manual"`
}

func checks(ctx context.Context, _ *access.User, p rpc.Page) (rpc.List[Check], error) {
	builtin, err := compliance.BaselineChecks(ctx)
	if err != nil {
		return rpc.List[Check]{}, err
	}
	var all []Check
	for _, c := range builtin {
		all = append(all, Check{c.Name, c.Title, c.CIS, c.Manual})
	}
	return rpc.Cut(all, p)
}

type auditArgs struct {
	Aim         fleet.Aim `arg:"tgt" doc:"Targets by master."`
	SavedTarget string    `arg:"tgt_uuid" doc:"A saved target, in place of tgt."`
	Profile     string    `arg:"profile" default:"linux" doc:"The built-in linux, or NAME for salt://compliance/NAME.yaml."`
	Checks      []string  `arg:"checks" doc:"Globs of the only checks to make."`
	Batch       string    `arg:"batch" doc:"How many of a master's minions work at a time: 3, or 10%."`
}

func (a auditArgs) order(function, master string, t fleet.Target) fleet.Order {
	o := runner(function, master)
	o.SavedTarget, o.Args.Keywords = a.SavedTarget, value.NewDict(0)
	if len(a.Checks) > 0 { // first, as a job's arguments are kept clipped
		o.Args.Keywords.Update(value.DictOf("all", true, "checks", value.Strings(a.Checks)))
	}
	if a.Batch != "" {
		o.Args.Keywords.Set("batch", a.Batch)
	}
	o.Args.Keywords.Update(value.DictOf("profile", a.Profile, "tgt_type", t.Type, "tgt", t.Expression))
	return o
}

// auditing sends nothing unless the user may run the function on all the masters that are meant.
func (s Reports) auditing(function string) rpc.Handler[auditArgs, []string] {
	return func(ctx context.Context, u *access.User, a auditArgs) (jids []string, err error) {
		orders, err := s.audits(ctx, u, function, a)
		for i := 0; i < len(orders) && err == nil; i++ {
			err = s.Fleet.Permit(ctx, u, orders[i])
		}
		jids = make([]string, len(orders))
		for i := 0; i < len(orders) && err == nil; i++ {
			jids[i], err = s.Fleet.Send(ctx, u, orders[i])
		}
		return jids, err
	}
}

// audits returns an order for each master on which the target has minions.
func (s Reports) audits(ctx context.Context, u *access.User, function string, a auditArgs) (orders []fleet.Order, err error) {
	aim, err := s.Fleet.AimOf(ctx, u, a.Aim, a.SavedTarget)
	if err != nil || aim == nil {
		return nil, cmp.Or[error](err, fault.Invalid.Errorf("give tgt or tgt_uuid"))
	}
	met := map[string]bool{}
	err = s.Fleet.EachMinion(ctx, u, aim, false, func(m fleet.Known) {
		if !met[m.Master] {
			met[m.Master], orders = true, append(orders, a.order(function, m.Master, aim.On(m.Master)))
		}
	})
	if err == nil && orders == nil {
		err = fault.Invalid.Errorf("the target matches no minion")
	}
	return orders, err
}

// A Standing sums up an Assessment.
type Standing string

// Values returns all.
func (Standing) Values() []string { return []string{"compliant", "failing", "not_assessed"} }

// An Assessment is how a minion last stood against a profile.
type Assessment struct {
	Master  string    `json:"master_id"`
	Minion  string    `json:"minion_id"`
	Profile string    `json:"profile"`
	At      time.Time `json:"time"`
	JID     string    `json:"jid"`
	Status  Standing  `json:"status"`
	Error   string    `json:"error"`
	// Checks counts those of its last whole assessment, and is 0 if it has had only some.
	Checks int `json:"checks"`
	Failed int `json:"failed"`
	// Findings are the checks that failed, were fixed or are exempt.
	Findings []CheckResult `json:"findings"`
}

const assessmentColumns = "master, minion, profile, at, jid, status, error, checks, failed, findings"

// A CheckResult is one check on one minion.
type CheckResult struct {
	Check
	Status string `json:"status"`
	Detail string `json:"detail"`
}

func keepAssessments(ctx context.Context, tx db.Handle, r fleet.Return, report *value.Dict) error {
	minions, partial := report.Dict("minions"), regexp.MustCompile(`\bchecks['"]?[=:]`).MatchString(r.Arguments)
	for _, id := range minions.Names() {
		a := Assessment{Master: r.Master, Minion: id, Profile: report.Text("profile")}
		if pki.CheckID(id) != nil || access.CheckName("profile", a.Profile) != nil {
			continue
		}
		if partial {
			old, err := db.One[Assessment](ctx, tx, "SELECT "+assessmentColumns+" FROM console_compliance WHERE minion = ? AND master = ? AND profile = ?", id, a.Master, a.Profile)
			if err != nil && !errors.Is(err, db.ErrNoRow) {
				return err
			}
			a.Checks, a.Findings = old.Checks, old.Findings
		}
		a.take(minions.Dict(id), partial)
		err := tx.Insert(ctx, `INSERT INTO console_compliance ROWS ON CONFLICT (minion, master, profile) DO UPDATE SET at = excluded.at, jid = excluded.jid,
			status = excluded.status, error = excluded.error, checks = excluded.checks, failed = excluded.failed, findings = excluded.findings`,
			[][]any{{a.Master, id, a.Profile, r.At, r.JID, a.Status, a.Error, a.Checks, a.Failed, a.Findings}})
		if err != nil {
			return err
		}
	}
	return nil
}

// take lays a minion's part of a report over the findings. Passing some checks does not make a minion compliant.
func (a *Assessment) take(standing *value.Dict, partial bool) {
	results := standing.Dict("checks")
	a.Findings = slices.DeleteFunc(a.Findings, func(f CheckResult) bool { return results.Has(f.Name) })
	for _, name := range results.Names() {
		c := results.Dict(name)
		if status := compliance.Status(c.Text("status")); status != compliance.Passed && status != compliance.NotApplicable {
			detail := cmp.Or(c.Dict("exemption").Text("reason"), c.Text("detail"))
			if status == compliance.Failed {
				detail = c.Text("detail")
			}
			a.Findings = append(a.Findings, CheckResult{Check{name, c.Text("title"), c.Text("cis"), c.Text("manual")}, string(status), detail})
		}
	}
	for _, count := range standing.Dict("counts").All() {
		if n, _ := count.(int); !partial {
			a.Checks += n
		}
	}
	for _, f := range a.Findings {
		if f.Status == string(compliance.Failed) {
			a.Failed++
		}
	}
	switch a.Error = standing.Text("error"); {
	case a.Failed > 0:
		a.Status = "failing"
	case a.Error != "" || a.Checks == 0:
		a.Status = "not_assessed"
	default:
		a.Status = "compliant"
	}
}

type complianceFilter struct {
	Profile string `arg:"profile" doc:"Only this profile."`
	filter
}

func (s Reports) compliance(ctx context.Context, u *access.User, a complianceFilter) (list rpc.List[Assessment], err error) {
	q, err := s.query(ctx, u, "console_compliance", a.filter)
	if err != nil {
		return list, err
	}
	q.Given("profile = ?", a.Profile)
	const byID = "minion, master, profile"
	return rpc.Select[Assessment](ctx, s.Fleet.DB.Handle, q, assessmentColumns, a.Page,
		rpc.Orders{"": "failed DESC, " + byID, "failed": "failed, " + byID, "minion_id": byID, "time": "at, " + byID})
}

// A complianceLine is a finding, or a minion that has none.
type complianceLine struct {
	Master   string `json:"master_id"`
	Minion   string `json:"minion_id"`
	Profile  string `json:"profile"`
	At       string `json:"time"`
	Standing string `json:"standing"`
	Error    string `json:"error"`
	CheckResult
}

func complianceLines(all []Assessment) (lines []complianceLine) {
	for _, a := range all {
		if len(a.Findings) == 0 {
			a.Findings = []CheckResult{{}}
		}
		for _, f := range a.Findings {
			lines = append(lines, complianceLine{a.Master, a.Minion, a.Profile, a.At.Format(time.RFC3339), string(a.Status), a.Error, f})
		}
	}
	return lines
}
