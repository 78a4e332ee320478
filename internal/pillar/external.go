package pillar

import (
	"context"
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/top"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

// external is a source that ext_pillar may name. It is given the pillar so far, which it must not change.
type external func(ctx context.Context, args bind.Args, pillar *value.Dict) (value.Value, error)

// Drivers are sources that only some programs link, by name.
type Drivers map[string]func(ctx context.Context, opts *value.Dict, id string, args bind.Args) (value.Value, error)

func bound[A any](name string, read func(context.Context, A, *value.Dict) (value.Value, error)) external {
	return func(ctx context.Context, args bind.Args, pillar *value.Dict) (value.Value, error) {
		var typed A
		if err := bind.SignatureOf[A]().Bind(name, args, &typed); err != nil {
			return nil, err
		}
		return read(ctx, typed, pillar)
	}
}

// Sources returns the built-in names that ext_pillar may have.
func Sources() []string {
	return []string{"cmd_json", "cmd_yaml", "consul", "file_tree", "git", "http_json", "mysql", "netbox", "postgres", "puppet", "stack", "vault"}
}

func (b *build) external(name string) (external, error) {
	if b.job.Plugins.Provides("pillar", name) {
		return func(ctx context.Context, args bind.Args, pillar *value.Dict) (value.Value, error) {
			if args.Keywords == nil && args.Positional == nil {
				args.Positional = []value.Value{nil} // Salt passes even an empty setting on
			}
			args.Positional = append([]value.Value{b.req.ID, pillar}, args.Positional...)
			return b.job.Plugins.Call(ctx, b.job, fn.PluginCall{Kind: "pillar", Name: name + ".ext_pillar", Args: args})
		}, nil
	}
	switch name {
	case "cmd_yaml":
		return bound(name, b.cmdYAML), nil
	case "cmd_json":
		return bound(name, b.cmdJSON), nil
	case "puppet":
		return bound(name, b.puppet), nil
	case "file_tree":
		return bound(name, b.fileTree), nil
	case "stack":
		return bound(name, b.stack), nil
	case "http_json":
		return bound(name, b.httpJSON), nil
	case "vault":
		return bound(name, b.vault), nil
	case "consul":
		return bound(name, b.consul), nil
	case "netbox":
		return bound(name, b.netbox), nil
	case "mysql", "postgres":
		if b.Drivers[name] == nil {
			return nil, diag.Errorf(diag.Config, diag.Pos{}, "the pillar source '%s' needs a master", name).
				WithHint("the minion has no database drivers: run `brine master`, on this host if need be")
		}
		return func(ctx context.Context, args bind.Args, _ *value.Dict) (value.Value, error) {
			return b.Drivers[name](ctx, b.opts, b.req.ID, args)
		}, nil
	}
	known := Sources()
	return nil, diag.Errorf(diag.Config, diag.Pos{}, "Brine has no pillar source '%s'", name).
		WithHint("it has %s, and those that were synced from the tree's _pillar", strings.Join(known, ", ")).Suggest(name, known)
}

// addExternal merges each source of ext_pillar in turn. One that is missing or
// fails is an error, so that no state runs on a template's fallbacks.
func (b *build) addExternal(ctx context.Context, pillar *value.Dict) {
	for _, item := range b.External {
		for e := range item.Entries() {
			name := value.Str(e.Key)
			if name == "git" {
				b.addGit(ctx, pillar, b.git[item])
				continue
			}
			read, err := b.external(name)
			if err != nil {
				b.fail(fmt.Errorf("ext_pillar: %w", err))
				continue
			}
			args := bind.Args{Pos: e.Pos}
			if args.Keywords, _ = value.Copy(e.Value).(*value.Dict); args.Keywords == nil {
				args.Positional = value.Listed(e.Value)
			}
			b.show(pillar)
			data, err := read(ctx, args, b.visible)
			if err == nil {
				err = value.CheckFinite(data)
			}
			mapping, ok := data.(*value.Dict)
			if err == nil && !ok && value.Truthy(data) {
				err = fmt.Errorf("it gave %s, not a mapping", value.Describe(data))
			}
			if err != nil {
				b.failPrivately("The pillar source "+name, err)
				continue
			}
			b.layer(pillar, mapping, "ext_pillar "+name)
		}
	}
}

type commandArgs struct {
	Command string `arg:"command,required" doc:"The command to run."`
}

func (b *build) cmdYAML(ctx context.Context, a commandArgs, _ *value.Dict) (value.Value, error) {
	output, err := top.Ask(ctx, b.job, a.Command, b.req.ID)
	if err != nil {
		return nil, err
	}
	return yaml.Load(output, nil, yaml.LimitsFrom(b.opts))
}

func (b *build) cmdJSON(ctx context.Context, a commandArgs, _ *value.Dict) (value.Value, error) {
	output, err := top.Ask(ctx, b.job, a.Command, b.req.ID)
	if err != nil {
		return nil, err
	}
	return json.Load(output, nil)
}

func (b *build) puppet(ctx context.Context, a commandArgs, _ *value.Dict) (value.Value, error) {
	node, err := top.Classify(ctx, b.job, a.Command, b.req.ID)
	return node.Get("parameters"), err
}
