// Package console assembles the web console: its database, its resources and its HTTP server.
package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"path/filepath"
	"time"

	"github.com/brine-project/brine/internal/audit"
	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/admin"
	"github.com/brine-project/brine/internal/console/content"
	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fleet"
	"github.com/brine-project/brine/internal/console/hub"
	"github.com/brine-project/brine/internal/console/login"
	"github.com/brine-project/brine/internal/console/plans"
	"github.com/brine-project/brine/internal/console/reports"
	"github.com/brine-project/brine/internal/console/rpc"
	"github.com/brine-project/brine/internal/console/saved"
	"github.com/brine-project/brine/internal/console/schedules"
	"github.com/brine-project/brine/internal/console/stats"
	"github.com/brine-project/brine/internal/console/updates"
	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/console/web"
	"github.com/brine-project/brine/internal/console/work"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/store"
)

// Setting is what a console is given by the program that runs it.
type Setting struct {
	// DataDir takes the self-signed certificate and, without Postgres, console.db.
	DataDir string
	// Postgres is a connection string, or "" for SQLite.
	Postgres string
	Audit    store.Audit
	// Hub is local.New() for a single instance.
	Hub hub.Hub
	Log *slog.Logger
}

// A Console is one instance.
type Console struct {
	Setting
	options  Options
	db       *db.DB
	routes   *http.ServeMux
	trail    *audit.Writer
	accounts *access.Accounts
	fleet    *fleet.Fleet
	rpc      *rpc.Server

	migrations []func(context.Context) error
	tasks      []work.Kind
}

// assemble lists the resources, with their tables and their background work. It touches no database.
func assemble(options Options, setting Setting, database *db.DB) *Console {
	c := &Console{Setting: setting, options: options, db: database, routes: http.NewServeMux(), trail: audit.NewWriter(setting.Audit, setting.Log)}
	c.accounts = access.New(database)
	files := content.New(database, c.Hub)
	c.fleet = fleet.New(fleet.Setting{
		DB: database, Hub: c.Hub, Trail: c.trail, Content: files, Keep: days(options.KeepDays), JobTimeout: options.JobTimeout,
	})
	files.Fleet = c.fleet
	jobs, findings := saved.Jobs{Fleet: c.fleet}, reports.Reports{Fleet: c.fleet}
	timetable := schedules.Schedules{Fleet: c.fleet, Accounts: c.accounts, Jobs: jobs}
	proposals, patching := plans.Plans{Fleet: c.fleet, Accounts: c.accounts}, updates.Updates{Fleet: c.fleet, Accounts: c.accounts}
	dashboard := stats.Stats{Fleet: c.fleet, Plans: proposals, Updates: patching, Reports: findings}
	c.migrations = append(c.migrations, c.accounts.Migrate)
	c.tasks = append(c.fleet.Tasks(), c.fleet.Reading(updates.Read, reports.Read), timetable.Task(), proposals.Task(), patching.Task(), findings.Task(), dashboard.Task(),
		c.fleet.Trimming("changes", days(options.KeepChangesDays), plans.Trim, updates.TrimPatches, content.Trim),
		c.fleet.Trimming("findings", days(options.KeepDays), updates.TrimScans, reports.Trim))

	c.rpc = &rpc.Server{Accounts: c.accounts, PublicURL: options.PublicURL, Trail: c.trail, Hub: c.Hub, Log: c.Log}
	c.rpc.Add(admin.API(c.rpc)...)
	c.rpc.Add(admin.Auth(c.accounts)...)
	c.rpc.Add(admin.Audit(c.Audit)...)
	for _, r := range []resource{c.fleet, files, jobs, timetable, proposals, patching, findings, dashboard} {
		c.migrations = append(c.migrations, r.Migrate)
		c.rpc.Add(r.Methods()...)
	}
	return c
}

type resource interface {
	Migrate(context.Context) error
	Methods() []rpc.Method
}

// Methods returns the RPC's, by name, to be described and not called.
func Methods() []rpc.Method { return assemble(Options{}, Setting{}, nil).rpc.Methods() }

// Open makes the console's tables, or brings them up to date. Other processes may have them open.
func Open(ctx context.Context, options Options, setting Setting) (*Console, error) {
	database, err := setting.openDatabase()
	if err != nil {
		return nil, fmt.Errorf("the console's database: %w", err)
	}
	c := assemble(options, setting, database)
	if err := c.route(); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	for _, migrate := range c.migrations {
		if err := migrate(ctx); err != nil {
			return nil, errors.Join(fmt.Errorf("the console's database: %w", err), c.Close())
		}
	}
	return c, nil
}

func (s Setting) openDatabase() (*db.DB, error) {
	if s.Postgres != "" {
		return db.OpenPostgres(s.Postgres)
	}
	if err := pki.MakePrivateDir(s.DataDir); err != nil {
		return nil, err
	}
	return db.OpenSQLite(filepath.Join(s.DataDir, DatabaseFile))
}

func (c *Console) route() error {
	o := c.options
	gate, err := login.New(login.Options{PublicURL: o.PublicURL, CABundle: o.CABundle, SessionLife: o.SessionLife, LDAP: o.LDAP, OIDC: o.OIDC}, c.accounts, c.trail, c.Log)
	if err != nil {
		return err
	}
	gate.Route(c.routes)
	c.rpc.Prove = gate.Prove
	c.routes.HandleFunc("POST /rpc", c.rpc.ServePost)
	c.routes.HandleFunc("GET /rpc", c.rpc.ServeSocket)
	c.routes.Handle("/", pages(web.Files()))
	return nil
}

// Close releases the database, after Serve has returned. It first writes the audit records of a console that was never served.
func (c *Console) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	return errors.Join(c.trail.Flush(ctx), c.db.Close())
}

// Door lets in the masters whose keys are accepted.
func (c *Console) Door() uplink.Door { return c.fleet }

// Embed accepts the master in whose process the console runs, by its key in PEM, and lets it in.
func (c *Console) Embed(ctx context.Context, master, publicKey string) (uplink.Console, error) {
	return c.fleet.Embed(ctx, master, publicKey)
}

// A Login is good once, within a day, and must then set a password.
type Login struct{ User, Password string }

// FirstLogin returns a login for the superuser root if nobody has a password or a live one-time login, and otherwise nil.
func (c *Console) FirstLogin(ctx context.Context) (*Login, error) {
	password, err := c.accounts.FirstPassword(ctx)
	return c.granted(access.FirstUser, password, err)
}

// ResetLogin gives a local user, or with "" root, a one-time login in place of its password. It is for those who own the host.
func (c *Console) ResetLogin(ctx context.Context, user string) (*Login, error) {
	user = cmp.Or(user, access.FirstUser)
	password, err := c.accounts.ResetPassword(ctx, user)
	return c.granted(user, password, err)
}

func (c *Console) granted(user, password string, err error) (*Login, error) {
	if err != nil || password == "" {
		return nil, err
	}
	c.trail.Add(audit.Record{Kind: rpc.AuditKind, User: pki.CurrentUser(), Via: "host", Action: "give a one-time login", Target: user, Outcome: audit.Succeeded})
	return &Login{user, password}, nil
}
