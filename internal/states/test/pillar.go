package test

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type pillarCheckArgs struct {
	Name       string   `arg:"name,required" doc:"Any name."`
	Present    []string `arg:"present" doc:"Key paths that must exist."`
	Boolean    []string `arg:"boolean" doc:"Key paths that must hold a boolean."`
	Integer    []string `arg:"integer" doc:"Key paths that must hold a whole number."`
	String     []string `arg:"string" doc:"Key paths that must hold a string."`
	Listing    []string `arg:"listing" doc:"Key paths that must hold a list."`
	Dictionary []string `arg:"dictionary" doc:"Key paths that must hold a mapping."`
	Verbose    bool     `arg:"verbose" doc:"Also list the keys that passed."`
}

func planPillarCheck(ctx context.Context, run *state.Run, a pillarCheckArgs) (state.Plan, error) {
	pillar, err := run.Job.Pillar(ctx)
	if err != nil {
		return state.Plan{}, err
	}
	var passed, faults []string
	for _, check := range []struct {
		paths    []string
		typeName string
	}{{a.Present, ""}, {a.Boolean, "bool"}, {a.Integer, "int"}, {a.String, "str"}, {a.Listing, "list"}, {a.Dictionary, "dict"}} {
		for _, path := range check.paths {
			v, found := value.Traverse(pillar, path, ":")
			switch got := value.TypeName(v); {
			case !found:
				faults = append(faults, fmt.Sprintf("the pillar key '%s' is missing", path))
			case check.typeName == "" || got == check.typeName || got == "bool" && check.typeName == "int":
				passed = append(passed, path)
			default:
				faults = append(faults, fmt.Sprintf("the pillar key '%s' is of type %s, not %s", path, got, check.typeName))
			}
		}
	}
	switch {
	case len(faults) > 0:
		return state.Plan{}, errors.New(strings.Join(faults, "; "))
	case len(passed) == 0:
		return state.Plan{}, errors.New("test.check_pillar was given no keys to check")
	case a.Verbose:
		return state.Settled("These pillar keys are as required: %s", strings.Join(passed, ", ")), nil
	}
	return state.Settled("The pillar is as required"), nil
}
