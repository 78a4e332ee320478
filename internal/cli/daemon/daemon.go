// Package daemon is what the commands salt-master, salt-minion and their kin share: their
// flags, the pid file, the change of user, and going into the background.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"time"

	"github.com/brine-project/brine/internal/cli/flags"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/host/notify"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

// A Command is the command line of one daemon.
type Command struct {
	Name    string // "" means salt-ROLE
	Role    config.Role
	Summary string
	// OwnOptions is for a daemon that reads another's configuration. It maps options to those that it takes in their place.
	OwnOptions map[string]string
	// Flags adds the command's own, and returns a check of what they set. It may be nil.
	Flags func(set *flags.Set) (check func() error)
	// Folders returns those that the daemon writes to, besides pki_dir, cachedir and sock_dir. It may be nil.
	Folders func(opts *value.Dict) []string
	// Notifies says that Run calls notify.Ready. Any other is ready before Run.
	Notifies bool
	// Run returns the exit status, with the error that explains any but 0.
	Run func(ctx context.Context, opts *value.Dict, log *slog.Logger) (int, error)
}

// Main runs the daemon until ctx ends, and returns the exit status.
func (c Command) Main(ctx context.Context, argv []string, stdout, stderr io.Writer) int {
	set := flags.New(cmp.Or(c.Name, "salt-"+string(c.Role)), "[OPTIONS]\n\n"+c.Summary, c.Role, stdout, stderr)
	set.Text("user", "u", "user", "run as `USER`")
	set.Text("pid-file", "", "pidfile", "write the process id to `FILE`")
	background := set.BoolP("daemon", "d", false, "go into the background once the daemon is ready")
	check := func() error { return nil }
	if c.Flags != nil {
		check = c.Flags(set)
	}
	if status, done := set.Parse(argv); done {
		return status
	}
	if set.NArg() > 0 {
		return set.Usagef("unexpected argument '%s'", set.Arg(0))
	}
	if err := check(); err != nil {
		return set.Usagef("%v", err)
	}
	if err := c.takeOwnOptions(set.Overrides); err != nil {
		return set.Fail(flags.ExitUsage, err)
	}
	loaded, err := set.Load(ctx)
	if err != nil {
		return set.Fail(flags.ExitUsage, err)
	}
	defer loaded.Close()
	if *background {
		return startInBackground(ctx, set, argv, loaded.Log)
	}
	status, err := c.run(ctx, loaded.Opts, loaded.Log)
	if err = flags.ExplainDenial(err, loaded.Opts); err != nil {
		loaded.Log.Error(set.Name() + " cannot go on: " + err.Error())
		notify.Failed(err)
	}
	return status
}

// startInBackground waits until the daemon is ready, so that a failure is not left for the log alone to tell.
func startInBackground(ctx context.Context, set *flags.Set, argv []string, log *slog.Logger) int {
	ctx, cancel := context.WithTimeout(ctx, time.Minute) // an import or a migration can take far longer
	defer cancel()
	child, err := Detached(slices.Concat([]string{set.Name()}, argv, []string{"--daemon=false"}))
	if err == nil {
		err = notify.Start(ctx, child)
	}
	if err != nil && errors.Is(err, ctx.Err()) {
		log.Warn(set.Name()+" is not ready yet, and goes on starting in the background", "pid", child.Process.Pid)
	} else if err != nil {
		return set.Fail(1, err)
	}
	return 0
}

// takeOwnOptions adds them to the overrides, where no flag has spoken.
func (c Command) takeOwnOptions(overrides *value.Dict) error {
	if len(c.OwnOptions) == 0 {
		return nil
	}
	loaded, err := config.Load(c.Role, cmp.Or(overrides.Text("config_dir"), config.DefaultDir()), overrides)
	if err != nil {
		return err
	}
	for option, own := range c.OwnOptions {
		if setting := loaded.Opts.Text(own); setting != "" && !overrides.Has(option) {
			overrides.Set(option, setting)
		}
	}
	return nil
}

func (c Command) run(ctx context.Context, opts *value.Dict, log *slog.Logger) (int, error) {
	release, err := claimPIDFile(ctx, opts.Text("pidfile"))
	if err != nil {
		log.Warn("Going on without a pid file", "error", err)
	}
	defer release()
	var folders []string
	if c.Folders != nil {
		folders = c.Folders(opts)
	}
	if err := BecomeUser(opts, folders...); err != nil {
		return 1, err
	}
	if !c.Notifies {
		notify.Ready(log)
	}
	return c.Run(ctx, opts, log)
}

// BecomeUser gives up root for the option user, who is first given the usual folders and these, if they are missing.
func BecomeUser(opts *value.Dict, folders ...string) error {
	return becomeUser(opts.Text("user"), append([]string{opts.Text("pki_dir"), opts.Text("cachedir"), opts.Text("sock_dir")}, folders...), opts.Text("log_file"))
}

// ActAsUser is BecomeUser without making or handing over anything.
func ActAsUser(opts *value.Dict) error { return becomeUser(opts.Text("user"), nil, "") }

func becomeUser(user string, folders []string, logFile string) error {
	if user == "root" || user == pki.CurrentUser() { // root is also the default, under which an ordinary user may run a daemon as themselves
		return nil
	}
	return become(user, folders, logFile)
}
