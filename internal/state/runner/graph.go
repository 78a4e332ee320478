package runner

import (
	"maps"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/state/compile"
)

// kind is a kind of requisite. The states that they name are run in this order.
type kind uint8

const (
	require kind = iota
	requireAny
	watch
	watchAny
	prereq
	onfail
	onfailAny
	onfailAll
	onchanges
	onchangesAny
	prerequired
	kinds
)

func (k kind) String() string {
	return [...]string{
		"require", "require_any", "watch", "watch_any", "prereq",
		"onfail", "onfail_any", "onfail_all", "onchanges", "onchanges_any", "prerequired",
	}[k]
}

// node is a chunk and what has become of it.
type node struct {
	*compile.Chunk
	function *state.Function // nil when there is none by that name
	position int
	warnings []error

	weighing   bool // its requisites are being run
	previewing bool
	aggregated bool
	preview    *Result
	result     *Result
	running    chan struct{} // of a parallel state: closed when its result is complete
}

// outcome returns the node's result, waiting for it if the state is parallel.
func (n *node) outcome() *Result {
	if n.running != nil {
		<-n.running
	}
	return n.result
}

// graph finds the states that requisites name.
type graph struct {
	nodes    []*node
	disabled []string
	byName   index // by ID and by name
	bySLS    index
	lost     int // references that named nothing
}

func newGraph(chunks []*compile.Chunk, states *fn.Registry[*state.Function], disabled []string) *graph {
	g := &graph{
		nodes: make([]*node, len(chunks)), disabled: disabled,
		byName: index{nodes: make(map[string][]*node, 2*len(chunks))}, bySLS: index{nodes: map[string][]*node{}},
	}
	for i, c := range chunks {
		n := &node{Chunk: c, position: i}
		n.function, _ = states.Find(c.Module + "." + c.Function)
		g.nodes[i] = n
		g.bySLS.add(c.SLS, n)
		g.byName.add(c.ID, n)
		if c.Name != c.ID {
			g.byName.add(c.Name, n)
		}
	}
	return g
}

// references returns what one of a state's requisites names.
func (g *graph) references(n *node, requisite string) []compile.Reference {
	written := n.Args.Get(requisite)
	if written == nil || slices.Contains(g.disabled, requisite) {
		return nil
	}
	return compile.References(written, n.Args.Pos(requisite).Or(n.Pos))
}

// find returns the states that a reference names, in their order. The caller must not change the slice.
func (g *graph) find(ref compile.Reference) []*node {
	if ref.Module == "sls" {
		return g.bySLS.match(ref.Name)
	}
	found := g.byName.match(ref.Name)
	otherModule := func(n *node) bool { return ref.Module != "id" && n.Module != ref.Module }
	if slices.ContainsFunc(found, otherModule) {
		return slices.DeleteFunc(slices.Clone(found), otherModule)
	}
	return found
}

func (g *graph) targetsOf(n *node, k kind) []*node {
	var targets []*node
	for _, ref := range g.references(n, k.String()) {
		targets = append(targets, g.find(ref)...)
	}
	return targets
}

// notFound explains a reference that names nothing.
func (g *graph) notFound(requisite string, ref compile.Reference) error {
	err := diag.Errorf(diag.Requisite, ref.Pos, "The following requisites were not found: %s: %s", requisite, ref).
		WithHint("include the SLS file that declares it")
	if g.lost++; g.lost > diag.MostSuggestions {
		return err
	}
	if ref.Module == "sls" {
		return err.WithHint("include that file; one that declares no states of its own cannot be named").Suggest(ref.Name, g.bySLS.keys())
	}
	if others := g.byName.nodes[ref.Name]; len(others) > 0 {
		return err.WithHint("the state of that name is of the module `%s`", others[0].Module)
	}
	return err.Suggest(ref.Name, g.byName.keys())
}

// index finds nodes by a key or a glob of keys.
type index struct {
	nodes  map[string][]*node
	sorted []string
	globs  map[string][]*node
}

func (x *index) add(key string, n *node) { x.nodes[key] = append(x.nodes[key], n) }

func (x *index) keys() []string {
	if x.sorted == nil {
		x.sorted, x.globs = slices.Sorted(maps.Keys(x.nodes)), map[string][]*node{}
	}
	return x.sorted
}

// match tries only the keys that begin as the glob does, so that many globs over many states stay cheap.
func (x *index) match(pattern string) []*node {
	wild := strings.IndexAny(pattern, "*?[")
	if wild < 0 {
		return x.nodes[pattern]
	}
	keys, prefix := x.keys(), pattern[:wild]
	found, known := x.globs[pattern]
	if known {
		return found
	}
	first, _ := slices.BinarySearch(keys, prefix)
	for _, key := range keys[first:] {
		if !strings.HasPrefix(key, prefix) {
			break
		}
		if key == pattern || pyre.Fnmatch(pattern, key) {
			found = append(found, x.nodes[key]...)
		}
	}
	slices.SortFunc(found, func(a, b *node) int { return a.position - b.position })
	x.globs[pattern] = slices.Compact(found)
	return x.globs[pattern]
}
