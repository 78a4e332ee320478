package compile

import (
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// IsRequisite reports whether an argument lists the states that its own state depends on.
func IsRequisite(key string) bool {
	switch key {
	case "require", "require_any", "watch", "watch_any", "prereq", "prerequired", "listen",
		"onfail", "onfail_any", "onfail_all", "onchanges", "onchanges_any":
		return true
	}
	return false
}

// isInverse reports whether an argument makes other states depend on its own, and is resolved at compile time.
func isInverse(key string) bool {
	return key == "require_in" || key == "watch_in" || key == "onfail_in" || key == "onchanges_in" || key == "prereq_in"
}

// Reference is one item of a requisite: `module: name`, `sls: name`, or a bare name, whose Module is "id".
type Reference struct {
	Module, Name string
	Pos          diag.Pos
}

func (r Reference) String() string { return r.Module + ": " + r.Name }

// References reads a requisite's value. Items that name nothing are left out.
func References(requisite value.Value, pos diag.Pos) []Reference {
	var refs []Reference
	for item, pos := range value.Placed(requisite, pos) {
		pairs, isPairs := item.(*value.Dict)
		if !isPairs && item != nil {
			refs = append(refs, Reference{"id", value.Str(item), pos})
		}
		for module, name := range pairs.All() {
			if name != nil {
				refs = append(refs, Reference{value.Str(module), value.Str(name), pos})
			}
		}
	}
	return refs
}

// verify checks what Salt checks before it runs anything.
func (h *High) verify(p *problems) {
	for _, b := range h.blocks {
		for _, d := range b.decls {
			if d.function == "" {
				p.addf(d.pos, "No function declared in state '%s' in SLS '%s'", d.id, d.sls).
					WithHint("write the function after the module, as in `%s.FUNCTION:`", d.module)
			}
			for _, a := range d.args {
				d.verifyArg(a, p)
			}
		}
	}
	h.refuseMutualRequisites(p)
}

func (d *decl) verifyArg(a arg, p *problems) {
	mustBeList := isStrictRequisite(a.key) || a.key == "prereq" || a.key == "names"
	if _, isList := value.Sequence(a.value); mustBeList && !isList && !a.joined {
		p.addf(a.pos, "%s in state '%s' in SLS '%s' must be a list, and is %s", a.key, d.id, d.sls, value.Describe(a.value)).
			WithHint("put each item on its own line after '- ', or leave %s out when it has none", a.key)
		return
	}
	if a.key == "names" || !mustBeList && !isInverse(a.key) {
		return
	}
	for item, pos := range value.Placed(a.value, a.pos) {
		pairs, _ := item.(*value.Dict)
		for key, name := range pairs.All() {
			if module, _, dotted := strings.Cut(value.Str(key), "."); dotted {
				p.addf(pos, "%s in state '%s' in SLS '%s' names the function '%s'", a.key, d.id, d.sls, key).
					WithHint("a requisite names only the module: '%s'", module)
			} else if !value.Hashable(name) {
				p.addf(pos, "%s in state '%s' in SLS '%s' has %s where a name belongs", a.key, d.id, d.sls, value.Describe(name)).
					WithHint("name one state on each line, as in `- %s: ID`", key)
			}
		}
	}
}

func isStrictRequisite(key string) bool {
	return key == "require" || key == "watch" || key == "onchanges"
}

// refuseMutualRequisites finds two states that name each other. As in Salt, a
// longer cycle is found only as it runs, and fails just the states on it.
func (h *High) refuseMutualRequisites(p *problems) {
	needs := make(map[[2]*decl]bool, len(h.blocks))
	for _, b := range h.blocks {
		for _, d := range b.decls {
			for _, a := range d.args {
				if !isStrictRequisite(a.key) {
					continue
				}
				for _, ref := range References(a.value, a.pos) {
					other := h.byID[ref.Name].decl(ref.Module)
					if other == nil || other.block == b {
						continue
					}
					if needs[[2]*decl{d, other}] = true; needs[[2]*decl{other, d}] {
						p.addf(ref.Pos, "A recursive requisite was found: '%s' in SLS '%s' and '%s' (%s) each wait for the other", d.id, d.sls, other.id, other.pos).
							WithHint("remove one of the two requisites").err.Err = ErrCycle
					}
				}
			}
		}
	}
}

// addRequisite makes d depend on another state, after all that it already depends on in that way.
func (d *decl) addRequisite(kind string, on *decl, pos diag.Pos) {
	d.extendList(arg{key: kind, value: value.NewList(value.DictOf(on.module, on.id)), pos: pos})
}

// extendList adds to a requisite. It takes a copy first, since YAML anchors share lists between states.
func (d *decl) extendList(more arg) {
	own := d.find(more.key)
	if own == nil {
		d.args = append(d.args, arg{key: more.key, pos: more.pos})
		own = &d.args[len(d.args)-1]
	}
	if !own.private {
		own.value, own.private = value.NewList(slices.Clone(value.Listed(own.value))...), true
	}
	own.value.(*value.List).Append(value.Listed(more.value)...)
}
