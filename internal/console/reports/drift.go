package reports

import (
	"context"
	"slices"
	"time"

	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/console/fleet"
	"github.com/brine-project/brine/internal/console/rpc"
	"github.com/brine-project/brine/internal/console/work"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// driftDelay is how long after a state run the console asks its master for a report. That reads much history, so runs gather meanwhile.
const driftDelay = 10 * time.Minute

// A DriftStatus sums up a Drift.
type DriftStatus string

// Values returns all.
func (DriftStatus) Values() []string { return []string{"in_line", "no_runs", "out_of_line"} }

// A Drift is how a minion stood in a report that was made At that time.
type Drift struct {
	Master string      `json:"master_id"`
	Minion string      `json:"minion_id"`
	At     time.Time   `json:"time"`
	Status DriftStatus `json:"status"`
	// Since and JID are of one that is out of line: when that was first seen, and its latest run.
	Since  string      `json:"since"`
	JID    string      `json:"jid"`
	States []Deviation `json:"states"`
}

const driftColumns = "master, minion, at, status, since, jid, states"

// A Deviation is a state that would change, failed, was blocked or never settles or, without a State, an error of the tree.
type Deviation struct {
	State   string `json:"state"`
	Status  string `json:"status"`
	Since   string `json:"since"`
	Comment string `json:"comment"`
}

func keepDrift(ctx context.Context, tx db.Handle, r fleet.Return, report *value.Dict) error {
	minions := map[string]Drift{}
	for _, status := range []DriftStatus{"in_line", "no_runs"} {
		for _, id := range wire.Texts(report.Get(string(status))) {
			minions[id] = Drift{Status: status}
		}
	}
	for _, id := range report.Dict("out_of_line").Names() {
		minions[id] = outOfLine(report.Dict("out_of_line").Dict(id))
	}
	for _, name := range report.Dict("never_settle").Names() {
		state := report.Dict("never_settle").Dict(name)
		for _, id := range wire.Texts(state.Get("minions")) {
			if d, known := minions[id]; known {
				d.States = append(d.States, Deviation{name, "never settles", state.Text("since"), state.Text("cause")})
				minions[id] = d
			}
		}
	}
	var rows [][]any
	for id, d := range minions {
		if pki.CheckID(id) == nil && id == db.Text(id) {
			rows = append(rows, []any{r.Master, id, r.At, d.Status, d.Since, d.JID, d.States})
		}
	}
	return tx.Insert(ctx, `INSERT INTO console_drift ROWS ON CONFLICT (minion, master) DO UPDATE SET
		at = excluded.at, status = excluded.status, since = excluded.since, jid = excluded.jid, states = excluded.states`, rows)
}

func outOfLine(minion *value.Dict) Drift {
	d := Drift{Status: "out_of_line", Since: minion.Dict("since").Text("time"), JID: minion.Dict("latest").Text("jid")}
	for _, name := range minion.Dict("states").Names() {
		state := minion.Dict("states").Dict(name)
		d.States = append(d.States, Deviation{name, state.Text("status"), state.Text("since"), state.Text("comment")})
	}
	for _, text := range wire.Texts(minion.Get("errors")) {
		d.States = append(d.States, Deviation{Status: "error", Comment: text})
	}
	return d
}

// Drifted returns the minions that are out of line. It checks no permission.
func Drifted(ctx context.Context, h db.Handle) ([]fleet.Known, error) {
	return db.All[fleet.Known](ctx, h, "SELECT master, minion FROM console_drift WHERE status = 'out_of_line'")
}

func (s Reports) drift(ctx context.Context, u *access.User, a filter) (list rpc.List[Drift], err error) {
	q, err := s.query(ctx, u, "console_drift", a)
	if err != nil {
		return list, err
	}
	return rpc.Select[Drift](ctx, s.Fleet.DB.Handle, q, driftColumns, a.Page, rpc.Orders{"": "status DESC, minion, master", "minion_id": "minion, master"})
}

type refreshArgs struct {
	Masters []string `arg:"masters" doc:"By default, all on which one may."`
}

func (s Reports) refreshDrift(ctx context.Context, u *access.User, a refreshArgs) (string, error) {
	return s.Fleet.Send(ctx, u, runner("drift.report", a.Masters...))
}

func noteRun(ctx context.Context, tx db.Handle, r fleet.Return) error {
	return tx.Exec(ctx, "INSERT INTO console_drift_due VALUES (?, ?) ON CONFLICT DO NOTHING", r.Master, r.At)
}

// Task asks for a report on drift from each master that has had state runs since its last.
func (s Reports) Task() work.Kind {
	return work.Kind{Name: "drift", Do: s.askForDrift, Due: func(ctx context.Context) ([]string, error) {
		return db.All[string](ctx, s.Fleet.DB.Handle, "SELECT master FROM console_drift_due WHERE since < ?", time.Now().Add(-driftDelay))
	}}
}

// itself is the console as a user who may run that one runner. No account can have its name.
func itself() *access.User {
	all := []string{"*"}
	rights := access.Rights{Perms: []access.Permission{access.CmdRun}, Reach: access.Reach{Masters: all, Targets: all}, Runners: []string{"drift.report"}}
	return &access.User{UUID: "console", Name: "console:drift", Via: "task", Roles: []access.Role{{Rights: rights}}}
}

func (s Reports) askForDrift(ctx context.Context, master string) error {
	masters, err := s.Fleet.Masters(ctx, itself())
	if slices.ContainsFunc(masters, func(m fleet.Master) bool { return m.ID == master && m.Brine }) {
		_, err = s.Fleet.Send(ctx, itself(), runner("drift.report", master))
	}
	if err != nil && !fault.IsRefusal(err) {
		return err
	}
	return s.Fleet.DB.Exec(ctx, "DELETE FROM console_drift_due WHERE master = ?", master)
}

// A driftLine is a deviation, or a minion that has none.
type driftLine struct {
	Master   string `json:"master_id"`
	Minion   string `json:"minion_id"`
	At       string `json:"time"`
	Standing string `json:"standing"`
	Deviation
}

func driftLines(all []Drift) (lines []driftLine) {
	for _, d := range all {
		if len(d.States) == 0 {
			d.States = []Deviation{{}}
		}
		for _, state := range d.States {
			lines = append(lines, driftLine{d.Master, d.Minion, d.At.Format(time.RFC3339), string(d.Status), state})
		}
	}
	return lines
}
