package minion

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/svc"
	"golang.org/x/sys/windows/svc/eventlog"
	"golang.org/x/sys/windows/svc/mgr"

	"github.com/brine-project/brine/internal/cli/flags"
)

const serviceName = "brine-minion"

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
	var said lastWords
	ended := make(chan int, 1)
	go func() { ended <- serve(ctx, argv, io.Discard, &said) }()
	changes <- svc.Status{State: svc.Running, Accepts: svc.AcceptStop | svc.AcceptShutdown}
	for {
		select {
		case status := <-ended:
			if status != 0 {
				said.report(status)
			}
			if status != 0 && status != flags.ExitUsage && status != exitRejected && ctx.Err() == nil {
				os.Exit(status) // Windows restarts only a service that does not say that it has stopped
			}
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

// lastWords keeps the last message of a daemon, whose log is not yet open when its configuration is at fault.
type lastWords struct{ text atomic.Value }

func (w *lastWords) Write(message []byte) (int, error) {
	w.text.Store(strings.ReplaceAll(string(message), "\x00", ""))
	return len(message), nil
}

// report writes to the Application event log. There is nowhere to report a failure of that.
func (w *lastWords) report(status int) {
	if log, err := eventlog.Open(serviceName); err == nil {
		text, _ := w.text.Load().(string)
		_ = log.Error(1, fmt.Sprintf("The minion ended with the status %d. %s", status, text))
		_ = log.Close()
	}
}

// superviseService has Windows restart the service after a crash, and show its events. Without the MSI there may be none.
func superviseService() error {
	manager, err := mgr.Connect()
	if err != nil {
		return fmt.Errorf("reaching the service control manager, which takes an elevated prompt: %w", err)
	}
	defer func() { _ = manager.Disconnect() }() // it is open
	installed, err := manager.OpenService(serviceName)
	if errors.Is(err, windows.ERROR_SERVICE_DOES_NOT_EXIST) {
		return nil
	} else if err != nil {
		return err
	}
	defer installed.Close()
	_ = eventlog.InstallAsEventCreate(serviceName, eventlog.Error) // it is there after an upgrade, and only tidies how events are shown
	const forgetAfter = 24 * 60 * 60
	return installed.SetRecoveryActions([]mgr.RecoveryAction{{Type: mgr.ServiceRestart, Delay: 5 * time.Second}}, forgetAfter)
}
