// Package updates keeps the package updates that minions have on offer, and installs them in batches.
package updates

import (
	"context"
	"slices"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fleet"
	"github.com/brine-project/brine/internal/console/rpc"
	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/value"
)

// These bound what a minion can put into the tables.
const (
	maxPackages  = 20_000
	maxNameSize  = 300
	maxErrorSize = 1000
)

const firstTables = `
CREATE TABLE console_scans (
	master TEXT NOT NULL, minion TEXT NOT NULL, at BIGINT NOT NULL, jid TEXT NOT NULL, error TEXT NOT NULL, PRIMARY KEY (minion, master));
CREATE TABLE console_updates (master TEXT NOT NULL, minion TEXT NOT NULL, package TEXT NOT NULL, version TEXT NOT NULL, PRIMARY KEY (minion, master, package));
CREATE INDEX console_updates_by_package ON console_updates (package, minion, master);
CREATE TABLE console_patches (
	uuid TEXT PRIMARY KEY, owner TEXT NOT NULL, user_name TEXT NOT NULL, started BIGINT NOT NULL, packages TEXT NOT NULL, minions BIGINT NOT NULL,
	batches BIGINT NOT NULL, done BIGINT NOT NULL, state TEXT NOT NULL, error TEXT NOT NULL);
CREATE INDEX console_patches_by_state ON console_patches (state);
CREATE TABLE console_patch_batches (patch TEXT NOT NULL, number BIGINT NOT NULL, tgt TEXT NOT NULL, jid TEXT NOT NULL, state TEXT NOT NULL, PRIMARY KEY (patch, number))`

// Updates are the fleet's.
type Updates struct {
	Fleet    *fleet.Fleet
	Accounts *access.Accounts
}

// Migrate makes the package's tables, or brings them up to date.
func (s Updates) Migrate(ctx context.Context) error {
	return s.Fleet.DB.Migrate(ctx, "updates", firstTables)
}

// Methods declares the resource updates.
func (s Updates) Methods() []rpc.Method {
	return []rpc.Method{
		rpc.Changing("updates.scan", access.CmdRun, s.scan, "Run pkg.list_upgrades. Gives the jid at once."),
		rpc.Reading("updates.get_packages", access.ReturnerRead, s.packages, "List the packages that have updates, those on most minions first."),
		rpc.Reading("updates.get_minions", access.ReturnerRead, s.minions, "List the minions that have been scanned, those with most updates first."),
		rpc.Reading("updates.get_updates", access.ReturnerRead, s.updates, "List the updates of a package, or of a minion."),
		rpc.Changing("updates.patch", access.CmdRun, s.patch, "Run pkg.upgrade in batches, on those of a target that have updates. Gives a UUID at once."),
		rpc.Reading("updates.get_patches", access.CmdRead, s.patches, "List one's own patch runs or, for one who sees every minion, all; the newest first."),
		rpc.Reading("updates.get_batches", access.CmdRead, s.batches, "List a patch run's batches."),
		rpc.Changing("updates.stop_patch", access.CmdRead, s.stop, "Start no further batch. Another's needs cmd-stop on every minion."),
	}
}

// Read is a fleet.Reader. A scan replaces a minion's updates, and an upgrade takes away those that it installed.
func Read(ctx context.Context, tx db.Handle, r fleet.Return) error {
	if r.Kind != uplink.Local || !slices.Contains([]string{"pkg.list_upgrades", "pkg.upgrade", "pkg.install"}, r.Function) {
		return nil
	}
	body, err := r.Body(ctx, tx)
	if err != nil {
		return err
	}
	packages, _ := body.(*value.Dict)
	if r.Function != "pkg.list_upgrades" {
		return forgetInstalled(ctx, tx, r, packages)
	}
	failure := ""
	if r.Outcome == fleet.Failed || packages == nil || packages.Len() > maxPackages {
		failure = value.Str(body)
	} else if err := replaceUpdates(ctx, tx, r, packages); err != nil {
		return err
	}
	return tx.Exec(ctx, "INSERT INTO console_scans VALUES (?, ?, ?, ?, ?) ON CONFLICT (minion, master) DO UPDATE SET at = excluded.at, jid = excluded.jid, error = excluded.error",
		r.Master, r.Minion, r.At, r.JID, failure[:min(len(failure), maxErrorSize)])
}

func replaceUpdates(ctx context.Context, tx db.Handle, r fleet.Return, packages *value.Dict) error {
	var rows [][]any
	for key, item := range packages.All() {
		if name, version := value.Str(key), value.Str(item); max(len(name), len(version)) <= maxNameSize {
			rows = append(rows, []any{r.Master, r.Minion, name, version})
		}
	}
	if err := tx.Exec(ctx, "DELETE FROM console_updates WHERE minion = ? AND master = ?", r.Minion, r.Master); err != nil {
		return err
	}
	return tx.Insert(ctx, "INSERT INTO console_updates ROWS ON CONFLICT DO NOTHING", rows)
}

func forgetInstalled(ctx context.Context, tx db.Handle, r fleet.Return, changes *value.Dict) error {
	var installed []string
	for _, name := range changes.Names() {
		installed = append(installed, name+" "+changes.Dict(name).Text("new"))
	}
	return tx.Exec(ctx, "DELETE FROM console_updates WHERE minion = ? AND master = ? AND package || ' ' || version IN LIST(?)", r.Minion, r.Master, installed)
}

// TrimScans is a fleet.Trimmer, for those of minions that have gone.
func TrimScans(ctx context.Context, tx db.Handle, before time.Time) error {
	old := "FROM console_scans WHERE at < ? AND " + fleet.Gone("console_scans")
	if err := tx.Exec(ctx, "DELETE FROM console_updates WHERE (minion, master) IN (SELECT minion, master "+old+")", before); err != nil {
		return err
	}
	return tx.Exec(ctx, "DELETE "+old, before)
}

type choice struct {
	Aim         fleet.Aim `arg:"tgt" doc:"Targets by master."`
	SavedTarget string    `arg:"tgt_uuid" doc:"A saved target, in place of tgt."`
}

type scanArgs struct {
	choice
	Refresh bool `arg:"refresh" default:"true" doc:"Refresh the package lists first."`
}

func (s Updates) scan(ctx context.Context, u *access.User, a scanArgs) (string, error) {
	aim, err := s.Fleet.AimOf(ctx, u, a.Aim, a.SavedTarget)
	if err != nil {
		return "", err
	}
	return s.Fleet.Send(ctx, u, fleet.Order{
		Kind: uplink.Local, Aim: aim, SavedTarget: a.SavedTarget, Function: "pkg.list_upgrades", Args: bind.Args{Keywords: value.DictOf("refresh", a.Refresh)},
	})
}

// A PendingPackage has an update on some minions.
type PendingPackage struct {
	Name    string `json:"package"`
	Minions int    `json:"minions"`
	// Version is one of the Versions different ones that are on offer.
	Version  string `json:"version"`
	Versions int    `json:"versions"`
}

type search struct {
	Search string `arg:"search" doc:"Part of the name."`
	rpc.Page
}

func (s Updates) packages(ctx context.Context, u *access.User, a search) (list rpc.List[PendingPackage], err error) {
	each, err := s.Fleet.Seen(ctx, u, "console_updates")
	if err != nil {
		return list, err
	}
	each.Given(db.Like("package"), db.Containing(a.Search))
	q := &db.Query{From: "(" + each.Select("package, COUNT(*) AS minions, MAX(version), COUNT(DISTINCT version)") + " GROUP BY package) sums", Args: each.Args}
	return rpc.Select[PendingPackage](ctx, s.Fleet.DB.Handle, q, "*", a.Page, rpc.Orders{"": "minions DESC, package", "minions": "minions, package", "package": "package"})
}

// A Scan is a minion's latest. If it has an Error, the Updates are those of an earlier one.
type Scan struct {
	Master  string    `json:"master_id"`
	Minion  string    `json:"minion_id"`
	At      time.Time `json:"time"`
	JID     string    `json:"jid"`
	Error   string    `json:"error"`
	Updates int       `json:"updates"`
}

func (s Updates) minions(ctx context.Context, u *access.User, a search) (list rpc.List[Scan], err error) {
	q, err := s.Fleet.Seen(ctx, u, "console_scans")
	if err != nil {
		return list, err
	}
	q.Given(db.Like("minion"), db.Containing(a.Search))
	const columns = "master, minion, at, jid, error, (SELECT COUNT(*) FROM console_updates u WHERE u.minion = t.minion AND u.master = t.master) AS updates"
	return rpc.Select[Scan](ctx, s.Fleet.DB.Handle, q, columns, a.Page,
		rpc.Orders{"": "updates DESC, minion, master", "updates": "updates, minion, master", "minion_id": "minion, master", "time": "at, minion, master"})
}

// Outdated counts the minions that a user sees, and that have updates.
func (s Updates) Outdated(ctx context.Context, u *access.User) (int, error) {
	q, err := s.Fleet.Seen(ctx, u, "console_scans")
	if err != nil {
		return 0, err
	}
	q.Where("EXISTS (SELECT 1 FROM console_updates u WHERE u.minion = t.minion AND u.master = t.master)")
	return db.One[int](ctx, s.Fleet.DB.Handle, q.Select("COUNT(*)"), q.Args...)
}

// An Update is a version that is on offer to a minion.
type Update struct {
	Master  string `json:"master_id"`
	Minion  string `json:"minion_id"`
	Package string `json:"package"`
	Version string `json:"version"`
}

type updateFilter struct {
	Package string `arg:"package" doc:"The package."`
	Minion  string `arg:"minion_id" doc:"The minion."`
	Master  string `arg:"master_id" doc:"Its master."`
	rpc.Page
}

func (s Updates) updates(ctx context.Context, u *access.User, a updateFilter) (list rpc.List[Update], err error) {
	q, err := s.Fleet.Seen(ctx, u, "console_updates")
	if err != nil {
		return list, err
	}
	q.Given("package = ?", a.Package)
	q.Given("minion = ?", a.Minion)
	q.Given("master = ?", a.Master)
	return rpc.Select[Update](ctx, s.Fleet.DB.Handle, q, "master, minion, package, version", a.Page,
		rpc.Orders{"": "minion, master, package", "minion_id": "minion, master, package", "package": "package, minion, master"})
}
