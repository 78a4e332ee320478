package compile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// Chunk is one call of a state function: Salt's low data.
type Chunk struct {
	Module, Function string
	ID, Name         string
	SLS, Saltenv     string // SLS is "" for a state that came from no file
	Pos              diag.Pos
	// Args holds name and every other argument as written, requisites included.
	Args *value.Dict

	nameOrder int // its place in `names`, from 1
	rank      float64
}

// Tag is the key of the chunk's result.
func (c *Chunk) Tag() string { return c.Module + "_|-" + c.ID + "_|-" + c.Name + "_|-" + c.Function }

// Value returns the chunk in Salt's shape.
func (c *Chunk) Value() *value.Dict {
	low := value.DictOf("state", c.Module, "name", c.Name, "__sls__", c.SLS, "__env__", c.Saltenv, "__id__", c.ID)
	low.Update(c.Args)
	low.Set("fun", c.Function)
	return low
}

// Chunks returns the states in the order that they run in, before requisites pull any forward.
func (h *High) Chunks() []*Chunk {
	chunks := make([]*Chunk, 0, len(h.blocks))
	for _, b := range h.blocks {
		for _, d := range b.decls {
			chunks = d.appendChunks(chunks)
		}
	}
	rank(chunks)
	slices.SortStableFunc(chunks, func(a, b *Chunk) int {
		if order := cmp.Compare(a.rank, b.rank); order != 0 {
			return order
		}
		return strings.Compare(a.Module+a.Name+a.Function, b.Module+b.Name+b.Function)
	})
	return chunks
}

func (d *decl) appendChunks(chunks []*Chunk) []*Chunk {
	args := value.NewDict(len(d.args) + 1)
	args.Put(value.Entry{Key: "name", Value: d.id, Pos: d.block.pos})
	var names []value.Value
	for _, a := range d.args {
		_, isText := a.value.(string)
		switch {
		case a.key == "names":
			names = append(names, value.Listed(a.value)...)
		case a.key == "state", a.key == "name" && !isText: // Salt drops both
		default:
			args.Put(value.Entry{Key: a.key, Value: a.value, Pos: a.pos})
		}
	}
	if len(names) == 0 {
		return append(chunks, d.chunk(args, 0))
	}
	seen := value.NewSet()
	for _, name := range names {
		if !seen.Has(name) {
			seen.Add(name)
			chunks = append(chunks, d.chunk(named(args, name), seen.Len()))
		}
	}
	return chunks
}

// named returns the arguments for one item of `names`, which may bring arguments of its own.
func named(shared *value.Dict, item value.Value) *value.Dict {
	args := shared.Copy()
	args.Set("name", item)
	if e, ok := value.Sole(item); ok {
		args.Put(value.Entry{Key: "name", Value: e.Key, Pos: e.Pos})
		for _, own := range value.Listed(e.Value) {
			more, _ := own.(*value.Dict)
			args.Update(more)
		}
	}
	return args
}

func (d *decl) chunk(args *value.Dict, nameOrder int) *Chunk {
	return &Chunk{
		Module: d.module, Function: d.function, ID: d.id, Name: value.Str(args.Get("name")),
		SLS: d.sls, Saltenv: d.env, Pos: d.pos, Args: args, nameOrder: nameOrder,
	}
}

// rank turns each `order` into a number. The numbers are Salt's, as state.show_lowstate prints them.
func rank(chunks []*Chunk) {
	const margin, farEnd, namesPerStep = 100, 1_000_000, 10_000.0
	unordered := 1
	for _, c := range chunks {
		if n, ok := c.Args.Get("order").(int); ok && n >= unordered {
			unordered = n + margin
		}
	}
	for _, c := range chunks {
		written, hasOrder := c.Args.Lookup("order")
		_, fractional := written.(float64)
		switch order := written.(type) {
		case int:
			c.rank = float64(order)
		case float64:
			c.rank = order
		default:
			c.rank = float64(unordered)
			switch order {
			case "first":
				c.rank = 0
			case "last":
				c.rank += farEnd
			}
		}
		if hasOrder && c.nameOrder > 0 {
			c.rank, fractional = c.rank+float64(c.nameOrder)/namesPerStep, true
		}
		if c.rank < 0 {
			c.rank += float64(unordered + farEnd)
		}
		if fractional {
			c.Args.Set("order", c.rank)
		} else {
			c.Args.Set("order", int(c.rank))
		}
	}
}
