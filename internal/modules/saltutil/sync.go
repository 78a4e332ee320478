package saltutil

import (
	"context"
	"errors"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/python"
	"github.com/brine-project/brine/internal/value"
)

// Sync copies the tree's plug-ins of some kinds, and returns by kind the names of those that changed.
type Sync func(ctx context.Context, envs, kinds []string, allow, deny *value.Dict) (map[string][]string, error)

type syncArgs struct {
	Saltenv    []string    `arg:"saltenv" doc:"The environments to copy from; by default those of this minion's top file, or base."`
	Refresh    bool        `arg:"refresh" default:"true" doc:"Refresh the grains and the pillar if the grains' files changed."`
	Allow      value.Value `arg:"extmod_whitelist" doc:"Copy only these files: names, or a mapping of kinds to names."`
	Deny       value.Value `arg:"extmod_blacklist" doc:"Leave out these files."`
	CleanCache bool        `arg:"clean_pillar_cache" doc:"Pass over the pillar cache."`
}

func (m Minion) syncFunctions() []*fn.Function {
	all := func(ctx context.Context, job *fn.Job, a syncArgs) (map[string][]string, error) {
		return m.sync(ctx, job, a, python.Kinds())
	}
	functions := []*fn.Function{
		fn.Acting("sync_all", all, fn.Doc{
			Summary: "Copy all of the tree's own Python to the minion, and list what changed.", Example: "salt '*' saltutil.sync_all",
		}),
	}
	for _, kind := range python.Kinds() {
		one := func(ctx context.Context, job *fn.Job, a syncArgs) ([]string, error) {
			changed, err := m.sync(ctx, job, a, []string{kind})
			return changed[python.SyncName(kind)], err
		}
		functions = append(functions, fn.Acting("sync_"+python.SyncName(kind), one, fn.Doc{
			Summary: "Copy the tree's _" + kind + " to the minion, and list the files that changed.",
			Example: "salt '*' saltutil.sync_" + python.SyncName(kind) + " saltenv=base,dev",
		}))
		if kind == "output" {
			functions = append(functions, fn.Acting("sync_outputters", one, fn.Docs("saltutil")("Another name for saltutil.sync_output.", "sync_outputters")))
		}
	}
	return functions
}

func (m Minion) sync(ctx context.Context, job *fn.Job, a syncArgs, kinds []string) (map[string][]string, error) {
	envs := splitNames(a.Saltenv)
	if len(envs) == 0 {
		envs = topEnvs(ctx, job)
	}
	changed, err := m.Sync(ctx, envs, kinds, python.ByKind(a.Allow, kinds), python.ByKind(a.Deny, kinds))
	if changed == nil {
		return nil, err
	}
	if a.Refresh && len(changed["grains"]) > 0 {
		_, refreshErr := m.refreshGrains(ctx, job, refreshGrainsArgs{RefreshPillar: true, CleanCache: a.CleanCache})
		err = errors.Join(err, refreshErr)
	}
	all := make(map[string][]string, len(kinds))
	for _, kind := range kinds {
		all[python.SyncName(kind)] = append([]string{}, changed[kind]...)
	}
	return all, err
}

// topEnvs falls back on base, since the top file or the pillar may well need what is about to be copied.
func topEnvs(ctx context.Context, job *fn.Job) []string {
	matches, _ := job.Fork().Call(ctx, "state.show_top", bind.Args{Keywords: value.DictOf("force", true)})
	if byEnv, _ := matches.(*value.Dict); byEnv.Len() > 0 {
		return byEnv.Names()
	}
	return []string{"base"}
}

func splitNames(given []string) []string {
	return strings.FieldsFunc(strings.Join(given, ","), func(r rune) bool { return r == ',' })
}
