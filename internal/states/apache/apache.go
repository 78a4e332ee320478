// Package apache holds the apache_conf, apache_module and apache_site states.
package apache

import (
	"context"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/apache"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type module struct {
	host *machine.View
	kind apache.Kind
	noun string
}

// New returns the states for one kind of part.
func New(host *machine.View, kind apache.Kind) []*state.Function {
	m := module{host, kind, string(kind)}
	if kind == apache.Module {
		m.noun = "module"
	}
	return []*state.Function{
		state.Declare("enabled", m.planner(true, "enable"), fn.Doc{Summary: "Have an Apache " + m.noun + " enabled.", Example: "example:\n  apache_" + m.noun + ".enabled"}),
		state.Declare("disabled", m.planner(false, "disable"), fn.Doc{Summary: "Have an Apache " + m.noun + " disabled.", Example: "example:\n  apache_" + m.noun + ".disabled"}),
	}
}

type nameArg struct {
	Name string `arg:"name,required" doc:"Its name under /etc/apache2."`
}

func (m module) planner(enable bool, verb string) state.Planner[nameArg] {
	return func(ctx context.Context, _ *state.Run, a nameArg) (state.Plan, error) {
		what := "Apache " + m.noun + " " + a.Name
		if enabled, err := m.kind.Enabled(m.host, a.Name); enabled == enable || err != nil {
			return state.Settled("The %s is %sd", what, verb), err
		}
		changes := value.DictOf("old", a.Name, "new", nil)
		if enable {
			changes = value.DictOf("old", nil, "new", a.Name)
		}
		if err := machine.Need(ctx, m.kind.Program(enable)); err != nil {
			return state.Plan{}, &state.MissingError{Msg: err.Error(), Preview: changes}
		}
		return state.Steps(state.Step{
			Would: "Would " + verb + " the " + what, Did: "The " + what + " is now " + verb + "d",
			Effect: m.kind.Switch(m.host, a.Name, enable), Changes: changes,
		}), nil
	}
}
