package compile

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

// Resolve carries out what states say about each other: extend, the _in
// requisites, prereq, use and exclude. It leaves out the disabled kinds of requisite.
func (h *High) Resolve(disabled []string) error {
	r := resolver{High: h}
	excluded := h.exclusion()
	for _, b := range h.extends {
		if !excluded(&block{sls: b.sls}) {
			r.extend(b)
		}
	}
	if len(h.extends) > 0 {
		h.verify(&r.problems)
	}
	r.byValue = nil
	for _, b := range h.blocks {
		if !excluded(b) {
			r.resolveBlock(b, disabled)
		}
	}
	for _, change := range r.pending {
		change()
	}
	h.blocks = slices.DeleteFunc(h.blocks, excluded)
	h.extends, h.excludes = nil, nil
	return errors.Join(r.problems...)
}

func (h *High) exclusion() func(*block) bool {
	var globs []string
	ids := map[string]bool{}
	for _, ref := range References(value.Tuple(h.excludes), diag.Pos{}) {
		if ref.Module == "sls" {
			globs = append(globs, ref.Name)
		}
	}
	for _, item := range h.excludes {
		if glob, ok := item.(string); ok {
			globs = append(globs, glob)
		} else if e, ok := value.Sole(item); ok && e.Key == "id" {
			ids[value.Str(e.Value)] = true
		}
	}
	return func(b *block) bool {
		return ids[b.id] || slices.ContainsFunc(globs, func(glob string) bool { return pyre.Fnmatch(glob, b.sls) })
	}
}

type resolver struct {
	*High
	problems
	// byValue finds states by (module, the value of any argument), as Salt does,
	// and by ("id", name) and ("sls", name). It is built when first needed.
	byValue map[[2]string][]*decl
	// pending holds changes back, so that each state is read as it was written.
	pending []func()
}

func (r *resolver) lookup(ref Reference) []*decl {
	b := r.byID[ref.Name]
	if d := b.decl(ref.Module); d != nil {
		return []*decl{d}
	}
	if ref.Module == "id" && b != nil {
		return b.decls[:min(1, len(b.decls))]
	}
	if r.byValue == nil {
		r.index()
	}
	found := r.byValue[[2]string{ref.Module, ref.Name}]
	if len(found) > 1 && ref.Module != "sls" {
		named := slices.DeleteFunc(slices.Clone(found), func(d *decl) bool { a := d.find("name"); return a == nil || a.value != ref.Name })
		if len(named) > 0 {
			return named
		}
	}
	return found
}

func (r *resolver) index() {
	r.byValue = map[[2]string][]*decl{}
	add := func(d *decl, module, text string) {
		key := [2]string{module, text}
		if known := r.byValue[key]; len(known) == 0 || known[len(known)-1] != d {
			r.byValue[key] = append(known, d)
		}
	}
	for _, b := range r.blocks {
		for _, d := range b.decls {
			add(d, "sls", b.sls)
			for _, a := range d.args {
				if text, ok := a.value.(string); ok {
					add(d, d.module, text)
					if a.key == "name" {
						add(d, "id", text)
					}
				}
			}
		}
	}
}

func (r *resolver) notFound(what string, ref Reference, from *block) {
	err := r.addf(ref.Pos, "%s '%s' in SLS '%s:%s': no `%s` state has that ID or name", what, ref.Name, from.env, from.sls, ref.Module).
		WithHint("include the SLS file that declares it")
	err.err.Err = LostError{ref}
	if other := r.byID[ref.Name]; other != nil && len(other.decls) > 0 {
		err.WithHint("the state with that ID is of the module `%s`", other.decls[0].module)
	} else if len(r.problems) <= diag.MostSuggestions {
		err.Suggest(ref.Name, slices.Sorted(maps.Keys(r.byID)))
	}
}

func (r *resolver) extend(with *block) {
	if len(with.decls) == 0 {
		return
	}
	b := r.byID[with.id]
	if b == nil {
		ref := Reference{with.decls[0].module, with.id, with.pos}
		found := r.lookup(ref)
		if len(found) == 0 {
			r.notFound("Cannot extend ID", ref, with)
			return
		}
		if len(found) > 1 {
			r.addf(with.pos, "Cannot extend ID '%s' in SLS '%s': both '%s' and '%s' have that name", with.id, with.sls, found[0].id, found[1].id).
				WithHint("extend one of them by its ID")
			return
		}
		b = found[0].block
	}
	for _, more := range with.decls {
		if d := b.decl(more.module); d != nil {
			d.absorb(more)
		} else {
			more.block, b.decls = b, append(b.decls, more)
		}
	}
}

// absorb adds to requisites, and replaces the function and all other arguments.
func (d *decl) absorb(more *decl) {
	if more.function != "" {
		d.function, d.pos = more.function, more.pos
	}
	for _, a := range more.args {
		own := d.find(a.key)
		if names := d.find("names"); a.key == "name" && names != nil {
			*names = a
		}
		switch a.joined = false; {
		case own == nil:
			d.args = append(d.args, a)
		case IsRequisite(a.key):
			d.extendList(a)
		default:
			*own = a
		}
	}
}

func (r *resolver) resolveBlock(b *block, disabled []string) {
	for _, d := range b.decls {
		for _, a := range d.args {
			if !isInverse(a.key) && a.key != "prereq" && a.key != "use" && a.key != "use_in" || slices.Contains(disabled, a.key) {
				continue
			}
			for _, ref := range References(a.value, a.pos) {
				others := r.lookup(ref)
				// Salt passes over a bare name or an SLS that is not there, and trees count on it.
				if len(others) == 0 && isInverse(a.key) && ref.Module != "id" && ref.Module != "sls" {
					r.notFound("Cannot apply "+a.key+" to", ref, b)
				} else if len(others) == 0 && a.key != "prereq" {
					r.PassedOver = append(r.PassedOver, ref)
				}
				for _, other := range others {
					r.pending = append(r.pending, r.link(a.key, d, other, ref.Pos))
				}
			}
		}
	}
}

func (r *resolver) link(kind string, d, other *decl, pos diag.Pos) func() {
	switch kind {
	case "use":
		return d.borrow(other)
	case "use_in":
		return other.borrow(d)
	case "prereq":
		return func() { other.addRequisite("prerequired", d, pos) }
	case "prereq_in":
		return func() {
			d.addRequisite("prerequired", other, pos)
			other.addRequisite("prereq", d, pos)
		}
	}
	return func() { other.addRequisite(strings.TrimSuffix(kind, "_in"), d, pos) }
}

// borrow returns the change that gives d the arguments of model that it does not set itself.
func (d *decl) borrow(model *decl) func() {
	borrowed := slices.DeleteFunc(slices.Clone(model.args), func(a arg) bool {
		return d.find(a.key) != nil || isInverse(a.key) || isStrictRequisite(a.key) ||
			slices.Contains([]string{"name", "names", "use", "use_in", "prereq", "onfail", "onfail_stop"}, a.key)
	})
	for i := range borrowed {
		borrowed[i].private = false
	}
	return func() { d.absorb(&decl{args: borrowed}) }
}
