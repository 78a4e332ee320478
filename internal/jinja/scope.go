package jinja

import (
	"maps"
	"slices"

	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/jinja/syntax"
	"github.com/brine-project/brine/internal/value"
)

// function is code that runs in a frame of its own: a template's top level, a
// macro, a block or a recursive loop.
type function struct {
	slots int
	body  statement
}

// frame holds the variables of one run of a function, those of its inner scopes included.
type frame struct {
	*render
	env   *environment
	outer *frame // where the macro or recursive loop was defined
	slots []slot
}

type slot struct {
	value value.Value
	set   bool
}

func (r *render) newFrame(fn *function, env *environment, outer *frame) *frame {
	r.AllocEach(fn.slots+3, 2*py.ItemSize)
	return &frame{render: r, env: env, outer: outer, slots: make([]slot, fn.slots)}
}

func (f *frame) assign(index int, v value.Value) { f.slots[index] = slot{v, true} }

// scope is a stretch of a template whose assignments are not seen outside it.
// Its variables take the slots from first on.
type scope struct {
	outer     *scope
	function  *function
	first     int
	variables map[string]*variable
	topLevel  bool
}

type variable struct {
	slot int
	read bool
}

// reference is a slot, some frames outward.
type reference struct{ hops, slot int }

func (s *scope) declare(name string) *variable {
	v, ok := s.variables[name]
	if !ok {
		if s.variables == nil {
			s.variables = map[string]*variable{}
		}
		v = &variable{slot: s.function.slots}
		s.variables[name] = v
		s.function.slots++
	}
	return v
}

// declareAssigned declares what body assigns in this scope. That comes before
// any of it is compiled, because a macro may read a name that is set further down.
func (s *scope) declareAssigned(body []syntax.Stmt) {
	for _, node := range body {
		switch node := node.(type) {
		case *syntax.Set:
			s.declareTarget(node.Target)
		case *syntax.Capture:
			s.declareTarget(node.Target)
		case *syntax.Macro:
			s.declare(node.Name)
		case *syntax.Import:
			if node.Target != "" {
				s.declare(node.Target)
			}
			for _, alias := range node.Names {
				s.declare(alias.Local)
			}
		case *syntax.Labelled:
			s.declareAssigned(node.Body)
		case *syntax.If:
			for _, branch := range node.Bodies {
				s.declareAssigned(branch)
			}
			s.declareAssigned(node.Else)
		}
	}
}

func (s *scope) declareTarget(target syntax.Expr) {
	switch target := target.(type) {
	case *syntax.Name:
		s.declare(target.Name)
	case *syntax.Tuple:
		for _, item := range target.Items {
			s.declareTarget(item)
		}
	}
}

// clearer returns what unsets the scope's variables. All must have been declared.
func (s *scope) clearer() func(*frame) {
	first, end := s.first, s.first+len(s.variables)
	return func(f *frame) { clear(f.slots[first:end]) }
}

// eachScope visits s and the scopes around it, innermost first.
func (s *scope) eachScope(visit func(s *scope, hops int)) {
	for hops := 0; s != nil; s = s.outer {
		visit(s, hops)
		if s.outer != nil && s.outer.function != s.function {
			hops++
		}
	}
}

// resolve returns the slots that may hold name. The first that is set counts:
// until a scope assigns a name, it sees the value from outside.
func (s *scope) resolve(name string) []reference {
	var candidates []reference
	s.eachScope(func(s *scope, hops int) {
		if v, ok := s.variables[name]; ok {
			v.read = true
			candidates = append(candidates, reference{hops, v.slot})
		}
	})
	return candidates
}

func (f *frame) read(candidates []reference) (value.Value, bool) {
	for _, ref := range candidates {
		holder := f
		for range ref.hops {
			holder = holder.outer
		}
		if s := holder.slots[ref.slot]; s.set {
			return s.value, true
		}
	}
	return nil, false
}

// locals returns the variables that are set in f, which must be running s. The
// top level's are left out, as the environment has those.
func (s *scope) locals(f *frame) *value.Dict {
	found := &value.Dict{}
	s.eachScope(func(s *scope, hops int) {
		if s.topLevel {
			return
		}
		for _, name := range slices.Sorted(maps.Keys(s.variables)) {
			if v, ok := f.read([]reference{{hops, s.variables[name].slot}}); ok && !found.Has(name) {
				f.Put(found, name, v)
			}
		}
	})
	return found
}

// environment is what Jinja calls a context: the variables that a template
// shares with its blocks and its parents, and hands to what it includes.
type environment struct {
	assigned  value.Dict  // at the top level
	inherited *value.Dict // from the includer or importer
	given     Variables
	imported  map[string]bool // assigned names that the template does not export
	blocks    map[string][]*block
	parent    *Template // set by extends, until the template ends
}

// derive returns the environment of a template that is included here, with context.
func (f *frame) derive(s *scope) *environment {
	inherited := f.env.inherited.Clone()
	inherited.Update(&f.env.assigned)
	inherited.Update(s.locals(f))
	f.AllocEach(inherited.Len()+1, 8*py.ItemSize)
	return &environment{inherited: inherited, given: f.env.given}
}

// global looks for a name that no slot holds. key is name as a Value.
func (f *frame) global(name string, key value.Value) (value.Value, bool) {
	if v, ok := f.env.assigned.Lookup(key); ok {
		return v, true
	}
	if v, ok := f.env.inherited.Lookup(key); ok {
		return v, true
	}
	v, ok, err := f.env.given.Lookup(name)
	if err != nil {
		py.Throw(err)
	}
	if !ok {
		v, ok = f.Library.Globals[name]
	}
	return v, ok
}

func (e *environment) names() []string {
	return slices.Concat(e.given.Names(), e.inherited.Names(), e.assigned.Names())
}

// Visible implements py.Scope.
func (f *frame) Visible() *value.Dict {
	visible := &value.Dict{}
	for _, name := range f.env.names() {
		v, _ := f.global(name, name)
		f.Put(visible, name, v)
	}
	return visible
}

// unknown makes the value of a name that is not set in s.
func (f *frame) unknown(name string, s *scope) *py.Undefined {
	return f.UnknownName(name, func() []string {
		return slices.Concat(s.locals(f).Names(), f.env.names(), slices.Sorted(maps.Keys(f.Library.Globals)))
	})
}
