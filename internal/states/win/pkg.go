package win

import (
	"context"
	"errors"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// checkInstallerFlags refuses what pkg, which takes any argument, would pass over.
func checkInstallerFlags(args bind.Args) error {
	if value.Truthy(args.Keywords.Get("extra_install_flags")) {
		return errors.New("extra_install_flags is not supported; add the flags to install_flags in the package's definition")
	}
	return nil
}

// PkgStates makes pkg's states refuse extra_install_flags.
func PkgStates(functions []*state.Function) []*state.Function {
	for _, f := range functions {
		plan := f.Plan
		f.Plan = func(ctx context.Context, run *state.Run, args bind.Args) (state.Plan, error) {
			if err := checkInstallerFlags(args); err != nil {
				return state.Plan{}, err
			}
			return plan(ctx, run, args)
		}
	}
	return functions
}

// PkgFunctions does the same for pkg.install.
func PkgFunctions(functions []*fn.Function) []*fn.Function {
	for i, f := range functions {
		if f.Name == "install" {
			functions[i] = fn.Foreign(f.Declaration, func(ctx context.Context, job *fn.Job, args bind.Args) (value.Value, error) {
				if err := checkInstallerFlags(args); err != nil {
					return nil, err
				}
				return f.Call(ctx, job, args)
			})
		}
	}
	return functions
}
