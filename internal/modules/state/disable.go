package state

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/state/runner"
	"github.com/brine-project/brine/internal/value"
)

type disableArgs struct {
	States names `arg:"states,required" doc:"SLS names, state functions, globs of either, or highstate."`
}

func listDisabled(_ context.Context, job *fn.Job, _ fn.NoArgs) ([]value.Value, error) {
	return disabledPatterns(job), nil
}

func disabledPatterns(job *fn.Job) []value.Value {
	return value.Listed(job.Grains().Get(runner.DisabledGrain))
}

func disable(ctx context.Context, job *fn.Job, a disableArgs) (*value.Dict, error) {
	patterns := value.AppendMissing(disabledPatterns(job), value.Strings(a.States).Items)
	return setDisabled(ctx, job, patterns, "Disabled: "+strings.Join(a.States, ", "))
}

func enable(ctx context.Context, job *fn.Job, a disableArgs) (*value.Dict, error) {
	patterns := slices.DeleteFunc(slices.Clone(disabledPatterns(job)), func(p value.Value) bool { return slices.Contains(a.States, value.Str(p)) })
	return setDisabled(ctx, job, patterns, "Enabled: "+strings.Join(a.States, ", "))
}

func setDisabled(ctx context.Context, job *fn.Job, patterns []value.Value, message string) (*value.Dict, error) {
	_, err := job.Call(ctx, "grains.setval", bind.Positional(runner.DisabledGrain, value.NewList(patterns...)))
	return value.DictOf("res", true, "msg", message), err
}

func refuseDisabled(job *fn.Job, wanted names) error {
	var errs []error
	for _, pattern := range disabledPatterns(job) {
		for _, name := range wanted {
			if glob := value.Str(pattern); pyre.Fnmatch(glob, name) {
				errs = append(errs, fmt.Errorf("'%s' is disabled on this minion; `state.enable %s` allows it again", name, glob))
			}
		}
	}
	return errors.Join(errs...)
}
