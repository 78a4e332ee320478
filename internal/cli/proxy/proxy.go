// Package proxy is the command salt-proxy.
package proxy

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"path/filepath"

	"github.com/brine-project/brine/internal/agent"
	"github.com/brine-project/brine/internal/args"
	"github.com/brine-project/brine/internal/cli/daemon"
	"github.com/brine-project/brine/internal/cli/flags"
	"github.com/brine-project/brine/internal/cli/minion"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/proxy"
	"github.com/brine-project/brine/internal/sdb"
	"github.com/brine-project/brine/internal/value"
)

// Main runs a proxy until ctx ends, given the words after the command's name, and returns the exit status.
func Main(ctx context.Context, argv []string, _ io.Reader, stdout, stderr io.Writer) int {
	return daemon.Command{
		Role: config.Proxy, Summary: "Be the minion of a device that cannot run one.", Flags: addFlags, Folders: folders, Run: run,
	}.Main(ctx, argv, stdout, stderr)
}

// folders are those in which a deltaproxy makes one for each device.
func folders(opts *value.Dict) []string {
	own := []string{filepath.Dir(agent.DataDir(opts))}
	for _, option := range []string{"cachedir", "extension_modules", "pki_dir"} {
		if path := opts.Text(option); filepath.Base(path) == opts.Text("id") {
			own = append(own, filepath.Dir(path))
		}
	}
	return own
}

func addFlags(set *flags.Set) (check func() error) {
	set.Text("proxyid", "", "id", "be the minion `ID`")
	set.Bool("disable-keepalive", false, "changes nothing: no second process watches this one")
	return func() error {
		if set.Overrides.Text("id") == "" {
			return errors.New("say which minion this is, with --proxyid")
		}
		return nil
	}
}

func run(ctx context.Context, opts *value.Dict, log *slog.Logger) (int, error) {
	optionsOf := func(ctx context.Context, id string) (*value.Dict, error) {
		loaded, err := config.Load(config.Proxy, opts.Text("config_dir"), value.DictOf("id", id, "user", opts.Get("user"), "__cli", opts.Get("__cli")))
		if err != nil {
			return nil, err
		}
		return loaded.Opts, sdb.ResolveOptions(ctx, loaded.Opts)
	}
	return minion.ExitStatus(proxy.Run(ctx, opts, log, proxy.Needs{Parse: args.Parse, Options: optionsOf}))
}
