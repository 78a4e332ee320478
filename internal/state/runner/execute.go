package runner

import (
	"context"
	"fmt"
	"slices"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
)

// execute runs a state whose requisites are met.
func (r *run) execute(ctx context.Context, n *node, v verdict) {
	c := r.newCall(n, v)
	// What comes after a reload counts on it, so that state cannot run beside the others.
	if !r.Test && n.asks("parallel") && !n.asks("reload_grains") && !n.asks("reload_pillar") {
		r.start(ctx, n, c)
		return
	}
	result, calls := c.invoke(ctx)
	r.swept = c.swept
	// Salt spends a run number on every attempt, and on the call before a mod_watch.
	r.count += calls - 1
	if err := r.reload(ctx, n, result); err != nil {
		result.Status = Failed
		result.say(err.Error())
	}
	r.finish(n, r.numbered(result))
}

// start runs a state beside the others, on its own copies of what it might change.
func (r *run) start(ctx context.Context, n *node, c *call) {
	c.job, c.args = r.Job.Fork(), n.Args.Copy()
	n.running = make(chan struct{})
	r.finish(n, r.numbered(&Result{}))
	r.parallel.Go(func() {
		defer close(n.running)
		result, _ := c.invoke(ctx)
		result.Chunk, result.Number = n.Chunk, n.result.Number
		*n.result = *result
		r.tellEnded(result)
	})
}

func (n *node) asks(argument string) bool { return value.Truthy(n.Args.Get(argument)) }

func (r *run) reload(ctx context.Context, n *node, result *Result) error {
	if !r.Test && (n.asks("reload_modules") && result.changed() || n.asks("force_reload_modules")) {
		r.Host.Forget()
	}
	if n.asks("reload_grains") {
		if err := r.Reloader.ReloadGrains(ctx, r.Job); err != nil {
			return fmt.Errorf("reload_grains: %w", err)
		}
	}
	if n.asks("reload_pillar") {
		if err := r.Reloader.ReloadPillar(ctx, r.Job); err != nil {
			return fmt.Errorf("reload_pillar: %w", err)
		}
	}
	return nil
}

// DisabledGrain lists the globs that state.disable was given.
const DisabledGrain = "state_runs_disabled"

func (r *run) refuseDisabled() {
	for _, pattern := range value.Listed(r.Job.Grains().Get(DisabledGrain)) {
		glob := value.Str(pattern)
		for _, n := range r.graph.nodes {
			if name := n.Module + "." + n.Function; n.result == nil && pyre.Fnmatch(glob, name) {
				comment := fmt.Sprintf("The state function %s is disabled; `state.enable %s` allows it again.", name, glob)
				r.finish(n, r.numbered(newResult(Failed, comment)))
			}
		}
	}
}

// meetsConditions applies global_state_conditions: of those that name a state, one must match this minion.
func (c *call) meetsConditions(ctx context.Context) (bool, error) {
	var conditions []value.Value
	for _, key := range []string{"*", c.Module, c.Module + "." + c.Function} {
		conditions = append(conditions, value.Listed(c.run.Conditions.Get(key))...)
	}
	if len(conditions) == 0 {
		return true, nil
	}
	pillar, err := c.job.Pillar(ctx)
	if err != nil {
		return false, err
	}
	opts := c.job.Opts()
	minion := target.Minion{ID: opts.Text("id"), Grains: c.job.Grains(), Pillar: pillar}
	for _, condition := range conditions {
		matcher, err := target.Compile("compound", condition, target.Options{Nodegroups: opts.Dict("nodegroups")})
		if err != nil {
			return false, diag.At(diag.Config, opts.Pos("global_state_conditions"), err)
		}
		if matcher.Matches(minion) {
			return true, nil
		}
	}
	return false, nil
}

// aggregate lets a state take on the work of the later ones that call its
// function and wait for nothing; each of those then finds nothing to do.
func (r *run) aggregate(n *node) {
	if n.aggregated || n.function == nil || n.function.Aggregate == nil || !r.aggregates(n) || conditional(n) {
		return
	}
	var others []*value.Dict
	for _, other := range r.graph.nodes {
		refuses := other.Args.Has("aggregate") && !r.aggregates(other)
		if other != n && other.function == n.function && other.result == nil && !other.aggregated && !refuses && !conditional(other) {
			other.aggregated, others = true, append(others, other.Args)
		}
	}
	n.aggregated, n.Args = true, n.function.Aggregate(n.Args, others)
}

func (r *run) aggregates(n *node) bool {
	setting, own := n.Args.Lookup("aggregate")
	if !own {
		setting = r.Aggregate
	}
	return setting == true || value.Contains(value.Listed(setting), n.Module)
}

// conditional reports whether anything but its turn decides when, or whether, a state runs.
func conditional(n *node) bool {
	return slices.ContainsFunc(n.Args.Names(), func(key string) bool {
		return IsGlobal(key) && key != "order" && key != "aggregate" && key != "require_in" && key != "failhard"
	})
}
