package rabbitmq

import (
	"context"
	"slices"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/value"
)

// Operator holds the argument that says who runs the tools.
type Operator struct {
	RunAs string `arg:"runas" doc:"Whom to run RabbitMQ's tools as."`
}

// Client returns a client that runs them so.
func (o Operator) Client(host *machine.View) Client { return Client{Host: host, RunAs: o.RunAs} }

// NameArgs name a user, a virtual host or a plug-in.
type NameArgs struct {
	Name string `arg:"name,required" doc:"Its name."`
	Operator
}

type module struct{ host *machine.View }

// New returns the module's functions. The tools are slow to start, so none is ReadOnly.
func New(host *machine.View) []*fn.Function {
	m := module{host}
	doc := func(summary, call string) fn.Doc {
		return fn.Doc{Summary: summary, Example: "salt '*' rabbitmq." + call}
	}
	return []*fn.Function{
		fn.Acting("list_vhosts", m.listVhosts, doc("List the virtual hosts.", "list_vhosts")),
		fn.Acting("vhost_exists", m.vhostExists, doc("Report whether a virtual host exists.", "vhost_exists shop")),
		fn.Acting("list_users", m.listUsers, doc("Report each user's tags.", "list_users")),
		fn.Acting("user_exists", m.userExists, doc("Report whether a user exists.", "user_exists app")),
		fn.Acting("list_user_permissions", m.permissions, doc("Report what a user may do in each virtual host.", "list_user_permissions app")),
		fn.Acting("plugin_is_enabled", m.pluginEnabled, doc("Report whether a plug-in is enabled.", "plugin_is_enabled rabbitmq_shovel")),
	}
}

func (m module) listVhosts(ctx context.Context, _ *fn.Job, a Operator) ([]string, error) {
	return a.Client(m.host).Vhosts(ctx)
}

func (m module) vhostExists(ctx context.Context, _ *fn.Job, a NameArgs) (bool, error) {
	vhosts, err := a.Client(m.host).Vhosts(ctx)
	return slices.Contains(vhosts, a.Name), err
}

func (m module) listUsers(ctx context.Context, _ *fn.Job, a Operator) (map[string][]string, error) {
	return a.Client(m.host).Users(ctx)
}

func (m module) userExists(ctx context.Context, _ *fn.Job, a NameArgs) (bool, error) {
	users, err := a.Client(m.host).Users(ctx)
	_, exists := users[a.Name]
	return exists, err
}

func (m module) permissions(ctx context.Context, _ *fn.Job, a NameArgs) (*value.Dict, error) {
	return a.Client(m.host).Permissions(ctx, a.Name)
}

func (m module) pluginEnabled(ctx context.Context, _ *fn.Job, a NameArgs) (bool, error) {
	return a.Client(m.host).PluginEnabled(ctx, a.Name)
}
