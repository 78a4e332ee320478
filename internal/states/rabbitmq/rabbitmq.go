// Package rabbitmq holds the states for RabbitMQ's users, virtual hosts, policies and plug-ins.
package rabbitmq

import (
	"context"
	"slices"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/rabbitmq"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/states/served"
	"github.com/brine-project/brine/internal/value"
)

// Modules returns the state modules, by Salt's names.
func Modules(host *machine.View) fn.Modules[*state.Function] {
	return fn.Modules[*state.Function]{
		"rabbitmq_plugin": func() []*state.Function { return Plugin(host) },
		"rabbitmq_policy": func() []*state.Function { return Policy(host) },
		"rabbitmq_user":   func() []*state.Function { return User(host) },
		"rabbitmq_vhost":  func() []*state.Function { return Vhost(host) },
	}
}

// node is what a planner has to work with.
type node struct{ rabbitmq.Client }

type operated interface {
	Client(*machine.View) rabbitmq.Client
}

func declare[A operated](host *machine.View, name string, plan func(node, context.Context, A) (state.Plan, error), summary, example string) *state.Function {
	return state.Declare(name, func(ctx context.Context, _ *state.Run, a A) (state.Plan, error) {
		return plan(node{a.Client(host)}, ctx, a)
	}, fn.Doc{Summary: summary, Example: example})
}

func (n node) thing(title string, exists func() (bool, error)) served.Thing {
	return served.Thing{Host: n.Host, Server: "rabbitmq", Title: title, Exists: exists}
}

func (n node) change(changes *value.Dict, words ...string) served.Change {
	return served.Change{Changes: changes, Shown: true, Do: func(ctx context.Context) error { return n.Do(ctx, words...) }}
}

func oldNew(before, after value.Value) *value.Dict { return value.DictOf("old", before, "new", after) }

// Vhost returns the states of rabbitmq_vhost.
func Vhost(host *machine.View) []*state.Function {
	return []*state.Function{
		declare(host, "present", node.planVhost, "Have a virtual host.", "shop:\n  rabbitmq_vhost.present"),
		declare(host, "absent", node.planNoVhost, "Have no such virtual host.", "shop:\n  rabbitmq_vhost.absent"),
	}
}

func (n node) vhost(ctx context.Context, name string) served.Thing {
	return n.thing("Virtual host "+name, func() (bool, error) {
		vhosts, err := n.Vhosts(ctx)
		return slices.Contains(vhosts, name), err
	})
}

func (n node) planVhost(ctx context.Context, a rabbitmq.NameArgs) (state.Plan, error) {
	return n.vhost(ctx, a.Name).Present(n.change(oldNew("", a.Name), "add_vhost", "--", a.Name), nil)
}

func (n node) planNoVhost(ctx context.Context, a rabbitmq.NameArgs) (state.Plan, error) {
	return n.vhost(ctx, a.Name).Absent(n.change(oldNew(a.Name, ""), "delete_vhost", "--", a.Name))
}

// Plugin returns the states of rabbitmq_plugin.
func Plugin(host *machine.View) []*state.Function {
	return []*state.Function{
		declare(host, "enabled", node.planEnabled, "Have a plug-in enabled.", "rabbitmq_shovel:\n  rabbitmq_plugin.enabled"),
		declare(host, "disabled", node.planDisabled, "Have a plug-in disabled.", "rabbitmq_shovel:\n  rabbitmq_plugin.disabled"),
	}
}

func (n node) planEnabled(ctx context.Context, a rabbitmq.NameArgs) (state.Plan, error) {
	return n.planPlugin(ctx, a.Name, "enable", oldNew("", a.Name))
}

func (n node) planDisabled(ctx context.Context, a rabbitmq.NameArgs) (state.Plan, error) {
	return n.planPlugin(ctx, a.Name, "disable", oldNew(a.Name, ""))
}

func (n node) planPlugin(ctx context.Context, name, verb string, changes *value.Dict) (state.Plan, error) {
	key, wanted := "rabbitmq plug-in "+name, verb == "enable"
	enabled, err := machine.Known(n.Host, key, func() (bool, error) { return n.PluginEnabled(ctx, name) })
	if err != nil || enabled == wanted {
		return state.Settled("Plug-in %s is already %sd", name, verb), served.Awaiting(err)
	}
	effect := n.Host.Change(key, wanted, func(ctx context.Context) error { return n.SwitchPlugin(ctx, verb, name) })
	return state.Steps(state.Step{Would: "Plug-in " + name + " would be " + verb + "d", Did: "Plug-in " + name + " has been " + verb + "d", Effect: effect, Changes: changes}), nil
}
