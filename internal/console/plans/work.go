package plans

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/console/fleet"
	"github.com/brine-project/brine/internal/console/work"
	"github.com/brine-project/brine/internal/value"
)

// Task keeps what the masters have planned, and applies what is approved.
func (s Plans) Task() work.Kind {
	return work.Kind{Name: "plan", Do: s.advance, Due: func(ctx context.Context) ([]string, error) {
		return db.All[string](ctx, s.Fleet.DB.Handle, "SELECT uuid FROM console_plans WHERE state IN ('planning', 'applying')")
	}}
}

func (s Plans) advance(ctx context.Context, id string) error {
	p, err := db.One[Plan](ctx, s.Fleet.DB.Handle, "SELECT "+columns+" FROM console_plans WHERE uuid = ?", id)
	switch p.State {
	case "planning":
		return s.collect(ctx, p)
	case "applying":
		return s.apply(ctx, p)
	}
	return err
}

// answers returns those of a job once all have ended. Until then it reads none, as they can be large.
func (s Plans) answers(ctx context.Context, jid string) (all []fleet.Delivery, ended bool, err error) {
	if state, err := fleet.StateOf(ctx, s.Fleet.DB.Handle, jid); err != nil || !state.Ended() {
		return nil, false, err
	}
	return s.Fleet.Answers(ctx, jid)
}

// collect keeps the forecasts, which so outlive their job.
func (s Plans) collect(ctx context.Context, p Plan) error {
	answers, ended, err := s.answers(ctx, p.JID)
	if !ended {
		return err
	}
	var parts, minions [][]any
	for _, a := range answers {
		result, _ := a.Result.(*value.Dict)
		before := len(minions)
		for _, g := range groupsOf(a.Master, result) {
			for _, id := range g.Minions {
				minions = append(minions, []any{p.UUID, a.Master, id, "planned", "", []string{}})
			}
			if len(g.Changes) > 0 {
				p.Changing += len(g.Minions)
			}
		}
		forecast := value.DictOf("groups", result.Get("groups"), "unplanned", result.Get("unplanned"))
		parts = append(parts, []any{p.UUID, a.Master, "", a.Error, len(minions) == before, []byte(result.Text("file")), forecast})
	}
	if p.State = "proposed"; len(minions) == 0 {
		p.State = "unplanned"
	}
	return s.Fleet.DB.Write(ctx, lock, func(tx db.Handle) error {
		changed, err := tx.Change(ctx, "UPDATE console_plans SET state = ?, minions = ?, changing = ? WHERE uuid = ? AND state = 'planning'", p.State, len(minions), p.Changing, p.UUID)
		if changed == 0 {
			return err
		}
		if err := tx.Insert(ctx, "INSERT INTO console_plan_parts ROWS", parts); err != nil {
			return err
		}
		return tx.Insert(ctx, "INSERT INTO console_plan_minions ROWS ON CONFLICT DO NOTHING", minions)
	})
}

type part struct{ Master, JID string }

// apply works on all masters at once or, with batches, on one after another.
func (s Plans) apply(ctx context.Context, p Plan) error {
	open, err := db.All[part](ctx, s.Fleet.DB.Handle, "SELECT master, jid FROM console_plan_parts WHERE plan = ? AND NOT ended ORDER BY master", p.UUID)
	if p.Batch != "" {
		open = open[:min(1, len(open))]
	}
	for i := 0; i < len(open) && err == nil; i++ {
		err = s.applyPart(ctx, p, open[i])
	}
	return err
}

func (s Plans) applyPart(ctx context.Context, p Plan, part part) (err error) {
	if part.JID == "" { // it is kept before it is used, so that any number of workers send one job
		part.JID, err = db.One[string](ctx, s.Fleet.DB.Handle, `UPDATE console_plan_parts SET jid = CASE jid WHEN '' THEN ? ELSE jid END
			WHERE plan = ? AND master = ? RETURNING jid`, s.Fleet.NewJID(), p.UUID, part.Master)
		if err != nil {
			return err
		}
	}
	answers, ended, err := s.answers(ctx, part.JID)
	switch {
	case !ended:
		return err
	case len(answers) > 0:
		return s.finish(ctx, p, answers[0], "silent")
	}
	if err = s.send(ctx, p, part); fault.IsRefusal(err) {
		return s.finish(ctx, p, fleet.Delivery{Master: part.Master, Error: err.Error()}, "skipped")
	}
	return err
}

func (s Plans) send(ctx context.Context, p Plan, part part) error {
	reviewer, err := s.Accounts.User(ctx, p.ReviewerID, "plan")
	if err != nil {
		return err
	}
	file, err := db.One[[]byte](ctx, s.Fleet.DB.Handle, "SELECT file FROM console_plan_parts WHERE plan = ? AND master = ?", p.UUID, part.Master)
	if err != nil {
		return err
	}
	order, err := s.application(ctx, p, part.Master)
	if err != nil {
		return err
	}
	order.JID = part.JID
	if order.Args.Keywords.Set("file", string(file)); p.Batch != "" {
		order.Args.Keywords.Update(value.DictOf("batch", p.Batch, "batch_wait", p.BatchWait))
	}
	_, err = s.Fleet.Send(ctx, reviewer, order)
	return err
}

// finish records a master's answer. The minions that it does not name get the status unnamed.
func (s Plans) finish(ctx context.Context, p Plan, a fleet.Delivery, unnamed Status) error {
	return s.Fleet.DB.Write(ctx, lock, func(tx db.Handle) error {
		changed, err := tx.Change(ctx, "UPDATE console_plan_parts SET ended = TRUE, error = ? WHERE plan = ? AND master = ? AND NOT ended", a.Error, p.UUID, a.Master)
		if changed == 0 {
			return err
		}
		if err := recordStatuses(ctx, tx, p, a, unnamed); err != nil {
			return err
		}
		if p.Batch != "" && !a.Success {
			if err := skipTheRest(ctx, tx, p); err != nil {
				return err
			}
		}
		return tx.Exec(ctx, `UPDATE console_plans SET state =
			CASE WHEN EXISTS (SELECT 1 FROM console_plan_minions WHERE plan = console_plans.uuid AND status <> 'applied') THEN 'failed' ELSE 'applied' END
			WHERE uuid = ? AND NOT EXISTS (SELECT 1 FROM console_plan_parts WHERE plan = console_plans.uuid AND NOT ended)`, p.UUID)
	})
}

func skipTheRest(ctx context.Context, tx db.Handle, p Plan) error {
	if err := tx.Exec(ctx, "UPDATE console_plan_parts SET ended = TRUE WHERE plan = ?", p.UUID); err != nil {
		return err
	}
	return tx.Exec(ctx, "UPDATE console_plan_minions SET status = 'skipped' WHERE plan = ? AND status = 'planned'", p.UUID)
}

func recordStatuses(ctx context.Context, tx db.Handle, p Plan, a fleet.Delivery, unnamed Status) error {
	ids, err := db.All[string](ctx, tx, "SELECT minion FROM console_plan_minions WHERE plan = ? AND master = ?", p.UUID, a.Master)
	if err != nil {
		return err
	}
	var rows [][]any
	outcomes, _ := a.Result.(*value.Dict)
	for _, id := range ids {
		outcome := outcomes.Dict(id)
		var differences []string
		for _, d := range dicts(outcome.Get("differences")) {
			differences = append(differences, strings.Join(slices.DeleteFunc([]string{d.Text("subject"), d.Text("reason")}, func(s string) bool { return s == "" }), ": "))
		}
		rows = append(rows, []any{p.UUID, a.Master, id, cmp.Or(Status(outcome.Text("status")), unnamed), outcome.Text("jid"), differences})
	}
	return tx.Insert(ctx, `INSERT INTO console_plan_minions ROWS ON CONFLICT (plan, master, minion)
		DO UPDATE SET status = excluded.status, jid = excluded.jid, differences = excluded.differences`, rows)
}

// Trim is a fleet.Trimmer. It leaves a plan that is being made or applied, or waits for a review.
func Trim(ctx context.Context, tx db.Handle, before time.Time) error {
	ids, err := db.All[string](ctx, tx, "SELECT uuid FROM console_plans WHERE state NOT IN ('planning', 'proposed', 'applying') AND proposed < ? AND reviewed < ?", before, before)
	if err != nil {
		return err
	}
	if err := tx.DeleteFrom(ctx, "plan", ids, "console_plan_minions", "console_plan_parts"); err != nil {
		return err
	}
	return tx.DeleteFrom(ctx, "uuid", ids, "console_plans")
}
