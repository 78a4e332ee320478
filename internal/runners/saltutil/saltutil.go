// Package saltutil is the runner that gives the master the tree's own Python.
package saltutil

import (
	"context"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/python"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
)

// Sync copies plug-ins of some kinds to the master, and returns by kind the names of those that changed.
type Sync func(ctx context.Context, envs, kinds []string, allow, deny *value.Dict) (map[string][]string, error)

type syncArgs struct {
	Saltenv value.Value `arg:"saltenv" default:"base" doc:"The environments to copy from."`
	Allow   value.Value `arg:"extmod_whitelist" doc:"Copy only these files: names, or a mapping of kinds to names."`
	Deny    value.Value `arg:"extmod_blacklist" doc:"Leave out these files."`
}

// New returns the runner's functions.
func New(sync Sync) []*fn.Function {
	doc := fn.RunnerDocs("saltutil")
	kinds := append(python.Kinds(), python.MasterKinds()...)
	copying := func(ctx context.Context, a syncArgs, kinds ...string) (map[string][]string, error) {
		changed, err := sync(ctx, target.IDs(a.Saltenv), kinds, python.ByKind(a.Allow, kinds), python.ByKind(a.Deny, kinds))
		all := make(map[string][]string, len(kinds))
		for _, kind := range kinds {
			all[python.SyncName(kind)] = changed[kind]
		}
		return all, err
	}
	functions := []*fn.Function{fn.Acting("sync_all", func(ctx context.Context, _ *fn.Job, a syncArgs) (map[string][]string, error) {
		return copying(ctx, a, kinds...)
	}, doc("Copy all of the tree's own Python to the master, and list what changed.", "sync_all"))}
	for _, kind := range kinds {
		name := python.SyncName(kind)
		functions = append(functions, fn.Acting("sync_"+name, func(ctx context.Context, _ *fn.Job, a syncArgs) ([]string, error) {
			changed, err := copying(ctx, a, kind)
			return changed[name], err
		}, doc("Copy the tree's _"+kind+" to the master, and list the files that changed.", "sync_"+name)))
	}
	return functions
}
