package compile

import (
	"context"
	"errors"
	"slices"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/top"
	"github.com/brine-project/brine/internal/value"
)

// Top returns the SLS files that the tree's top files give a minion.
func (t *Tree) Top(ctx context.Context, minion target.Minion) ([]top.Ref, error) {
	envs, err := t.topEnvs(ctx)
	if err != nil {
		return nil, err
	}
	reader := top.Reader{Files: t.files, Render: func(ctx context.Context, source *diag.Source, saltenv string) (value.Value, error) {
		return t.render(ctx, source, saltenv, "")
	}}
	files := make(map[string]top.File, len(envs))
	var errs []error
	for _, env := range envs {
		files[env], err = reader.Read(ctx, env, t.options.Top)
		errs = append(errs, err)
	}
	merged, err := t.mergeTops(envs, files)
	if err := errors.Join(append(errs, err)...); err != nil {
		return nil, err
	}
	if t.options.Saltenv != "" {
		merged = merged.Only(t.options.Saltenv)
	}
	return merged.Match(minion, target.Options{Nodegroups: t.opts.Dict("nodegroups"), RegexTimeout: pyre.TimeoutFrom(t.opts)})
}

// topEnvs returns the environments whose top files are read, in order.
func (t *Tree) topEnvs(ctx context.Context) ([]string, error) {
	for _, only := range []string{t.options.Saltenv, t.options.TopEnv} {
		if only != "" {
			return []string{only}, nil
		}
	}
	served, err := t.files.Envs(ctx)
	candidates := t.options.EnvOrder
	if len(candidates) == 0 {
		candidates = slices.Concat([]string{"base"}, t.opts.Dict("file_roots").Names(), served)
	}
	var envs []string
	for _, env := range candidates {
		if env != "__env__" && !slices.Contains(envs, env) && (env == "base" || slices.Contains(served, env)) {
			envs = append(envs, env)
		}
	}
	return envs, err
}

func (t *Tree) mergeTops(envs []string, files map[string]top.File) (top.File, error) {
	var all top.File
	switch t.options.Strategy {
	case "merge": // base speaks for any environment; the others only for themselves, where base is silent
		all = files["base"]
		for _, env := range envs {
			if len(all.Only(env)) == 0 {
				all = append(all, files[env].Only(env)...)
			}
		}
	case "same":
		for _, env := range envs {
			file := files[env]
			if len(file) == 0 {
				file = files[t.options.DefaultTop]
			}
			all = append(all, file.Only(env)...)
		}
	case "merge_all":
		for _, env := range envs {
			all = append(all, files[env]...)
		}
	default:
		return nil, diag.Errorf(diag.Config, t.opts.Pos("top_file_merging_strategy"), "'%s' is not a top_file_merging_strategy", t.options.Strategy).
			WithHint("use merge, merge_all or same")
	}
	return all.Merged(t.options.Strategy == "merge_all"), nil
}
