package rabbitmq

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/rabbitmq"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/states/served"
	"github.com/brine-project/brine/internal/value"
)

// User returns the states of rabbitmq_user.
func User(host *machine.View) []*state.Function {
	return []*state.Function{
		declare(host, "present", node.planUser, "Have a user.", "app:\n  rabbitmq_user.present:\n    - password: secret\n    - perms:\n      - /: ['.*', '.*', '.*']"),
		declare(host, "absent", node.planNoUser, "Have no such user.", "guest:\n  rabbitmq_user.absent"),
	}
}

type userArgs struct {
	rabbitmq.NameArgs
	Password *string     `arg:"password" doc:"The password."`
	Force    bool        `arg:"force" doc:"Set the password every time; without one, clear it."`
	Tags     *[]string   `arg:"tags" doc:"All its tags, as a list or with spaces between."`
	Perms    value.Value `arg:"perms" doc:"A list of virtual hosts, each with three patterns: what it may configure, write and read."`
}

// permissions returns perms in the shape of Client.Permissions.
func (a userArgs) permissions() (*value.Dict, error) {
	wanted := value.NewDict(0)
	for _, item := range value.Listed(a.Perms) {
		vhosts, ok := item.(*value.Dict)
		for vhost, patterns := range vhosts.All() {
			p := value.Listed(patterns)
			if ok = ok && len(p) == 3; ok {
				wanted.Set(value.Str(vhost), value.DictOf("configure", value.Str(p[0]), "write", value.Str(p[1]), "read", value.Str(p[2])))
			}
		}
		if !ok {
			return nil, fmt.Errorf("each item of perms must be a virtual host with three patterns (configure, write, read), not %s", value.Repr(item))
		}
	}
	return wanted, nil
}

// user fills in *tags when the user is found.
func (n node) user(ctx context.Context, name string, tags *[]string) served.Thing {
	return n.thing("User "+name, func() (exists bool, _ error) {
		users, err := n.Users(ctx)
		*tags, exists = users[name]
		return exists, err
	})
}

// userEdit gathers the commands that bring a user to its declared state.
type userEdit struct {
	node
	userArgs
	changes  *value.Dict
	commands []func(context.Context) error
}

func (e *userEdit) run(words ...string) {
	e.commands = append(e.commands, func(ctx context.Context) error { return e.Do(ctx, words...) })
}

func (e *userEdit) create() {
	e.changes.Set("user", oldNew("", e.Name))
	e.commands = append(e.commands, func(ctx context.Context) error { return e.AddUser(ctx, e.Name, e.Password) })
}

func (e *userEdit) setPassword(ctx context.Context) error {
	if e.Password == nil {
		if e.Force {
			e.changes.Set("password", oldNew("Removed password.", ""))
			e.run("clear_password", "--", e.Name)
		}
		return nil
	}
	if !e.Force {
		if accepted, err := e.Accepts(ctx, e.Name, *e.Password); accepted || err != nil {
			return err
		}
	}
	e.changes.Set("password", oldNew("", "Set password."))
	e.commands = append(e.commands, func(ctx context.Context) error { return e.WithPassword(ctx, "change_password", e.Name, *e.Password) })
	return nil
}

func (e *userEdit) setTags(current []string) {
	if e.Tags == nil {
		return
	}
	set := func(tags []string) []string { return slices.Compact(slices.Sorted(slices.Values(tags))) }
	if wanted := strings.Fields(strings.Join(*e.Tags, " ")); !slices.Equal(set(wanted), set(current)) {
		e.changes.Set("tags", oldNew(value.Strings(current), value.Strings(wanted)))
		e.run(append([]string{"set_user_tags", "--", e.Name}, wanted...)...)
	}
}

func (e *userEdit) setPermissions(wanted, current *value.Dict) {
	before, after := value.NewDict(0), value.NewDict(0)
	for _, vhost := range wanted.Names() {
		if p := wanted.Dict(vhost); !value.Equal(p, current.Get(vhost)) {
			before.Update(current.Dict(vhost))
			after.Set(vhost, p)
			e.run("set_permissions", "--vhost="+vhost, "--", e.Name, p.Text("configure"), p.Text("write"), p.Text("read"))
		}
	}
	if before.Len() > 0 {
		e.changes.Set("perms", oldNew(before, after))
	} else if after.Len() > 0 {
		e.changes.Set("perms", value.DictOf("new", after))
	}
}

func (e *userEdit) change() served.Change {
	if len(e.commands) == 0 {
		return served.Change{}
	}
	return served.Change{Changes: e.changes, Shown: true, Do: func(ctx context.Context) error {
		for _, command := range e.commands {
			if err := command(ctx); err != nil {
				return err
			}
		}
		return nil
	}}
}

func (n node) planUser(ctx context.Context, a userArgs) (state.Plan, error) {
	wanted, err := a.permissions()
	if err != nil {
		return state.Plan{}, err
	}
	fresh := &userEdit{node: n, userArgs: a, changes: value.NewDict(0)}
	fresh.create()
	fresh.setTags(nil)
	fresh.setPermissions(wanted, nil)
	var tags []string
	return n.user(ctx, a.Name, &tags).Present(fresh.change(), func() (served.Change, error) {
		edit := &userEdit{node: n, userArgs: a, changes: value.NewDict(0)}
		if err := edit.setPassword(ctx); err != nil {
			return served.Change{}, err
		}
		edit.setTags(tags)
		if wanted.Len() == 0 {
			return edit.change(), nil
		}
		current, err := n.Permissions(ctx, a.Name)
		edit.setPermissions(wanted, current)
		return edit.change(), err
	})
}

func (n node) planNoUser(ctx context.Context, a rabbitmq.NameArgs) (state.Plan, error) {
	return n.user(ctx, a.Name, new([]string)).Absent(n.change(value.DictOf("name", oldNew(a.Name, "")), "delete_user", "--", a.Name))
}
