package kubernetes

import (
	"context"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/kube"
	"github.com/brine-project/brine/internal/value"
)

func nodes(c *Clusters) []*fn.Function {
	return []*fn.Function{
		declare(c, "nodes", clusterLister("Node"), "Name the nodes.", ""),
		declare(c, "node", clusterShower("Node"), "Describe a node, or return None.", "worker-1"),
		declare(c, "node_labels", Session.nodeLabels, "Return a node's labels.", "worker-1"),
		declare(c, "node_add_label", Session.addLabel, "Give a node a label.", "worker-1 disk ssd"),
		declare(c, "node_remove_label", Session.removeLabel, "Take a label off a node.", "worker-1 disk"),
	}
}

func (s Session) nodeLabels(ctx context.Context, a NameArgs) (*value.Dict, error) {
	node, err := s.Get(ctx, kube.Builtin("Node").In("", a.Name))
	return node.Dict("metadata").Dict("labels").Clone(), err
}

// Relabel sets some of a node's labels, and removes those that are None.
func (s Session) Relabel(ctx context.Context, node string, labels *value.Dict) (*value.Dict, error) {
	patch := value.DictOf("metadata", value.DictOf("labels", labels))
	reply, err := s.Write(ctx, kube.Write{Ref: kube.Builtin("Node").In("", node), Manner: kube.Merge, Body: patch}, false)
	return reply.Object, err
}

type labelArgs struct {
	Node  string `arg:"node_name,required" doc:"The node."`
	Label string `arg:"label_name,required" doc:"The label."`
	LoginArgs
}

type addLabelArgs struct {
	labelArgs
	Value string `arg:"label_value,required" doc:"Its value."`
}

func (s Session) addLabel(ctx context.Context, a addLabelArgs) (value.Value, error) {
	return Shown(s.Relabel(ctx, a.Node, value.DictOf(a.Label, a.Value)))
}

func (s Session) removeLabel(ctx context.Context, a labelArgs) (value.Value, error) {
	return Shown(s.Relabel(ctx, a.Node, value.DictOf(a.Label, nil)))
}
