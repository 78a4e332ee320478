package fn

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/brine-project/brine/internal/diag"
)

// Declared is an execution function or a state function.
type Declared interface{ Declared() *Declaration }

// Modules maps each module's name to its constructor, which runs when the module is first used.
type Modules[F Declared] map[string]func() []F

// Registry finds functions by their dotted names. It is safe for concurrent use.
type Registry[F Declared] struct {
	// Lacking, when set, returns a hint for a name that Salt has and Brine lacks, and "" for any other.
	Lacking func(name string) string
	// Listing tells a user how to see what there is.
	Listing string
	// Amend, when set before the first use, returns what stands in for each built-in function.
	Amend func(F) F

	groups  []Modules[F] // not merged, as most jobs use one module
	overlay Overlay[F]

	mu     sync.Mutex
	loaded map[string]map[string]F
}

// NewRegistry makes a registry of all the given modules.
func NewRegistry[F Declared](groups ...Modules[F]) *Registry[F] {
	r := &Registry[F]{groups: groups, loaded: map[string]map[string]F{}}
	r.Listing = "sys.list_functions and sys.list_state_functions show what there is; a tree's own modules need saltutil.sync_all"
	return r
}

// Over lays a tree's own functions over r, before r is first used, and returns r.
func (r *Registry[F]) Over(overlay Overlay[F]) *Registry[F] {
	r.overlay = overlay
	return r
}

// With adds modules to r, before r is first used, and returns r.
func (r *Registry[F]) With(more Modules[F]) *Registry[F] {
	r.groups = append(r.groups, more)
	return r
}

// Else adds those modules whose names r lacks, before r is first used, and returns r.
func (r *Registry[F]) Else(more Modules[F]) *Registry[F] {
	r.groups = slices.Insert(r.groups, 0, more)
	return r
}

// Builtin returns the function called name, unless the tree may have its own. It starts no interpreter.
func (r *Registry[F]) Builtin(name string) (f F, ok bool) {
	if module, _, _ := strings.Cut(name, "."); !r.claimed(module) {
		f, ok = r.load(module)[name]
	}
	return f, ok
}

// Find returns the function called name, if there is one.
func (r *Registry[F]) Find(name string) (F, bool) {
	if f, ok := r.Builtin(name); ok {
		return f, true
	}
	if f, ok := r.own()[name]; ok {
		return f, true
	}
	module, _, _ := strings.Cut(name, ".")
	f, ok := r.load(module)[name]
	return f, ok
}

// Lookup is Find with an error of kind Unknown, which gives the reason or suggests the nearest name.
func (r *Registry[F]) Lookup(name string) (F, error) {
	f, ok := r.Find(name)
	if ok {
		return f, nil
	}
	module, _, _ := strings.Cut(name, ".")
	err := diag.Errorf(diag.Unknown, diag.Pos{}, "'%s' is not available.", name)
	if r.overlay != nil {
		if failure := r.overlay.Failure(module); failure != nil {
			return f, err.WithHint("its module did not load: %v", failure)
		}
	}
	if r.Lacking != nil {
		if err.Hint = r.Lacking(name); err.Hint != "" {
			return f, err
		}
	}
	if r.constructor(module) == nil {
		module = diag.Nearest(module, r.ModuleNames())
	}
	candidates := slices.AppendSeq(slices.Collect(maps.Keys(r.load(module))), maps.Keys(r.own()))
	slices.Sort(candidates)
	return f, err.WithHint("%s", r.Listing).Suggest(name, candidates)
}

// HasModule reports whether there is a module of that name.
func (r *Registry[F]) HasModule(module string) bool {
	return r.constructor(module) != nil || slices.Contains(r.ModuleNames(), module)
}

// ModuleNames returns the modules' names, sorted.
func (r *Registry[F]) ModuleNames() []string {
	names := r.builtinModules()
	for name := range r.own() {
		module, _, _ := strings.Cut(name, ".")
		names = append(names, module)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// All returns every function, sorted by name.
func (r *Registry[F]) All() []F {
	all := map[string]F{}
	for _, module := range r.builtinModules() {
		maps.Copy(all, r.load(module))
	}
	maps.Copy(all, r.own())
	return slices.SortedFunc(maps.Values(all), func(a, b F) int { return strings.Compare(a.Declared().Name, b.Declared().Name) })
}

// BuiltinNames returns the names of the built-in functions, in no order.
func (r *Registry[F]) BuiltinNames() []string {
	var names []string
	for _, module := range r.builtinModules() {
		names = slices.AppendSeq(names, maps.Keys(r.load(module)))
	}
	return names
}

func (r *Registry[F]) constructor(module string) func() []F {
	for _, group := range slices.Backward(r.groups) {
		if construct := group[module]; construct != nil {
			return construct
		}
	}
	return nil
}

func (r *Registry[F]) builtinModules() (names []string) {
	for _, group := range r.groups {
		names = slices.AppendSeq(names, maps.Keys(group))
	}
	return names
}

func (r *Registry[F]) claimed(module string) bool {
	return r.overlay != nil && r.overlay.Claims(module)
}

func (r *Registry[F]) own() map[string]F {
	if r.overlay == nil {
		return nil
	}
	return r.overlay.Functions()
}

func (r *Registry[F]) load(module string) map[string]F {
	r.mu.Lock()
	defer r.mu.Unlock()
	functions, ok := r.loaded[module]
	if ok {
		return functions
	}
	if construct := r.constructor(module); construct != nil {
		all := construct()
		functions = make(map[string]F, len(all))
		for _, f := range all {
			declared := f.Declared()
			declared.Name = module + "." + declared.Name
			if r.Amend != nil {
				f = r.Amend(f)
			}
			functions[declared.Name] = f
		}
		r.loaded[module] = functions
	}
	return functions
}
