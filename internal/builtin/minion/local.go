package minion

import (
	"context"

	"github.com/brine-project/brine/internal/reactor"
	"github.com/brine-project/brine/internal/value"
)

// Sync copies the tree's plug-ins of some kinds to this host, as saltutil.sync_all does.
func Sync(ctx context.Context, env Environment, envs, kinds []string, allow, deny *value.Dict) (map[string][]string, error) {
	w, err := newWiring(env)
	if err != nil {
		return nil, err
	}
	return w.Sync(ctx, envs, kinds, allow, deny)
}

// NewPlanner makes one for reactor files, whose templates have all of a minion's functions.
func NewPlanner(env Environment) (*reactor.Planner, error) {
	w, job, err := newJob(env)
	if err != nil {
		return nil, err
	}
	return reactor.NewPlanner(job, w.Files, w.Templates), nil
}
