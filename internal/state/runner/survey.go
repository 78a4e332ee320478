package runner

import (
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/state/compile"
)

// An Edge is a requisite that has found its state.
type Edge struct {
	State, Needs *compile.Chunk
	Kind         string
	Pos          diag.Pos
}

// Survey is what can be said of a run without starting it.
type Survey struct {
	Edges []Edge
	// Slips are arguments that would have no effect.
	Slips []error
	// Lost are references that name nothing. Each has a compile.LostError as its cause.
	Lost   []error
	Cycles []error
}

// NewSurvey finds the states that requisites name, as a run would.
func NewSurvey(chunks []*compile.Chunk, states *fn.Registry[*state.Function]) *Survey {
	s, g := &Survey{}, newGraph(chunks, states, nil)
	for _, n := range g.nodes {
		s.Slips = append(s.Slips, nearMisses(n)...)
		for _, requisite := range n.Args.Names() {
			if compile.IsRequisite(requisite) || requisite == "listen_in" {
				s.follow(g, n, requisite)
			}
		}
	}
	s.findCycles(chunks)
	return s
}

func (s *Survey) follow(g *graph, n *node, requisite string) {
	for _, ref := range g.references(n, requisite) {
		found := g.find(ref)
		if len(found) == 0 && (ref.Module != "id" || !strings.HasPrefix(requisite, "listen")) {
			lost := diag.At(diag.Requisite, ref.Pos, g.notFound(requisite, ref))
			lost.Err = compile.LostError{Reference: ref}
			s.Lost = append(s.Lost, lost)
		}
		for _, other := range found {
			switch requisite {
			case "listen_in":
				s.Edges = append(s.Edges, Edge{other.Chunk, n.Chunk, "listen", ref.Pos})
			case "prerequired": // the other half of a prereq, and the one that orders
				s.Edges = append(s.Edges, Edge{n.Chunk, other.Chunk, "prereq", ref.Pos})
			case "prereq":
			default:
				s.Edges = append(s.Edges, Edge{n.Chunk, other.Chunk, requisite, ref.Pos})
			}
		}
	}
}

func (s *Survey) findCycles(chunks []*compile.Chunk) {
	waits := map[*compile.Chunk][]Edge{}
	for _, e := range s.Edges {
		if e.Kind != "listen" {
			waits[e.State] = append(waits[e.State], e)
		}
	}
	const done = -1
	var path []*compile.Chunk
	depths := map[*compile.Chunk]int{} // from 1, while on the path
	var visit func(*compile.Chunk)
	visit = func(c *compile.Chunk) {
		path = append(path, c)
		depths[c] = len(path)
		for _, e := range waits[c] {
			if depth := depths[e.Needs]; depth == 0 {
				visit(e.Needs)
			} else if depth != done {
				s.Cycles = append(s.Cycles, cycle(path[depth-1:], e))
			}
		}
		path, depths[c] = path[:len(path)-1], done
	}
	for _, c := range chunks {
		if depths[c] == 0 {
			visit(c)
		}
	}
}

func cycle(path []*compile.Chunk, closing Edge) error {
	const mostShown = 10
	var ids []string
	for _, c := range path[:min(len(path), mostShown)] {
		ids = append(ids, c.ID)
	}
	if len(path) > mostShown {
		ids = append(ids, "...")
	}
	return diag.Errorf(diag.Requisite, closing.Pos.Or(closing.State.Pos), "these states wait for each other: %s", strings.Join(slices.Concat(ids, ids[:1]), " -> ")).
		WithHint("remove one of the requisites on the way")
}
