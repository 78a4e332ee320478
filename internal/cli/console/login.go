package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/brine-project/brine/internal/cli/daemon"
	"github.com/brine-project/brine/internal/cli/flags"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/console"
	"github.com/brine-project/brine/internal/console/connector"
	"github.com/brine-project/brine/internal/console/instance"
	"github.com/brine-project/brine/internal/store/open"
	"github.com/brine-project/brine/internal/value"
)

const loginSynopsis = `[OPTIONS] [USER]

Print a one-time login for a local user of the console, or else for root. It takes the place of the user's password.
The console is the central one if the configuration folder has a file console, and otherwise the master's own.`

func login(ctx context.Context, argv []string, stdout, stderr io.Writer) int {
	set := flags.New("brine console login", loginSynopsis, config.Console, stdout, stderr)
	if status, done := set.Parse(argv); done {
		return status
	}
	if set.NArg() > 1 {
		return set.Usagef("give one user")
	}
	newLogin, dir := centralLogin, cmp.Or(set.Overrides.Text("config_dir"), config.DefaultDir())
	if _, err := os.Stat(filepath.Join(dir, string(config.Console))); errors.Is(err, fs.ErrNotExist) {
		set.Role, newLogin = config.Master, embeddedLogin
	}
	loaded, err := set.Load(ctx)
	if err != nil {
		return set.Fail(flags.ExitUsage, err)
	}
	defer loaded.Close()
	if err := daemon.ActAsUser(loaded.Opts); err != nil {
		return set.Fail(1, err)
	}
	made, err := newLogin(ctx, loaded.Opts, set.Arg(0), loaded.Log)
	if err != nil {
		return set.Fail(1, err)
	}
	fmt.Fprint(stdout, instance.Describe(made))
	return 0
}

func centralLogin(ctx context.Context, opts *value.Dict, user string, log *slog.Logger) (*console.Login, error) {
	central, err := openCentral(ctx, opts, log)
	if err != nil {
		return nil, err
	}
	defer central.Close()
	return instance.NewLogin(ctx, central.Options, central.Setting, user)
}

func embeddedLogin(ctx context.Context, opts *value.Dict, user string, log *slog.Logger) (*console.Login, error) {
	o, err := connector.ReadOptions(opts)
	if err != nil {
		return nil, err
	}
	if o == nil || o.Embedded == nil {
		return nil, fmt.Errorf("%s has no file console, and no master with  console: {listen: HOST:PORT}", opts.Text("config_dir"))
	}
	db, err := open.Store(ctx, opts)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	return instance.NewLogin(ctx, *o.Embedded, instance.Embedded(opts, db, log), user)
}
