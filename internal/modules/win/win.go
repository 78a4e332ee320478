// Package win holds the execution modules that only Windows has, a file for each. They reach the
// host through a runner of programs, a registry and a store of accounts, and so can be tested on any system.
package win

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/accounts/sam"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/powershell"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/host/registry"
	"github.com/brine-project/brine/internal/modules/file/source"
)

// Host is one job's way to a Windows machine.
type Host struct {
	Run      powershell.Runner
	Registry registry.Registry
	Accounts *sam.DB
	Sources  *source.Fetcher
	View     *machine.View
}

// Modules returns the modules by their names.
func (h Host) Modules() fn.Modules[*fn.Function] {
	return fn.Modules[*fn.Function]{
		"chocolatey": h.chocolateyFunctions, "firewall": h.firewallFunctions, "group": h.groupFunctions, "reg": h.regFunctions, "system": h.systemFunctions,
		"task": h.taskFunctions, "user": h.userFunctions, "win_pki": h.certificateFunctions, "win_servermanager": h.featureFunctions, "win_wua": h.updateFunctions,
	}
}

// The exit statuses by which an installer reports a success that a restart completes.
const (
	restartBegun  = 1641
	restartNeeded = 3010
)

// output runs a program, which must end with 0 or one of alsoFine.
func (h Host) output(ctx context.Context, command proc.Command, alsoFine ...int) (string, error) {
	result, err := h.Run(command, ctx)
	switch {
	case errors.Is(err, exec.ErrNotFound):
		err = machine.NotReady(err)
	case err == nil && result.Code != 0 && !slices.Contains(alsoFine, result.Code):
		err = &proc.ExitError{Program: command.Args[0], Result: result}
	}
	return result.Stdout, err
}

// ContainsFold reports whether names has one, in whatever case.
func ContainsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// given drops the empty texts and the nils, so that a cmdlet is handed only what was asked for.
func given(parameters powershell.Data) powershell.Data {
	for name, v := range parameters {
		if v == "" || v == nil {
			delete(parameters, name)
		}
	}
	return parameters
}

// succeeds declares a function that returns True or fails.
func succeeds[A any](name string, act func(context.Context, A) error, doc fn.Doc) *fn.Function {
	return fn.Acting(name, func(ctx context.Context, _ *fn.Job, a A) (bool, error) {
		err := act(ctx, a)
		return err == nil, err
	}, doc)
}

// returns declares a function that needs no job. None is read-only, as PowerShell and a domain are too slow for the daemon to wait for.
func returns[A, R any](name string, body func(context.Context, A) (R, error), doc fn.Doc) *fn.Function {
	return fn.Acting(name, func(ctx context.Context, _ *fn.Job, a A) (R, error) { return body(ctx, a) }, doc)
}

// Named is the argument of a function that takes only a name.
type Named struct {
	Name string `arg:"name,required" doc:"The name."`
}
