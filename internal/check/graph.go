package check

import (
	"github.com/brine-project/brine/internal/state/compile"
	"github.com/brine-project/brine/internal/state/runner"
)

// Graph is the states that were checked, and their requisites.
type Graph struct {
	Nodes []Node
	Edges []Edge
}

// A Node is a state. All of its names are one node.
type Node struct{ SLS, ID, Function string }

// An Edge leads from a state to one that depends on it. The ends are indexes of Nodes.
type Edge struct {
	From, To int
	Kind     string
}

type graphBuilder struct {
	Graph
	index map[Node]int
	drawn map[Edge]bool
}

func (g *graphBuilder) add(chunks []*compile.Chunk, edges []runner.Edge) {
	if g.index == nil {
		g.index, g.drawn = map[Node]int{}, map[Edge]bool{}
	}
	for _, c := range chunks {
		g.node(c)
	}
	for _, e := range edges {
		if edge := (Edge{g.node(e.Needs), g.node(e.State), e.Kind}); !g.drawn[edge] {
			g.drawn[edge], g.Edges = true, append(g.Edges, edge)
		}
	}
}

func (g *graphBuilder) node(c *compile.Chunk) int {
	n := Node{c.SLS, c.ID, c.Module + "." + c.Function}
	i, known := g.index[n]
	if !known {
		i, g.index[n] = len(g.Nodes), len(g.Nodes)
		g.Nodes = append(g.Nodes, Node{n.SLS, replaceUnknown(n.ID, "?"), replaceUnknown(n.Function, "?")})
	}
	return i
}
