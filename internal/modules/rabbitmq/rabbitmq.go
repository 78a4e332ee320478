package rabbitmq

import (
	"context"
	"slices"
	"strings"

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
	m, doc := module{host}, fn.Docs("rabbitmq")
	return append(m.changeFunctions(),
		fn.Acting("list_vhosts", m.listVhosts, doc("List the virtual hosts.", "list_vhosts")),
		fn.Acting("vhost_exists", m.vhostExists, doc("Report whether a virtual host exists.", "vhost_exists shop")),
		fn.Acting("list_users", m.listUsers, doc("Report each user's tags.", "list_users")),
		fn.Acting("user_exists", m.userExists, doc("Report whether a user exists.", "user_exists app")),
		fn.Acting("list_user_permissions", m.permissions, doc("Report what a user may do in each virtual host.", "list_user_permissions app")),
		fn.Acting("plugin_is_enabled", m.pluginEnabled, doc("Report whether a plug-in is enabled.", "plugin_is_enabled rabbitmq_shovel")),
		fn.Acting("list_enabled_plugins", m.plugins("--implicitly-enabled"), doc("List the enabled plug-ins.", "list_enabled_plugins")),
		fn.Acting("list_available_plugins", m.plugins(), doc("List the installed plug-ins.", "list_available_plugins")),
		fn.Acting("check_password", m.checkPassword, doc("Report whether a user has a password.", "check_password app secret")),
		fn.Acting("list_permissions", m.vhostPermissions, doc("Report what each user may do in a virtual host.", "list_permissions shop")),
		fn.Acting("list_policies", m.listPolicies, doc("Describe a virtual host's policies.", "list_policies")),
		fn.Acting("policy_exists", m.policyExists, doc("Report whether a policy exists.", "policy_exists / short")),
		fn.Acting("status", m.onNode("status"), doc("Return the node's report on itself.", "status")),
		fn.Acting("cluster_status", m.onNode("cluster_status"), doc("Return the node's report on its cluster.", "cluster_status")),
	)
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

func (m module) plugins(options ...string) fn.Body[Operator, []string] {
	return func(ctx context.Context, _ *fn.Job, a Operator) ([]string, error) {
		return a.Client(m.host).plugins(ctx, options...)
	}
}

func (m module) checkPassword(ctx context.Context, _ *fn.Job, a passwordArgs) (bool, error) {
	return a.Client(m.host).Accepts(ctx, a.Name, a.Password)
}

func (m module) vhostPermissions(ctx context.Context, _ *fn.Job, a vhostArgs) (*value.Dict, error) {
	rows, err := list[struct{ User, Configure, Write, Read string }](ctx, a.Client(m.host), "list_permissions", "--vhost="+a.Vhost)
	permissions := value.NewDict(len(rows))
	for _, row := range rows {
		permissions.Set(row.User, value.DictOf("configure", row.Configure, "write", row.Write, "read", row.Read))
	}
	return permissions, err
}

type policiesArgs struct {
	Vhost string `arg:"vhost" default:"/" doc:"The virtual host."`
	Operator
}

func (m module) listPolicies(ctx context.Context, _ *fn.Job, a policiesArgs) (*value.Dict, error) {
	policies, err := a.Client(m.host).Policies(ctx, a.Vhost)
	all := &value.Dict{}
	for _, policy := range policies {
		all.Merge(value.DictOf(a.Vhost, value.DictOf(policy.Name, policy.Describe())), false)
	}
	return all, err
}

func (m module) policyExists(ctx context.Context, _ *fn.Job, a policyArgs) (bool, error) {
	policy, err := a.Client(m.host).Policy(ctx, a.Vhost, a.Name)
	return policy != nil, err
}

func (m module) onNode(verb string) fn.Body[Operator, string] {
	return func(ctx context.Context, _ *fn.Job, a Operator) (string, error) {
		out, err := a.Client(m.host).run(ctx, "rabbitmqctl", "", verb)
		return strings.TrimSpace(out), err
	}
}
