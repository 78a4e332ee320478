package rabbitmq

import (
	"context"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/value"
)

type operated interface {
	Client(*machine.View) Client
}

// changing declares a function that reports, as Salt's does, a mapping with one key for what it has done.
func changing[A operated](m module, name, done string, act func(context.Context, Client, A) error, summary, arguments string) *fn.Function {
	return fn.Acting(name, func(ctx context.Context, _ *fn.Job, a A) (*value.Dict, error) {
		return value.DictOf(done, ""), act(ctx, a.Client(m.host), a)
	}, fn.Docs("rabbitmq")(summary, name+" "+arguments))
}

func (m module) changeFunctions() []*fn.Function {
	doc := fn.Docs("rabbitmq")
	return []*fn.Function{
		changing(m, "add_user", "Added", addUser, "Create a user.", "app secret"),
		changing(m, "delete_user", "Deleted", onUser("delete_user"), "Delete a user.", "app"),
		changing(m, "change_password", "Password Changed", changePassword, "Change a user's password.", "app secret"),
		changing(m, "clear_password", "Password Cleared", onUser("clear_password"), "Take a user's password away.", "app"),
		changing(m, "set_user_tags", "Tag(s) set", setTags, "Replace a user's tags.", "app monitoring"),
		changing(m, "add_vhost", "Added", onVhost("add_vhost"), "Create a virtual host.", "shop"),
		changing(m, "delete_vhost", "Deleted", onVhost("delete_vhost"), "Delete a virtual host.", "shop"),
		changing(m, "set_permissions", "Permissions Set", setPermissions, "Say what a user may do in a virtual host.", "shop app"),
		changing(m, "set_policy", "Set", setPolicy, "Set a policy.", `/ short '.*' '{"max-length": 100}'`),
		changing(m, "delete_policy", "Deleted", deletePolicy, "Delete a policy.", "/ short"),
		changing(m, "enable_plugin", "Enabled", onPlugin("enable"), "Enable a plug-in.", "rabbitmq_shovel"),
		changing(m, "disable_plugin", "Disabled", onPlugin("disable"), "Disable a plug-in.", "rabbitmq_shovel"),
		fn.Acting("stop_app", m.onNode("stop_app"), doc("Stop RabbitMQ, and leave its Erlang node running.", "stop_app")),
		fn.Acting("start_app", m.onNode("start_app"), doc("Start RabbitMQ in its running node.", "start_app")),
		fn.Acting("reset", m.onNode("reset"), doc("Erase a stopped node's data, and leave its cluster.", "reset")),
		fn.Acting("force_reset", m.onNode("force_reset"), doc("Reset a stopped node, whatever its cluster's state.", "force_reset")),
	}
}

func onUser(verb string) func(context.Context, Client, NameArgs) error {
	return func(ctx context.Context, c Client, a NameArgs) error { return c.Do(ctx, verb, "--", a.Name) }
}

func onPlugin(verb string) func(context.Context, Client, NameArgs) error {
	return func(ctx context.Context, c Client, a NameArgs) error { return c.SwitchPlugin(ctx, verb, a.Name) }
}

type user struct {
	Name string `arg:"name,required" doc:"The user."`
}

type addUserArgs struct {
	user
	Password *string `arg:"password" doc:"The password."`
	Operator
}

func addUser(ctx context.Context, c Client, a addUserArgs) error {
	return c.AddUser(ctx, a.Name, a.Password)
}

type passwordArgs struct {
	user
	Password string `arg:"password,required" doc:"The password."`
	Operator
}

func changePassword(ctx context.Context, c Client, a passwordArgs) error {
	return c.WithPassword(ctx, "change_password", a.Name, a.Password)
}

type tagsArgs struct {
	user
	Tags []string `arg:"tags,required" doc:"All its tags."`
	Operator
}

func setTags(ctx context.Context, c Client, a tagsArgs) error {
	return c.Do(ctx, append([]string{"set_user_tags", "--", a.Name}, a.Tags...)...)
}

type inVhost struct {
	Vhost string `arg:"vhost,required" doc:"The virtual host."`
}

type vhostArgs struct {
	inVhost
	Operator
}

func onVhost(verb string) func(context.Context, Client, vhostArgs) error {
	return func(ctx context.Context, c Client, a vhostArgs) error { return c.Do(ctx, verb, "--", a.Vhost) }
}

type permissionsArgs struct {
	inVhost
	User      string `arg:"user,required" doc:"The user."`
	Configure string `arg:"conf" default:".*" doc:"A pattern for what it may configure."`
	Write     string `arg:"write" default:".*" doc:"Likewise, write."`
	Read      string `arg:"read" default:".*" doc:"Likewise, read."`
	Operator
}

func setPermissions(ctx context.Context, c Client, a permissionsArgs) error {
	return c.Do(ctx, "set_permissions", "--vhost="+a.Vhost, "--", a.User, a.Configure, a.Write, a.Read)
}

type policyArgs struct {
	inVhost
	NameArgs
}

func deletePolicy(ctx context.Context, c Client, a policyArgs) error {
	return c.Do(ctx, "clear_policy", "--vhost="+a.Vhost, "--", a.Name)
}

type setPolicyArgs struct {
	inVhost
	Name       string     `arg:"name,required" doc:"The policy."`
	Pattern    string     `arg:"pattern,required" doc:"A regular expression for the names that it applies to."`
	Definition Definition `arg:"definition,required" doc:"Its settings, as JSON or a mapping."`
	Priority   int        `arg:"priority" doc:"Of the policies that match, the highest applies."`
	Operator
	ApplyTo string `arg:"apply_to" doc:"queues, exchanges or all."`
}

func setPolicy(ctx context.Context, c Client, a setPolicyArgs) error {
	return c.Do(ctx, Policy{a.Name, a.Pattern, a.ApplyTo, []byte(a.Definition), a.Priority}.Setting(a.Vhost)...)
}
