// Package system is the execution module that restarts and stops the machine.
package system

import (
	"cmp"
	"context"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/packages"
	"github.com/brine-project/brine/internal/host/proc"
)

// New returns the module's functions.
func New(manager *packages.Manager) []*fn.Function {
	pendingReboot := func(ctx context.Context, _ *fn.Job, _ fn.NoArgs) (bool, error) {
		backend, err := manager.Backend()
		if err != nil {
			return false, err
		}
		return backend.NeedsReboot(ctx)
	}
	return []*fn.Function{
		fn.Acting("reboot", shutdown("-r"), fn.Doc{Summary: "Restart the machine.", Example: "salt '*' system.reboot at_time=1"}),
		fn.Acting("shutdown", shutdown("-h"), fn.Doc{Summary: "Shut the machine down.", Example: "salt '*' system.shutdown 5"}),
		fn.Acting("get_pending_reboot", pendingReboot, fn.Doc{
			Summary: "Report whether the package manager says that an upgrade awaits a reboot.", Example: "salt '*' system.get_pending_reboot",
		}),
	}
}

type shutdownArgs struct {
	AtTime string `arg:"at_time" doc:"Minutes to wait, or a time such as '23:30'; by default, now."`
}

func shutdown(flag string) fn.Body[shutdownArgs, string] {
	return func(ctx context.Context, _ *fn.Job, a shutdownArgs) (string, error) {
		when := cmp.Or(a.AtTime, "now")
		if err := machine.Word("a time", when); err != nil {
			return "", err
		}
		command := proc.Tool("shutdown", flag, when)
		command.MergeStderr = true
		out, err := command.Output(ctx)
		return strings.TrimSpace(out), err
	}
}
