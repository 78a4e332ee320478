// Package reports keeps how each minion stands in compliance and drift, and lists the fleet's versions and network devices.
package reports

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"time"
	"unicode"

	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/console/fleet"
	"github.com/brine-project/brine/internal/console/rpc"
	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/value"
)

const firstTables = `
CREATE TABLE console_compliance (
	master TEXT NOT NULL, minion TEXT NOT NULL, profile TEXT NOT NULL, at BIGINT NOT NULL, jid TEXT NOT NULL, status TEXT NOT NULL, error TEXT NOT NULL,
	checks BIGINT NOT NULL, failed BIGINT NOT NULL, findings TEXT NOT NULL, PRIMARY KEY (minion, master, profile));
CREATE TABLE console_drift (
	master TEXT NOT NULL, minion TEXT NOT NULL, at BIGINT NOT NULL, status TEXT NOT NULL, since TEXT NOT NULL, jid TEXT NOT NULL, states TEXT NOT NULL,
	PRIMARY KEY (minion, master));
CREATE TABLE console_drift_due (master TEXT PRIMARY KEY, since BIGINT NOT NULL)`

// Reports are the fleet's.
type Reports struct{ Fleet *fleet.Fleet }

// Migrate makes the package's tables, or brings them up to date.
func (s Reports) Migrate(ctx context.Context) error {
	return s.Fleet.DB.Migrate(ctx, "reports", firstTables)
}

// Methods declares the resources sec, reports and devices.
func (s Reports) Methods() []rpc.Method {
	return []rpc.Method{
		rpc.Reading("sec.get_checks", access.Anyone, checks, "List the checks of the built-in profile."),
		rpc.Changing("sec.assess", access.CmdRun, s.auditing("compliance.assess"), "Run the runner compliance.assess. Gives a jid for each master at once."),
		rpc.Changing("sec.remediate", access.CmdRun, s.auditing("compliance.remediate"), "The same for compliance.remediate."),

		rpc.Reading("reports.get_compliance", access.ReturnerRead, s.compliance, "List each minion's latest assessment against each profile, the worst first."),
		rpc.Reading("reports.get_drift", access.ReturnerRead, s.drift, "List how each minion stood in its master's latest drift.report, those out of line first."),
		rpc.Changing("reports.refresh_drift", access.CmdRun, s.refreshDrift, "Run the runner drift.report now. Gives the jid at once."),
		rpc.Reading("reports.get_versions", access.MinionRead, s.versionCounts, "Count the minions by their versions of Brine, Salt and the system."),
		rpc.Reading("reports.export", access.MinionRead, s.export, "Give a whole report as a file. All but versions need returner-read."),

		rpc.Reading("devices.get_devices", access.MinionRead, s.devices, "List the proxy minions, and the hosts of Nornir's."),
	}
}

// Read is a fleet.Reader.
func Read(ctx context.Context, tx db.Handle, r fleet.Return) error {
	var keep func(context.Context, db.Handle, fleet.Return, *value.Dict) error
	switch name := string(r.Kind) + " " + r.Function; name {
	case "local state.apply", "local state.highstate", "local state.sls", "local state.test", "local state.apply_plan":
		return noteRun(ctx, tx, r)
	case "runner compliance.assess", "runner compliance.remediate":
		keep = keepAssessments
	case "runner drift.report":
		keep = keepDrift
	default:
		return nil
	}
	body, err := r.Body(ctx, tx)
	if report, ok := body.(*value.Dict); ok {
		return keep(ctx, tx, r, report)
	}
	return err
}

// Trim is a fleet.Trimmer, for the standings of minions that have gone.
func Trim(ctx context.Context, tx db.Handle, before time.Time) error {
	for _, table := range []string{"console_compliance", "console_drift"} {
		if err := tx.Exec(ctx, "DELETE FROM "+table+" WHERE at < ? AND "+fleet.Gone(table), before); err != nil {
			return err
		}
	}
	return nil
}

func runner(function string, masters ...string) fleet.Order {
	return fleet.Order{Kind: uplink.Runner, Function: function, Masters: masters}
}

type filter struct {
	Search string `arg:"search" doc:"Part of the minion's id."`
	Status string `arg:"status" doc:"Only those with this status."`
	rpc.Page
}

func (s Reports) query(ctx context.Context, u *access.User, table string, f filter) (*db.Query, error) {
	q, err := s.Fleet.Seen(ctx, u, table)
	q.Given(db.Like("minion"), db.Containing(f.Search))
	q.Given("status = ?", f.Status)
	return q, err
}

func whole[T any](ctx context.Context, s Reports, u *access.User, table, columns, order string) ([]T, error) {
	if err := u.Need(access.ReturnerRead); err != nil {
		return nil, err
	}
	q, err := s.Fleet.Seen(ctx, u, table)
	if err != nil {
		return nil, err
	}
	return db.All[T](ctx, s.Fleet.DB.Handle, q.Select(columns)+" ORDER BY "+order, q.Args...)
}

// Troubled counts the minions that a user sees and that fail a check, and those that are out of line.
func (s Reports) Troubled(ctx context.Context, u *access.User) (failing, drifted int, err error) {
	count := func(table, status string) (int, error) {
		q, err := s.query(ctx, u, table, filter{Status: status})
		if err != nil {
			return 0, err
		}
		return db.One[int](ctx, s.Fleet.DB.Handle, q.Select("COUNT(DISTINCT master || '/' || minion)"), q.Args...)
	}
	if failing, err = count("console_compliance", "failing"); err == nil {
		drifted, err = count("console_drift", "out_of_line")
	}
	return failing, drifted, err
}

type exportArgs struct {
	Report string `arg:"report,required" doc:"compliance, drift or versions."`
	Format string `arg:"format" default:"csv" doc:"csv or json."`
}

// An Export is a file for the browser to save.
type Export struct {
	Name     string `json:"filename"`
	Type     string `json:"content_type"`
	Contents string `json:"contents"`
}

func (s Reports) export(ctx context.Context, u *access.User, a exportArgs) (Export, error) {
	switch a.Report {
	case "compliance":
		all, err := whole[Assessment](ctx, s, u, "console_compliance", assessmentColumns, "minion, master, profile")
		return written(a, complianceLines(all), err)
	case "drift":
		all, err := whole[Drift](ctx, s, u, "console_drift", driftColumns, "minion, master")
		return written(a, driftLines(all), err)
	case "versions":
		all, err := s.versions(ctx, u)
		return written(a, all, err)
	}
	return Export{}, fault.Invalid.Errorf("report must be compliance, drift or versions")
}

// written makes a file of rows whose fields are all text, unless reading them failed.
func written[T any](a exportArgs, rows []T, err error) (Export, error) {
	name := fmt.Sprintf("%s-%s.%s", a.Report, time.Now().UTC().Format(time.DateOnly), a.Format)
	switch {
	case err != nil:
		return Export{}, err
	case a.Format == "json":
		text, err := json.MarshalIndent(append([]T{}, rows...), "", "  ")
		return Export{name, "application/json", string(text) + "\n"}, err
	case a.Format != "csv":
		return Export{}, fault.Invalid.Errorf("format must be csv or json")
	}
	table := make([][]string, len(rows)+1)
	for _, f := range rpc.Fields(reflect.TypeFor[T]()) {
		table[0] = append(table[0], f.Name)
		for i, row := range rows {
			table[i+1] = append(table[i+1], inert(reflect.ValueOf(row).FieldByIndex(f.Index).String()))
		}
	}
	var text strings.Builder
	err = csv.NewWriter(&text).WriteAll(table)
	return Export{name, "text/csv", text.String()}, err
}

// inert keeps a spreadsheet from taking a cell for a formula, also one that splits lines at semicolons or tabs.
func inert(cell string) string {
	var safe strings.Builder
	begins := true
	for _, r := range cell {
		if begins && strings.ContainsRune("=+-@＝＋－＠", r) {
			safe.WriteByte('\'')
		}
		safe.WriteRune(r)
		begins = strings.ContainsRune(";\t\r\n", r) || begins && (r == '"' || unicode.IsSpace(r) || !unicode.IsPrint(r))
	}
	return safe.String()
}
