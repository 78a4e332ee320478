package kubernetes

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/kube"
	module "github.com/brine-project/brine/internal/modules/kubernetes"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

func (w wiring) labels() []*state.Function {
	return []*state.Function{
		declare(w, "node_label_present", (*cluster).planLabel, "Have a label on a node.", "disk", "node: worker-1", "value: ssd"),
		declare(w, "node_label_absent", (*cluster).planNoLabel, "Have no such label on a node.", "disk", "node: worker-1"),
		declare(w, "node_label_folder_absent", (*cluster).planNoFolder, "Have no label on a node that begins with the name and a slash.", "example.com", "node: worker-1"),
	}
}

type labelArgs struct {
	module.NameArgs
	Node string `arg:"node,required" doc:"The node."`
}

type setLabelArgs struct {
	labelArgs
	Value string `arg:"value,required" doc:"The label's value."`
}

// labelsOf gives nil for a node that does not exist.
func (c *cluster) labelsOf(ctx context.Context, name string) (*value.Dict, error) {
	node, err := c.Get(ctx, kube.Builtin("Node").In("", name))
	if node == nil {
		return nil, err
	}
	return node.Dict("metadata").Dict("labels").Clone(), nil
}

func (c *cluster) relabelling(node string, patch *value.Dict, what, verb string, changes *value.Dict) state.Plan {
	return state.Steps(state.Step{Would: what + " would be " + verb, Did: what + " was " + verb, Changes: changes, Effect: machine.Do(func(ctx context.Context) error {
		_, err := c.Relabel(ctx, node, patch)
		return err
	})})
}

func (c *cluster) planLabel(ctx context.Context, a setLabelArgs) (state.Plan, error) {
	old, err := c.labelsOf(ctx, a.Node)
	if old == nil {
		return state.Plan{}, cmp.Or[error](err, state.Missing("the cluster has no node '%s'", a.Node))
	}
	if old.Get(a.Name) == a.Value {
		return state.Settled("The label is already set and has the specified value"), nil
	}
	patch, labels := value.DictOf(a.Name, a.Value), old.Clone()
	labels.Update(patch)
	return c.relabelling(a.Node, patch, "The label", "set", value.DictOf(fmt.Sprintf("%s.%s", a.Node, a.Name), value.DictOf("old", old, "new", labels))), nil
}

func (c *cluster) planNoLabel(ctx context.Context, a labelArgs) (state.Plan, error) {
	if old, err := c.labelsOf(ctx, a.Node); !old.Has(a.Name) {
		return state.Settled("The label does not exist"), err
	}
	changes := value.DictOf("kubernetes.node_label", value.DictOf("new", "absent", "old", "present"))
	return c.relabelling(a.Node, value.DictOf(a.Name, nil), "The label", "removed", changes), nil
}

func (c *cluster) planNoFolder(ctx context.Context, a labelArgs) (state.Plan, error) {
	old, err := c.labelsOf(ctx, a.Node)
	patch, kept := value.NewDict(0), value.NewList()
	for _, name := range old.Names() {
		if strings.HasPrefix(name, strings.Trim(a.Name, "/")+"/") {
			patch.Set(name, nil)
		} else {
			kept.Append(name)
		}
	}
	if patch.Len() == 0 {
		return state.Settled("The label folder does not exist"), err
	}
	changes := value.DictOf("kubernetes.node_label_folder_absent", value.DictOf("old", value.NewList(old.Keys()...), "new", kept))
	return c.relabelling(a.Node, patch, "The label folder", "removed", changes), nil
}
