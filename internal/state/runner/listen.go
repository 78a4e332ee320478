package runner

import (
	"context"
	"slices"

	"github.com/brine-project/brine/internal/state/compile"
	"github.com/brine-project/brine/internal/value"
)

// modWatch is the function that a listener is reported as.
const modWatch = "mod_watch"

// runListeners gives each state that listens to a changed one its reaction, once, at the end.
func (r *run) runListeners(ctx context.Context) {
	heard := func(n *node) bool { return n.result != nil && n.result.changed() }
	var due []*node
	var lost []*node
	find := func(n *node, requisite string, ref compile.Reference) []*node {
		found := r.graph.find(ref)
		if len(found) == 0 && ref.Module != "id" {
			lost = append(lost, lostListener(n, ref, r.graph.notFound(requisite, ref)))
		}
		return found
	}
	for _, n := range r.graph.nodes {
		for _, ref := range r.graph.references(n, "listen") {
			if slices.ContainsFunc(find(n, "listen", ref), heard) {
				due = append(due, n)
			}
		}
		if heard(n) {
			for _, ref := range r.graph.references(n, "listen_in") {
				due = append(due, find(n, "listen_in", ref)...)
			}
		}
	}
	r.halted = false // what did change still needs its reaction
	done := map[*node]bool{}
	for _, n := range due {
		if !done[n] && !r.halted {
			done[n] = true
			r.execute(ctx, listener(n), verdict{})
		}
	}
	r.parallel.Wait()
	for _, n := range lost {
		r.finish(n, r.numbered(n.result))
	}
}

func listener(n *node) *node {
	chunk := *n.Chunk
	chunk.ID, chunk.Function = "listener_"+n.ID, modWatch
	if n.function == nil || !n.function.Reacts {
		return &node{Chunk: &chunk}
	}
	return &node{Chunk: &chunk, function: n.function}
}

// lostListener reports, under the tag that Salt gives it, a listen that names nothing.
func lostListener(n *node, ref compile.Reference, err error) *node {
	result := newResult(Failed, err.Error())
	result.Name, result.unbound = "listen_"+ref.Module+":"+ref.Name, true
	return &node{result: result, Chunk: &compile.Chunk{
		Module: "Listen_Error", Function: "Listen_Error", ID: "listen_" + ref.Name, Name: "listen_" + ref.Module,
		SLS: n.SLS, Args: &value.Dict{},
	}}
}
