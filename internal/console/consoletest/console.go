// Package consoletest runs a console for a test, with users who call it over HTTP and masters that the test plays.
package consoletest

import (
	"context"
	"log/slog"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/console"
	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/hub/local"
	"github.com/brine-project/brine/internal/store/sqlite"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

// Password is that of every user that the package makes.
const Password = "correct horse battery"

// A Console is one that is served on loopback until the test ends.
type Console struct {
	*console.Console
	URL string
	// Root is the superuser.
	Root *Client

	t       testing.TB
	options string
}

// Must ends the test at an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// YAML reads a mapping.
func YAML(t testing.TB, text string) *value.Dict {
	t.Helper()
	loaded, err := yaml.LoadPlain(text, nil, yaml.Limits{})
	Must(t, err)
	dict, _ := loaded.(*value.Dict)
	return dict.Clone()
}

// Eventually waits until a condition holds.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("still waiting for", what)
		}
	}
}

// OnEachDatabase runs a test on SQLite and, under the build tag integration, on PostgreSQL. In the options, $URL is the console's.
func OnEachDatabase(t *testing.T, options string, test func(*testing.T, *Console)) {
	for name, connect := range Databases() {
		t.Run(name, func(t *testing.T) { test(t, Start(t, connect(t), options)) })
	}
}

// Start runs a console on PostgreSQL or, for "", on SQLite.
func Start(t testing.TB, postgres, options string) *Console {
	trail, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "audit.db"))
	Must(t, err)
	t.Cleanup(func() { trail.Close() })
	log := slog.New(slog.NewTextHandler(t.Output(), nil))
	c := serve(t, options, console.Setting{DataDir: t.TempDir(), Postgres: postgres, Audit: trail, Log: log})
	first, err := c.FirstLogin(t.Context())
	Must(t, err)
	c.Root = c.Browser()
	c.Root.MustLogIn(map[string]string{"username": first.User, "password": first.Password, "new_password": Password})
	return c
}

// Another runs a second instance on the same database. It shares no hub, as when Redis is away.
func (c *Console) Another() *Console {
	other := serve(c.t, c.options, c.Setting)
	other.Root = other.LogIn("root")
	return other
}

func serve(t testing.TB, options string, setting console.Setting) *Console {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	read, err := console.ReadOptions(YAML(t, strings.ReplaceAll(options, "$URL", "http://"+listener.Addr().String())))
	Must(t, err)
	setting.Hub = local.New()
	opened, err := console.Open(t.Context(), read, setting)
	Must(t, err)
	ctx, stop := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- opened.Serve(ctx, listener) }()
	t.Cleanup(func() {
		stop()
		Must(t, <-served)
		Must(t, opened.Close())
	})
	return &Console{Console: opened, URL: opened.URL(listener.Addr()), t: t, options: options}
}

// LogIn returns the browser of a user who has the Password.
func (c *Console) LogIn(name string) *Client {
	client := c.Browser()
	client.MustLogIn(map[string]string{"username": name, "password": Password})
	return client
}

// User makes a user, and logs in. Each role is the YAML of auth.save_role's arguments, and is named after the user: ana, ana+, ana++.
func (c *Console) User(name string, roles ...string) *Client {
	c.t.Helper()
	var names []string
	for i, role := range roles {
		names = append(names, name+strings.Repeat("+", i))
		c.Root.Call("auth.save_role", "role_name: "+names[i]+", "+role)
	}
	c.Root.Call("auth.save_user", "username: "+name+", password: "+Password+", roles: ["+strings.Join(names, ", ")+"]")
	return c.LogIn(name)
}

// Database opens the console's, for what no method shows.
func (c *Console) Database() *db.DB {
	open, name := db.OpenPostgres, c.Postgres
	if name == "" {
		open, name = db.OpenSQLite, filepath.Join(c.DataDir, console.DatabaseFile)
	}
	database, err := open(name)
	Must(c.t, err)
	c.t.Cleanup(func() { database.Close() })
	return database
}
