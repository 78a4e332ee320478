// Package compile turns a state tree into ordered chunks:
//
//	top file -> SLS files -> High -> extend, *_in, use, exclude -> []*Chunk
//
// Each stage reports all the errors that it can find, joined.
package compile

import (
	"slices"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// High is Salt's high data: the declarations of some SLS files, as they were written.
type High struct {
	blocks   []*block
	byID     map[string]*block
	extends  []*block
	excludes []value.Value
	// PassedOver has the references of _in requisites and use that Resolve found no state for, and that are no error.
	PassedOver []Reference
}

// block is all that stands under one ID.
type block struct {
	id, sls, env string
	pos          diag.Pos
	decls        []*decl
}

// decl is one module's part of a block.
type decl struct {
	*block
	module, function string
	functionAt       int // how many args stand before the function, for showing
	args             []arg
	pos              diag.Pos
}

type arg struct {
	key     string
	value   value.Value
	pos     diag.Pos
	joined  bool // it shares a list item with the one before
	private bool // its value is a list that nothing else refers to
}

// Empty reports whether there are no states.
func (h *High) Empty() bool { return len(h.blocks) == 0 }

// Exclude drops more states from what Resolve gives. Each item is a glob of
// SLS names, {sls: glob} or {id: name}.
func (h *High) Exclude(items ...value.Value) { h.excludes = append(h.excludes, items...) }

func (h *High) add(b *block) error {
	if first, taken := h.byID[b.id]; taken {
		err := diag.Errorf(diag.Compile, b.pos, "Detected conflicting IDs: '%s' is in SLS '%s:%s' and, at %s, in SLS '%s:%s'",
			b.id, b.env, b.sls, first.pos, first.env, first.sls).
			WithHint("an ID must be unique in a run; rename one and give it `- name: %s`, or use extend", b.id)
		err.Err = ErrDuplicateID
		return err
	}
	if h.byID == nil {
		h.byID = map[string]*block{}
	}
	h.blocks, h.byID[b.id] = append(h.blocks, b), b
	return nil
}

func (b *block) decl(module string) *decl {
	if b != nil {
		if i := slices.IndexFunc(b.decls, func(d *decl) bool { return d.module == module }); i >= 0 {
			return b.decls[i]
		}
	}
	return nil
}

// find returns the argument that counts for key, which is the last, or nil.
func (d *decl) find(key string) *arg {
	for i := len(d.args) - 1; i >= 0; i-- {
		if d.args[i].key == key {
			return &d.args[i]
		}
	}
	return nil
}

// Value returns the high data in Salt's shape.
func (h *High) Value() *value.Dict {
	high := &value.Dict{Ordered: true}
	for _, b := range h.blocks {
		high.Set(b.id, b.value())
	}
	if len(h.extends) > 0 {
		extends := value.NewList()
		for _, b := range h.extends {
			extends.Append(value.DictOf(b.id, b.value()))
		}
		high.Set("__extend__", extends)
	}
	if len(h.excludes) > 0 {
		high.Set("__exclude__", value.NewList(h.excludes...))
	}
	return high
}

func (b *block) value() *value.Dict {
	body := &value.Dict{Ordered: true}
	for _, d := range b.decls {
		body.Set(d.module, d.value())
	}
	body.Set("__sls__", b.sls)
	body.Set("__env__", b.env)
	return body
}

func (d *decl) value() *value.List {
	list := value.NewList()
	var item *value.Dict
	for i := 0; i <= len(d.args); i++ {
		if i == d.functionAt && d.function != "" {
			list.Append(d.function)
		}
		if i == len(d.args) {
			break
		}
		if item == nil || !d.args[i].joined {
			item = &value.Dict{Ordered: true}
			list.Append(item)
		}
		item.Set(d.args[i].key, d.args[i].value)
	}
	return list
}
