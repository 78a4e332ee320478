package win

import (
	"context"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/win"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

func (m module) firewallStates() []*state.Function {
	doc := fn.StateDocs("win_firewall")
	return []*state.Function{
		state.Declare("enabled", m.planSwitch(true, "enable", "Enabled", "enabled"), doc("Turn the firewall on for a profile, or for all.", "allprofiles", "enabled")),
		state.Declare("disabled", m.planSwitch(false, "disable", "Disabled", "disabled"), doc("Turn the firewall off for a profile, or for all.", "domainprofile", "disabled")),
		state.Declare("add_rule", m.planRule, doc("Add a rule, unless one has its name.", "Shop", "add_rule", "localport: 8080")),
	}
}

func (m module) planSwitch(on bool, verb, past, word string) state.Planner[win.Named] {
	return func(ctx context.Context, _ *state.Run, a win.Named) (state.Plan, error) {
		profiles, err := m.FirewallProfiles(ctx, a.Name)
		changes := &value.Dict{}
		for _, p := range profiles {
			if p.Enabled != on {
				changes.Set(p.Name, word)
			}
		}
		if changes.Len() == 0 {
			return state.Settled("The firewall is %s for %s", word, a.Name), err
		}
		effect := machine.Do(func(ctx context.Context) error { return m.SwitchFirewall(ctx, a.Name, on) })
		return state.Steps(step(verb, past, "the firewall for "+a.Name, effect, changes)), nil
	}
}

func (m module) planRule(ctx context.Context, _ *state.Run, rule win.FirewallRule) (state.Plan, error) {
	if exists, err := m.HasFirewallRule(ctx, rule.Named); exists || err != nil {
		return state.Settled("A rule with that name already exists"), err
	}
	add := machine.Do(func(ctx context.Context) error { return m.AddFirewallRule(ctx, rule) })
	return state.Steps(step("add", "Added", "the rule "+rule.Name, add, value.DictOf("new rule", rule.Name))), nil
}
