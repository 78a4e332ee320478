// Package instance runs a console: inside a master, or as one of the instances of a central console.
package instance

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"path/filepath"

	"github.com/brine-project/brine/internal/console"
	"github.com/brine-project/brine/internal/console/hub/local"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/store/open"
	"github.com/brine-project/brine/internal/value"
)

// LoginFile has the first login, in the data folder. The log only names it, as logs are read by many.
const LoginFile = "console-login"

// An Instance is a console that holds its port.
type Instance struct {
	*console.Console
	listener net.Listener
}

// Embedded returns the setting of the console in the master with these options and this store.
func Embedded(opts *value.Dict, db store.Store, log *slog.Logger) console.Setting {
	return console.Setting{DataDir: open.DataDir(opts), Audit: db, Hub: local.New(), Log: log}
}

// Open opens the port and the database. The caller must Close the Instance.
func Open(ctx context.Context, o console.Options, setting console.Setting) (*Instance, error) {
	if err := pki.MakePrivateDir(setting.DataDir); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", o.Listen)
	if err != nil {
		return nil, fmt.Errorf("the console's option listen: %w", err)
	}
	c, err := console.Open(ctx, o, setting)
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	i := &Instance{c, listener}
	if err := i.offerFirstLogin(ctx); err != nil {
		return nil, errors.Join(err, i.Close())
	}
	return i, nil
}

func (i *Instance) offerFirstLogin(ctx context.Context) error {
	login, err := i.FirstLogin(ctx)
	if login == nil || err != nil {
		return err
	}
	path := filepath.Join(i.DataDir, LoginFile)
	if err := pki.WriteFile(path, []byte(Describe(login)), 0o600); err != nil {
		return err
	}
	i.Log.Warn("The console's first login is in a file, and is good once, within a day", "file", path, "console", i.URL(i.listener.Addr()))
	return nil
}

// Describe returns a login as people are shown it.
func Describe(login *console.Login) string {
	return fmt.Sprintf("user: %s\npassword: %s\n", login.User, login.Password)
}

// Run serves until ctx ends.
func (i *Instance) Run(ctx context.Context) error {
	i.Log.Info("The console is ready", "url", i.URL(i.listener.Addr()))
	return i.Serve(ctx, i.listener)
}

// Close is called after Run, or in its place.
func (i *Instance) Close() error {
	_ = i.listener.Close() // Run has, if it was called
	return i.Console.Close()
}

// NewLogin gives a local user a one-time login, whether or not the console is running.
func NewLogin(ctx context.Context, o console.Options, setting console.Setting, user string) (*console.Login, error) {
	c, err := console.Open(ctx, o, setting)
	if err != nil {
		return nil, err
	}
	login, err := c.ResetLogin(ctx, user)
	return login, errors.Join(err, c.Close())
}
