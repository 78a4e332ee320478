// Package console assembles the web console: its database, its resources and its HTTP server.
package console

import (
	"context"
	"errors"
	"log/slog"
	"net/http"

	"github.com/brine-project/brine/internal/audit"
	"github.com/brine-project/brine/internal/console/hub"
	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/console/web"
	"github.com/brine-project/brine/internal/console/work"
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
	options Options
	routes  *http.ServeMux
	trail   *audit.Writer
}

// Open makes the console's tables, or brings them up to date. Other processes may have them open.
func Open(_ context.Context, options Options, setting Setting) (*Console, error) {
	c := &Console{Setting: setting, options: options, routes: http.NewServeMux(), trail: audit.NewWriter(setting.Audit, setting.Log)}
	c.Mount("/", pages(web.Files()))
	return c, nil
}

// Close releases the database, after Serve has returned.
func (c *Console) Close() error { return nil }

func (c *Console) work(ctx context.Context) { work.Run(ctx, c.Hub, c.Log, nil) }

// Door lets in the masters whose keys are accepted.
func (c *Console) Door() uplink.Door { return nil }

// Embed accepts the master in whose process the console runs, and lets it in.
func (c *Console) Embed(_ context.Context, _, _ string) (uplink.Console, error) { // master, publicKey in PEM
	return nil, errors.ErrUnsupported
}

// A Login is good once, within a day, and must then set a password.
type Login struct{ User, Password string }

// FirstLogin returns a login for the superuser root if nobody has a password or a live one-time login, and otherwise nil.
func (c *Console) FirstLogin(context.Context) (*Login, error) { return nil, errors.ErrUnsupported }

// ResetLogin gives a local user, or with "" root, a one-time login in place of its password. It is for those who own the host.
func (c *Console) ResetLogin(context.Context, string) (*Login, error) {
	return nil, errors.ErrUnsupported
}
