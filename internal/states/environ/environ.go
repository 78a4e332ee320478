// Package environ holds the state that sets environment variables for the rest of a run.
package environ

import (
	"context"
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ host *machine.View }

// New returns the module's states.
func New(host *machine.View) []*state.Function {
	return []*state.Function{state.Declare("setenv", module{host}.planSetenv, fn.Doc{
		Summary: "Set variables for the commands that later states start.", Example: "DEBIAN_FRONTEND:\n  environ.setenv:\n    - value: noninteractive",
	})}
}

type setenvArgs struct {
	Name         string      `arg:"name,required" doc:"The variable, unless value is a mapping."`
	Value        value.Value `arg:"value,required" doc:"Text, False, or a mapping of variables to those."`
	FalseUnsets  bool        `arg:"false_unsets" doc:"Let False unset a variable instead of emptying it."`
	ClearAll     bool        `arg:"clear_all" doc:"Give False to every other variable."`
	UpdateMinion bool        `arg:"update_minion" doc:"Earns a warning: the variables end with the job."`
	Permanent    value.Value `arg:"permanent" doc:"For Windows' registry; it changes nothing elsewhere."`
}

// wanted gives each variable its text, or None if it is to be unset.
func (a setenvArgs) wanted(env *scope.Env) (*value.Dict, error) {
	wanted := &value.Dict{}
	if a.ClearAll {
		for _, pair := range env.Pairs() {
			name, _, _ := strings.Cut(pair, "=")
			wanted.Set(name, false)
		}
	}
	if several, ok := a.Value.(*value.Dict); ok {
		wanted.Update(several)
	} else {
		wanted.Set(a.Name, a.Value)
	}
	for key, v := range wanted.All() {
		name := value.Str(key)
		switch text, isText := v.(string); {
		case name == "" || strings.Contains(name, "=") || strings.Contains(name+text, "\x00"):
			return nil, fmt.Errorf("%q cannot be set in an environment", name)
		case v == false && a.FalseUnsets:
			wanted.Set(key, nil)
		case v == false:
			wanted.Set(key, "")
		case !isText:
			return nil, fmt.Errorf("the value of %s must be text or False, not %s; put it in quotes", name, value.Describe(v))
		}
	}
	return wanted, nil
}

func (m module) planSetenv(ctx context.Context, _ *state.Run, a setenvArgs) (state.Plan, error) {
	env := scope.Of(ctx).Env
	wanted, err := a.wanted(env)
	if err != nil {
		return state.Plan{}, err
	}
	var effects machine.Effects
	for key, v := range wanted.All() {
		name := value.Str(key)
		var want variable
		want.text, want.set = v.(string)
		have, assumed := machine.Assumed[variable](m.host, "environ "+name)
		if !assumed {
			have.text, have.set = env.Lookup(name)
		}
		if have != want {
			effects = append(effects, m.host.Change("environ "+name, want, func(context.Context) error {
				if env.Unset(name); want.set {
					env.Set(name, want.text)
				}
				return nil
			}))
		}
	}
	plan := state.Settled("The variables have these values")
	if effects != nil {
		plan = state.Steps(state.Step{Would: "Would set the variables", Did: "Set the variables", Effect: effects, Changes: wanted})
	}
	if a.UpdateMinion {
		plan.Warnings = []string{"update_minion has no effect in Brine: the variables last until this job ends"}
	}
	return plan, nil
}

type variable struct {
	text string
	set  bool
}
