package backend

import (
	"context"
	"fmt"
	"slices"

	"github.com/brine-project/brine/internal/auth"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/python"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

const pluginKind = "auth"

// A Tree gives a view of the tree's own Python, with its Job set. The caller closes it.
type Tree func() (*python.Plugins, error)

// A plugin is a module of _auth. It has auth, and may have groups and acl.
type plugin struct {
	tree   Tree
	module string
}

func (p plugin) exists() bool {
	plugins, err := p.tree()
	if err != nil {
		return false
	}
	defer plugins.Close()
	return plugins.Provides(pluginKind, p.module)
}

func (p plugin) Check(ctx context.Context, name, password string) (account auth.Account, err error) {
	plugins, err := p.tree()
	if err != nil {
		return account, err
	}
	defer plugins.Close()
	passed, err := plugins.Call(ctx, plugins.Job, fn.PluginCall{Kind: pluginKind, Name: p.module + ".auth", Args: bind.Positional(name, password)})
	if err != nil {
		return account, err
	}
	if !value.Truthy(passed) {
		return account, wrongPassword()
	}
	groups, err := p.ask(ctx, plugins, "groups", name, password)
	if err != nil {
		return account, err
	}
	account.Groups = wire.Texts(groups)
	account.Rules, err = p.rules(ctx, plugins, name, password)
	return account, err
}

// ask calls a function that the module need not have.
func (p plugin) ask(ctx context.Context, plugins *python.Plugins, function, name, password string) (value.Value, error) {
	function = p.module + "." + function
	if names, _ := plugins.Names(ctx, pluginKind); !slices.Contains(names, function) {
		return nil, nil
	}
	return plugins.Call(ctx, plugins.Job, fn.PluginCall{
		Kind: pluginKind, Name: function, Args: bind.Positional(name), Offered: value.DictOf("password", password, "eauth", p.module),
	})
}

func (p plugin) rules(ctx context.Context, plugins *python.Plugins, name, password string) (auth.Rules, error) {
	entries, err := p.ask(ctx, plugins, "acl", name, password)
	if entries == nil || err != nil {
		return nil, err
	}
	return append(auth.Rules{}, value.Listed(entries)...), nil
}

// withRulesFrom is a backend under eauth_acl_module.
type withRulesFrom struct {
	auth.Backend
	source plugin
}

func (w withRulesFrom) Check(ctx context.Context, name, password string) (auth.Account, error) {
	account, err := w.Backend.Check(ctx, name, password)
	if err != nil {
		return account, err
	}
	plugins, err := w.source.tree()
	if err != nil {
		return account, err
	}
	defer plugins.Close()
	if names, _ := plugins.Names(ctx, pluginKind); !slices.Contains(names, w.source.module+".acl") {
		return account, fmt.Errorf("eauth_acl_module: _auth has no function %s.acl", w.source.module)
	}
	if account.Name != "" {
		name = account.Name
	}
	account.Rules, err = w.source.rules(ctx, plugins, name, password)
	return account, err
}

func (w withRulesFrom) Expand(ctx context.Context, rules auth.Rules) (auth.Rules, error) {
	if expander, ok := w.Backend.(auth.Expander); ok {
		return expander.Expand(ctx, rules)
	}
	return rules, nil
}
