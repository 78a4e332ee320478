package minion

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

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
	} else if err = svc.Run("brine-minion", service(argv[1:])); err != nil {
		err = fmt.Errorf("%w; `service` is for Windows to run, so use `sc start brine-minion`", err)
	}
	if err != nil {
		fmt.Fprintln(stderr, "brine-minion:", err)
		return 1
	}
	return 0
}

// service is the daemon under the service control manager. It holds the daemon's words.
type service []string

// Execute implements svc.Handler. It heeds no signal, since a user's logging off would be one.
func (argv service) Execute(_ []string, requests <-chan svc.ChangeRequest, changes chan<- svc.Status) (ownCode bool, code uint32) {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	// A service has no streams, and a job's process cannot be handed one that is not there.
	if null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0); err == nil {
		os.Stderr = null
	}
	ended := make(chan int, 1)
	go func() { ended <- serve(ctx, argv, io.Discard, io.Discard) }()
	changes <- svc.Status{State: svc.Running, Accepts: svc.AcceptStop | svc.AcceptShutdown}
	for {
		select {
		case status := <-ended:
			return status != 0, uint32(status)
		case request := <-requests:
			if request.Cmd == svc.Stop || request.Cmd == svc.Shutdown {
				changes <- svc.Status{State: svc.StopPending}
				stop()
			} else {
				changes <- request.CurrentStatus
			}
		}
	}
}

// shutFolders keeps other users from all that the daemon stores, as modes do elsewhere.
func shutFolders(opts *value.Dict) error {
	return errors.Join(pki.MakePrivateDir(opts.Text("pki_dir")), pki.MakePrivateDir(opts.Text("cachedir")), pki.MakePrivateDir(agent.DataDir(opts)))
}
