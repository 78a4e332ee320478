// Package console is the commands brine console and brine connector.
package console

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/cli/daemon"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/console/connector"
	"github.com/brine-project/brine/internal/console/instance"
	"github.com/brine-project/brine/internal/value"
)

const summary = `Be an instance of a central console, as the file console in the configuration folder says.
'brine console login [USER]' prints a new one-time login, for this console or for the one inside a master.`

// Main runs brine console with the words after its name, and returns the exit status.
func Main(ctx context.Context, argv []string, _ io.Reader, stdout, stderr io.Writer) int {
	if len(argv) > 0 && argv[0] == "login" {
		return login(ctx, argv[1:], stdout, stderr)
	}
	return daemon.Command{
		Name: "brine console", Role: config.Console, Summary: summary, Notifies: true,
		Folders: func(opts *value.Dict) []string { return []string{instance.CentralDataDir(opts)} },
		Run: func(ctx context.Context, opts *value.Dict, log *slog.Logger) (int, error) {
			central, err := openCentral(ctx, opts, log)
			if err != nil {
				return 1, err
			}
			return statusOf(errors.Join(central.Run(ctx), central.Close()))
		},
	}.Main(ctx, argv, stdout, stderr)
}

// openCentral refuses what the file sets and nothing reads. Unlike a master's, no template can.
func openCentral(ctx context.Context, opts *value.Dict, log *slog.Logger) (*instance.Central, error) {
	written := value.NewDict(0)
	for _, name := range opts.Names() {
		if opts.Pos(name).Known() && !strings.HasPrefix(name, "log_") {
			written.Put(value.Entry{Key: name, Pos: opts.Pos(name)})
		}
	}
	ofAnyDaemon := []string{"root_dir", "user", "pidfile", "include", "default_include"}
	if err := connector.CheckNames(written, slices.Concat(instance.CentralOptionNames(), ofAnyDaemon)); err != nil {
		return nil, err
	}
	return instance.OpenCentral(ctx, opts, log)
}

// Connector runs brine connector with the words after its name, and returns the exit status.
func Connector(ctx context.Context, argv []string, _ io.Reader, stdout, stderr io.Writer) int {
	return daemon.Command{
		Name: "brine connector", Role: config.Master, Summary: "Join Salt's master on this machine to the central console that its option console names.",
		OwnOptions: map[string]string{"pidfile": "connector_pidfile", "log_file": "connector_logfile"},
		Folders:    func(opts *value.Dict) []string { return []string{connector.DataDir(opts)} },
		Run: func(ctx context.Context, opts *value.Dict, log *slog.Logger) (int, error) {
			return statusOf(connector.RunBesideSalt(ctx, opts, log))
		},
	}.Main(ctx, argv, stdout, stderr)
}

func statusOf(err error) (int, error) {
	if err != nil {
		return 1, err
	}
	return 0, nil
}
