package check

import (
	"context"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/state/compile"
	"github.com/brine-project/brine/internal/value"
)

// PeerRun is what another engine is to compile. Its data has only what is known.
type PeerRun struct {
	Saltenv        string
	SLS            []string
	Grains, Pillar *value.Dict
}

func knownPart(data *value.Dict) *value.Dict {
	known := value.NewDict(data.Len())
	for e := range data.Entries() {
		if !isUnknown(e.Value) {
			known.Put(e)
		}
	}
	return known
}

// compare reports how the peer's states differ from the unit's, which have not been resolved.
func (p *pass) compare(ctx context.Context, chunks []*compile.Chunk) error {
	if len(chunks) == 0 {
		return nil
	}
	run := PeerRun{Saltenv: p.unit.env, Grains: knownPart(p.grains), Pillar: knownPart(p.pillar)}
	for _, ref := range p.unit.refs {
		if ref.Env != run.Saltenv {
			p.skip(ref.Pos, "a run over several environments is not compared")
			return nil
		}
		run.SLS = append(run.SLS, ref.Name)
	}
	answer, err := p.Peer(ctx, run)
	if err != nil {
		return err
	}
	differs := func(pos diag.Pos, format string, args ...any) {
		p.add(Differs, diag.Errorf(diag.Compile, pos, format, args...), false)
	}
	theirs, start := &value.Dict{}, diag.Pos{Source: chunks[len(chunks)-1].Pos.Source}
	for _, item := range value.Listed(answer) {
		low, ok := item.(*value.Dict)
		if !ok {
			first, _, _ := strings.Cut(value.Str(item), "\n")
			if p.unit.blurred { // Salt may lack the very data that was unknown
				p.skip(start, "Salt could not compile it: "+first)
			} else {
				differs(start, "Brine compiles %s, and Salt does not: %s", strings.Join(run.SLS, ", "), first)
			}
			return nil
		}
		theirs.Set(tagOf(low), low)
	}
	var order []value.Value
	for _, c := range chunks {
		if low := theirs.Dict(c.Tag()); low == nil {
			differs(c.Pos, "Salt has no state %s.%s with the ID '%s' and the name '%s'", c.Module, c.Function, c.ID, c.Name)
		} else {
			order = append(order, c.Tag())
			for _, name := range differing(c.Value(), low) {
				differs(c.Args.Pos(name).Or(c.Pos), "Salt gives '%s' of the state '%s' another value", name, c.ID)
			}
		}
	}
	if len(order) == len(chunks) && len(order) == theirs.Len() && !slices.Equal(order, theirs.Keys()) {
		differs(start, "Salt puts the states of %s in another order", strings.Join(run.SLS, ", "))
	}
	for tag, low := range theirs.All() {
		if !slices.ContainsFunc(chunks, func(c *compile.Chunk) bool {
			return c.Tag() == tag || hasUnknown(c.Tag()) && mayBe(c.Tag(), value.Str(tag))
		}) {
			differs(start, "only Salt has the state '%s' of %s", low.(*value.Dict).Text("__id__"), low.(*value.Dict).Text("__sls__"))
		}
	}
	return nil
}

func tagOf(low *value.Dict) string {
	return low.Text("state") + "_|-" + low.Text("__id__") + "_|-" + value.Str(low.Get("name")) + "_|-" + low.Text("fun")
}

// differing names the arguments that differ, as JSON shows them. The numbers of order shift with any state that is added.
func differing(ours, theirs *value.Dict) (names []string) {
	for _, name := range slices.Concat(ours.Names(), theirs.Names()) {
		text, err := json.Dump(ours.Get(name), json.Style{})
		if name == "order" || err != nil || hasUnknown(text) {
			continue
		}
		if own, err := json.Load(text, &diag.Source{}); err == nil && (!value.Equal(own, theirs.Get(name)) || ours.Has(name) != theirs.Has(name)) {
			names = append(names, name)
		}
	}
	return names
}
