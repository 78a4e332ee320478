package minion

import (
	"context"
	"errors"
	"fmt"
	"io"

	"golang.org/x/sys/windows/svc"

	"github.com/brine-project/brine/internal/agent"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

// start runs the daemon, or what the first word asks for: `service`, by which Windows starts it, or `setup`.
func start(ctx context.Context, argv []string, stdout, stderr io.Writer) int {
	if len(argv) == 0 || argv[0] != "service" && argv[0] != "setup" {
		return serve(ctx, argv, stdout, stderr)
	}
	var err error
	if argv[0] == "setup" {
		err = setUp(argv[1:], stdout)
	} else if err = svc.Run(serviceName, service(argv[1:])); err != nil {
		err = fmt.Errorf("%w; `service` is for Windows to run, so use `sc start brine-minion`", err)
	}
	if err != nil {
		fmt.Fprintln(stderr, "brine-minion:", err)
		return 1
	}
	return 0
}

// shutFolders keeps other users from all that the daemon stores, as modes do elsewhere.
func shutFolders(opts *value.Dict) error {
	return errors.Join(pki.MakePrivateDir(opts.Text("pki_dir")), pki.MakePrivateDir(opts.Text("cachedir")), pki.MakePrivateDir(agent.DataDir(opts)))
}
