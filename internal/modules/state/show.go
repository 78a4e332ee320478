package state

import (
	"context"
	"slices"

	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/state/compile"
	"github.com/brine-project/brine/internal/top"
	"github.com/brine-project/brine/internal/value"
)

// show gives what look finds, or the tree's mistakes.
func (m module) show(ctx context.Context, job *fn.Job, a treeArgs, look func(*session) (value.Value, error)) (value.Value, error) {
	s, err := m.open(ctx, job, a, nil)
	if err != nil {
		return nil, err
	}
	shown, err := look(s)
	if err != nil {
		return m.refuse(job, err)
	}
	return shown, nil
}

type showArgs struct {
	Mods names `arg:"mods,required" doc:"SLS names, or globs of them."`
	treeArgs
}

func (m module) showSLS(ctx context.Context, job *fn.Job, a showArgs) (value.Value, error) {
	return m.show(ctx, job, a.treeArgs, func(s *session) (value.Value, error) {
		high, err := s.load(ctx, a.Mods)
		return high.Value(), err
	})
}

func (m module) showLowSLS(ctx context.Context, job *fn.Job, a showArgs) (value.Value, error) {
	return m.show(ctx, job, a.treeArgs, func(s *session) (value.Value, error) {
		high, err := s.load(ctx, a.Mods)
		return lowData(high), err
	})
}

func lowData(high *compile.High) value.Value {
	list := value.NewList()
	for _, chunk := range high.Chunks() {
		list.Append(chunk.Value())
	}
	return list
}

func (m module) slsExists(ctx context.Context, job *fn.Job, a showArgs) (bool, error) {
	s, err := m.open(ctx, job, a.treeArgs, nil)
	if err != nil {
		return false, err
	}
	_, err = s.load(ctx, a.Mods)
	return err == nil, nil
}

type idExistsArgs struct {
	IDs names `arg:"ids,required" doc:"The IDs to look for."`
	showArgs
}

func (m module) idExists(ctx context.Context, job *fn.Job, a idExistsArgs) (value.Value, error) {
	return m.show(ctx, job, a.treeArgs, func(s *session) (value.Value, error) {
		high, err := s.load(ctx, a.Mods)
		declared := high.Value()
		return !slices.ContainsFunc(a.IDs, func(id string) bool { return !declared.Has(id) }), err
	})
}

// showHigh shows the highstate in the given form.
func (m module) showHigh(ctx context.Context, job *fn.Job, a treeArgs, form func(*session, *compile.High) (value.Value, error)) (value.Value, error) {
	return m.show(ctx, job, a, func(s *session) (value.Value, error) {
		refs, err := s.syncedMatches(ctx)
		if err != nil {
			return nil, err
		}
		high, err := s.tree.Load(ctx, refs)
		if err != nil {
			return nil, err
		}
		return form(s, high)
	})
}

func (m module) showHighstate(ctx context.Context, job *fn.Job, a treeArgs) (value.Value, error) {
	return m.showHigh(ctx, job, a, func(_ *session, high *compile.High) (value.Value, error) { return high.Value(), nil })
}

func (m module) showLowstate(ctx context.Context, job *fn.Job, a treeArgs) (value.Value, error) {
	return m.showHigh(ctx, job, a, func(s *session, high *compile.High) (value.Value, error) {
		err := s.resolve(high)
		return lowData(high), err
	})
}

func (m module) showStates(ctx context.Context, job *fn.Job, a treeArgs) (value.Value, error) {
	return m.showHigh(ctx, job, a, func(s *session, high *compile.High) (value.Value, error) {
		err := s.resolve(high)
		files := value.NewSet()
		for _, chunk := range high.Chunks() {
			files.Add(chunk.SLS)
		}
		return value.NewList(files.Items()...), err
	})
}

func (m module) showTop(ctx context.Context, job *fn.Job, a treeArgs) (value.Value, error) {
	return m.show(ctx, job, a, func(s *session) (value.Value, error) {
		refs, err := s.matches(ctx)
		byEnv := &value.Dict{Ordered: true}
		for _, ref := range refs {
			if !byEnv.Has(ref.Env) {
				byEnv.Set(ref.Env, value.NewList())
			}
			byEnv.Get(ref.Env).(*value.List).Append(ref.Name)
		}
		return byEnv, err
	})
}

func (m module) showUsage(ctx context.Context, job *fn.Job, a treeArgs) (value.Value, error) {
	return m.show(ctx, job, a, func(s *session) (value.Value, error) {
		refs, err := s.matches(ctx)
		if err != nil {
			return nil, err
		}
		envs, err := m.Files.Envs(ctx)
		usage := &value.Dict{}
		for i := 0; i < len(envs) && err == nil; i++ {
			var all []string
			all, err = fileserver.SLSNames(ctx, m.Files, envs[i])
			usage.Set(envs[i], usageOf(envs[i], all, refs))
		}
		return usage, err
	})
}

func usageOf(env string, all []string, refs []top.Ref) *value.Dict {
	named := map[string]bool{}
	for _, ref := range refs {
		named[ref.Name] = named[ref.Name] || ref.Env == env
	}
	var used, unused []string
	for _, name := range all {
		if named[name] {
			used = append(used, name)
		} else {
			unused = append(unused, name)
		}
	}
	return value.DictOf("used", value.Strings(used), "unused", value.Strings(unused),
		"count_all", len(all), "count_used", len(used), "count_unused", len(unused))
}
