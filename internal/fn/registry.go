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
	modules Modules[F]

	mu     sync.Mutex
	loaded map[string]map[string]F
}

// NewRegistry makes a registry of all the given modules.
func NewRegistry[F Declared](groups ...Modules[F]) *Registry[F] {
	r := &Registry[F]{modules: Modules[F]{}, loaded: map[string]map[string]F{}}
	for _, group := range groups {
		maps.Copy(r.modules, group)
	}
	return r
}

// Find returns the function called name, if there is one.
func (r *Registry[F]) Find(name string) (F, bool) {
	module, _, _ := strings.Cut(name, ".")
	f, ok := r.load(module)[name]
	return f, ok
}

// Lookup is Find with an error of kind Unknown, which suggests the nearest name.
func (r *Registry[F]) Lookup(name string) (F, error) {
	f, ok := r.Find(name)
	if ok {
		return f, nil
	}
	module, _, _ := strings.Cut(name, ".")
	if r.modules[module] == nil {
		module = diag.Nearest(module, r.ModuleNames())
	}
	return f, diag.Errorf(diag.Unknown, diag.Pos{}, "'%s' is not available.", name).
		WithHint("sys.list_functions and sys.list_state_functions show what Brine has").
		Suggest(name, slices.Sorted(maps.Keys(r.load(module))))
}

// ModuleNames returns the modules' names, sorted.
func (r *Registry[F]) ModuleNames() []string { return slices.Sorted(maps.Keys(r.modules)) }

// All returns every function, sorted by name.
func (r *Registry[F]) All() []F {
	var all []F
	for module := range r.modules {
		all = slices.AppendSeq(all, maps.Values(r.load(module)))
	}
	slices.SortFunc(all, func(a, b F) int { return strings.Compare(a.Declared().Name, b.Declared().Name) })
	return all
}

func (r *Registry[F]) load(module string) map[string]F {
	r.mu.Lock()
	defer r.mu.Unlock()
	functions, ok := r.loaded[module]
	if construct := r.modules[module]; !ok && construct != nil {
		functions = map[string]F{}
		for _, f := range construct() {
			declared := f.Declared()
			declared.Name = module + "." + declared.Name
			functions[declared.Name] = f
		}
		r.loaded[module] = functions
	}
	return functions
}
