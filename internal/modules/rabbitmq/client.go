// Package rabbitmq is the execution module for RabbitMQ, which it reaches through rabbitmqctl.
package rabbitmq

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
	pyjson "github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

// Client runs RabbitMQ's tools against the local node.
type Client struct {
	Host  *machine.View
	RunAs string
}

// The tools' exit statuses, which are those of sysexits.h.
const (
	badData     = 65
	unavailable = 69
)

// run runs a tool. Names come after "--" among its words.
func (c Client) run(ctx context.Context, program, stdin string, words ...string) (string, error) {
	if err := machine.Need(ctx, program); err != nil {
		return "", err
	}
	command, err := c.Host.As(ctx, c.RunAs, proc.Tool(append([]string{proc.Which(ctx, program), "--quiet"}, words...)...))
	if err != nil {
		return "", err
	}
	command.Stdin, command.Env = stdin, append(command.Env, "LC_ALL=C.UTF-8") // or Erlang reads names as Latin-1
	out, err := command.Output(ctx)
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && (exit.Code == unavailable || strings.Contains(exit.Stderr, "app to be running")) {
		first, _, _ := strings.Cut(strings.TrimSpace(exit.Stderr), "\n") // pages of diagnostics follow
		err = machine.NotReady(fmt.Errorf("%s failed: %s", program, first))
	}
	return out, err
}

// Do runs rabbitmqctl for its effect.
func (c Client) Do(ctx context.Context, words ...string) error {
	_, err := c.run(ctx, "rabbitmqctl", "", words...)
	return err
}

// WithPassword runs a command that takes a user and reads a password, which so stays out of the process list.
func (c Client) WithPassword(ctx context.Context, verb, user, password string) error {
	if password == "" || password != strings.TrimSpace(password) || strings.Contains(password, "\n") {
		return errors.New("a RabbitMQ password must be one line that is not empty, with no space at either end")
	}
	_, err := c.run(ctx, "rabbitmqctl", password+"\n", verb, "--", user)
	return err
}

// AddUser creates a user, who without a password cannot log in by one.
func (c Client) AddUser(ctx context.Context, name string, password *string) error {
	if password != nil {
		return c.WithPassword(ctx, "add_user", name, *password)
	}
	if err := c.WithPassword(ctx, "add_user", name, rand.Text()); err != nil { // a user cannot be added without one
		return err
	}
	return c.Do(ctx, "clear_password", "--", name)
}

// Accepts reports whether a user has this password.
func (c Client) Accepts(ctx context.Context, user, password string) (bool, error) {
	err := c.WithPassword(ctx, "authenticate_user", user, password)
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && exit.Code == badData {
		return false, nil
	}
	return err == nil, err
}

func list[Row any](ctx context.Context, c Client, words ...string) (rows []Row, _ error) {
	out, err := c.run(ctx, "rabbitmqctl", "", append([]string{"--formatter=json"}, words...)...)
	if err != nil || strings.TrimSpace(out) == "" {
		return nil, err
	}
	if err := json.Unmarshal([]byte(out), &rows); err != nil {
		return nil, fmt.Errorf("cannot read what rabbitmqctl %s printed: %w", words[0], err)
	}
	return rows, nil
}

// Users returns each user's tags.
func (c Client) Users(ctx context.Context) (map[string][]string, error) {
	rows, err := list[struct {
		User string
		Tags []string
	}](ctx, c, "list_users")
	users := map[string][]string{}
	for _, row := range rows {
		users[row.User] = row.Tags
	}
	return users, err
}

// Vhosts lists the virtual hosts.
func (c Client) Vhosts(ctx context.Context) (names []string, _ error) {
	rows, err := list[struct{ Name string }](ctx, c, "list_vhosts")
	for _, row := range rows {
		names = append(names, row.Name)
	}
	return names, err
}

// Permissions returns, by virtual host, the patterns of what a user may configure, write and read.
func (c Client) Permissions(ctx context.Context, user string) (*value.Dict, error) {
	rows, err := list[struct{ Vhost, Configure, Write, Read string }](ctx, c, "list_user_permissions", "--", user)
	permissions := value.NewDict(len(rows))
	for _, row := range rows {
		permissions.Set(row.Vhost, value.DictOf("configure", row.Configure, "write", row.Write, "read", row.Read))
	}
	return permissions, err
}

// Policy is settings for the queues and exchanges whose names match a pattern.
type Policy struct {
	Name, Pattern string
	ApplyTo       string `json:"apply-to"`
	Definition    json.RawMessage
	Priority      int
}

// Policies returns a virtual host's policies. One that does not exist has none.
func (c Client) Policies(ctx context.Context, vhost string) ([]*Policy, error) {
	policies, err := list[*Policy](ctx, c, "list_policies", "--vhost="+vhost)
	if _, failed := errors.AsType[*proc.ExitError](err); failed {
		if vhosts, listErr := c.Vhosts(ctx); listErr == nil && !slices.Contains(vhosts, vhost) {
			return nil, nil
		}
	}
	for _, policy := range policies {
		var text string
		if json.Unmarshal(policy.Definition, &text) == nil { // some versions put the JSON inside a string
			policy.Definition = []byte(text)
		}
	}
	return policies, err
}

// Policy returns a policy, or nil.
func (c Client) Policy(ctx context.Context, vhost, name string) (*Policy, error) {
	policies, err := c.Policies(ctx, vhost)
	if at := slices.IndexFunc(policies, func(p *Policy) bool { return p.Name == name }); at >= 0 {
		return policies[at], nil
	}
	return nil, err
}

// Describe gives a policy in Salt's shape.
func (p Policy) Describe() *value.Dict {
	return value.DictOf("pattern", p.Pattern, "apply_to", p.ApplyTo, "definition", string(p.Definition), "priority", strconv.Itoa(p.Priority))
}

// Setting is the words of the command that sets the policy.
func (p Policy) Setting(vhost string) []string {
	return []string{"set_policy", "--vhost=" + vhost, "--priority=" + strconv.Itoa(p.Priority), "--apply-to=" + cmp.Or(p.ApplyTo, "all"), "--", p.Name, p.Pattern, string(p.Definition)}
}

// Definition is a policy's settings, as JSON.
type Definition string

// UnmarshalValue takes JSON, or a mapping.
func (d *Definition) UnmarshalValue(v value.Value) (err error) {
	text, isText := v.(string)
	if !isText {
		text, err = pyjson.Dump(v, pyjson.Style{})
	}
	*d = Definition(text)
	return err
}

func (c Client) plugins(ctx context.Context, options ...string) ([]string, error) {
	out, err := c.run(ctx, "rabbitmq-plugins", "", append([]string{"list", "--minimal"}, options...)...)
	return strings.Fields(out), err
}

// PluginEnabled reports whether a plug-in is enabled, for its own sake or another's.
func (c Client) PluginEnabled(ctx context.Context, name string) (bool, error) {
	enabled, err := c.plugins(ctx, "--implicitly-enabled")
	return slices.Contains(enabled, name), err
}

// SwitchPlugin enables or disables a plug-in, as verb says.
func (c Client) SwitchPlugin(ctx context.Context, verb, name string) error {
	_, err := c.run(ctx, "rabbitmq-plugins", "", verb, "--", name)
	return err
}
