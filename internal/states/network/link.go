package network

import (
	"context"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/netinfo"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/modules/ip"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

func isUp(ctx context.Context, name string) (bool, error) {
	if strings.Contains(name, ":") { // an alias is only a label on an address
		out, err := proc.Tool("ip", "-oneline", "-4", "address", "show", "label", name).Output(ctx)
		return out != "", err
	}
	faces, err := netinfo.Interfaces()
	return slices.ContainsFunc(faces, func(face netinfo.Interface) bool { return face.Name == name && face.Up }), err
}

// link plans to have an interface up or down. One that was reconfigured is restarted.
func (m module) link(ctx context.Context, i ip.Interface, reconfigured bool) ([]state.Step, error) {
	raise, lower, fact := i.Switch("ifup"), i.Switch("ifdown"), "link "+i.Name
	if raise == nil {
		return nil, nil
	}
	up, err := machine.Known(m.host.View, fact, func() (bool, error) { return isUp(ctx, i.Name) })
	step := func(would, did, status string, act func(context.Context) error) []state.Step {
		return []state.Step{{Would: would, Did: did, Effect: m.host.View.Change(fact, i.Enabled, act), Changes: value.DictOf("status", "Interface "+i.Name+" "+status)}}
	}
	switch {
	case err != nil || !up && !i.Enabled:
		return nil, err
	case !up:
		return step("Would bring it up", "Brought it up", "is up", raise.Do), nil
	case !i.Enabled:
		return step("Would take it down", "Took it down", "down", lower.Do), nil
	case reconfigured:
		return step("Would restart it", "Restarted it", "restart to validate", func(ctx context.Context) error {
			// ifdown reads the new configuration, and may fail to undo what was never done. The link must come up all the same.
			if _, err := lower.Run(ctx); err != nil {
				return err
			}
			return raise.Do(ctx)
		}), nil
	}
	return m.enslave(i), nil
}

// enslave plans to give a running bond the slaves that it lacks.
func (m module) enslave(i ip.Interface) []state.Step {
	if i.Type != "bond" {
		return nil
	}
	view := m.host.View
	var missing []string
	var commands machine.Effects
	for _, item := range value.Listed(i.Settings.Get("slaves")) {
		for slave := range strings.FieldsSeq(value.Str(item)) {
			_, foreseen := machine.Assumed[bool](view, "slaves of "+i.Name)
			if !foreseen && slave != "none" && view.Has("/sys/class/net/"+i.Name) && !view.Has("/sys/class/net/"+i.Name+"/lower_"+slave) {
				missing = append(missing, slave)
				commands = append(commands, machine.Run(proc.Tool("ip", "link", "set", "dev", slave, "down", "master", i.Name)))
			}
		}
	}
	if len(missing) == 0 {
		return nil
	}
	names := strings.Join(missing, " ")
	return []state.Step{{
		Would: "Would enslave " + names, Did: "Enslaved " + names, Effect: view.Change("slaves of "+i.Name, true, commands.Apply),
		Changes: value.DictOf("enslave", "Added slaves '"+names+"' to master '"+i.Name+"'"),
	}}
}
