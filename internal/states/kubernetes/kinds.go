package kubernetes

import (
	"context"
	"strings"

	"github.com/brine-project/brine/internal/kube"
	module "github.com/brine-project/brine/internal/modules/kubernetes"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// kinds returns Salt's states, which are for one kind each.
func (w wiring) kinds() []*state.Function {
	all := []*state.Function{
		declare(w, "namespace_present", (*cluster).planNamespace, "Have a namespace.", "shop", "context: production"),
		declare(w, "namespace_absent", func(c *cluster, ctx context.Context, a module.NameArgs) (state.Plan, error) {
			return c.planAbsent(ctx, kube.Builtin("Namespace").In("", a.Name))
		}, "Have no such namespace, nor anything in it.", "shop", "context: production"),
	}
	for _, kind := range []string{"Deployment", "Service", "Pod", "ConfigMap", "Secret"} {
		name, summary := strings.ToLower(kind), "Have a "+kind+" as declared."
		all = append(all, declare(w, name+"_absent", func(c *cluster, ctx context.Context, a module.ObjectArgs) (state.Plan, error) {
			return c.planAbsent(ctx, kube.Builtin(kind).In(a.Namespace, a.Name))
		}, "Have no such "+kind+".", "web", "namespace: shop"))
		if kind == "ConfigMap" || kind == "Secret" {
			all = append(all, declare(w, name+"_present", dataPlanner(kind), summary, "web", "namespace: shop", "data: {colour: blue}"))
		} else {
			all = append(all, declare(w, name+"_present", specPlanner(kind), summary, "web", "namespace: shop", "source: salt://web.yaml"))
		}
	}
	return all
}

func (c *cluster) planAbsent(ctx context.Context, ref kube.Ref) (state.Plan, error) {
	kind := strings.ToLower(ref.Kind)
	plan := state.Settled("The %s does not exist", kind)
	err := c.planDeletion(ctx, &plan, ref, "kubernetes."+kind)
	return plan, err
}

func (c *cluster) planPresent(ctx context.Context, w kube.Write, changes *value.Dict) (state.Plan, error) {
	plan := state.Settled("The %s is already as declared", strings.ToLower(w.Kind))
	err := c.planWrite(ctx, &plan, w, func(diff string) *value.Dict {
		changes.Set("diff", diff)
		return changes
	})
	return plan, err
}

// planNamespace leaves one that exists alone, as applying it bare would take off the labels that a manifest gave it.
func (c *cluster) planNamespace(ctx context.Context, a module.NameArgs) (state.Plan, error) {
	w := module.Bare(kube.Builtin("Namespace").In("", a.Name))
	live, err := c.Get(ctx, w.Ref)
	if earlier, touched := c.lastPending(w.Ref); touched {
		live = earlier.Body
	}
	if err != nil || live != nil && !kube.Leaving(live) {
		return state.Settled("The namespace already exists"), err
	}
	shown, _ := module.Shown(w.Body, nil)
	return c.planPresent(ctx, w, value.DictOf("namespace", value.DictOf("old", value.NewDict(0), "new", shown)))
}

func specPlanner(kind string) func(*cluster, context.Context, module.SpecArgs) (state.Plan, error) {
	return func(c *cluster, ctx context.Context, a module.SpecArgs) (state.Plan, error) {
		w, err := c.Specified(ctx, kind, a, c.saltenv)
		if err != nil {
			return state.Plan{}, err
		}
		return c.planPresent(ctx, w, value.DictOf("metadata", a.Metadata.Clone(), "spec", a.Spec.Clone()))
	}
}

// dataPlanner leaves an object exactly the declared keys, whoever set the others, and touches nothing else of it.
func dataPlanner(kind string) func(*cluster, context.Context, module.DataArgs) (state.Plan, error) {
	return func(c *cluster, ctx context.Context, a module.DataArgs) (state.Plan, error) {
		w, err := c.Holding(ctx, kind, a, c.saltenv)
		if err != nil {
			return state.Plan{}, err
		}
		data := w.Body.Dict("data")
		changes := value.DictOf("data", data.Clone())
		if kind == "Secret" {
			changes.Set("data", value.NewList(data.Keys()...))
		}
		live, err := c.Get(ctx, w.Ref)
		if err != nil {
			return state.Plan{}, err
		}
		if live != nil {
			w.Manner = kube.Merge
			for _, key := range live.Dict("data").Names() {
				data.Set(key, data.Get(key))
			}
		}
		return c.planPresent(ctx, w, changes)
	}
}
