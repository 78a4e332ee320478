// Package sys is the execution module that describes a minion's functions and
// states, from their declarations.
package sys

import (
	"context"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

// New returns the module's functions. states gives the state functions, and
// renderers are the names that a shebang line may use.
func New[S fn.Declared](states func() *fn.Registry[S], renderers []string) []*fn.Function {
	ofFunctions := catalogue(func(job *fn.Job) []*fn.Declaration { return declarations(job.Functions) })
	ofStates := catalogue(func(*fn.Job) []*fn.Declaration { return declarations(states()) })
	doc := fn.Docs("sys")
	return []*fn.Function{
		fn.ReadOnly("doc", ofFunctions.doc, doc("Describe functions.", "doc grains.get")),
		fn.ReadOnly("argspec", ofFunctions.argspec, doc("List functions' arguments and defaults.", "argspec grains.get")),
		fn.ReadOnly("list_functions", ofFunctions.functions, doc("List functions.", "list_functions grains")),
		fn.ReadOnly("list_modules", ofFunctions.modules, doc("List the modules of functions.", "list_modules 'c*'")),
		fn.ReadOnly("state_doc", ofStates.doc, doc("Describe state functions.", "state_doc file.managed")),
		fn.ReadOnly("state_argspec", ofStates.argspec, doc("List state functions' arguments and defaults.", "state_argspec file.managed")),
		fn.ReadOnly("list_state_functions", ofStates.functions, doc("List state functions.", "list_state_functions file")),
		fn.ReadOnly("list_state_modules", ofStates.modules, doc("List the modules of state functions.", "list_state_modules")),
		fn.ReadOnly("list_renderers", func(_ context.Context, _ *fn.Job, a selection) ([]string, error) {
			return slices.DeleteFunc(slices.Sorted(slices.Values(renderers)), func(name string) bool { return !a.includes(name) }), nil
		}, doc("List the renderers.", "list_renderers")),
		fn.ReadOnly("reload_modules", func(context.Context, *fn.Job, fn.NoArgs) (bool, error) { return true, nil },
			doc("Return True: every job loads its modules afresh.", "reload_modules")),
	}
}

type selection struct {
	Names []string `arg:",rest" doc:"Modules, functions or globs; by default all."`
}

func (s selection) includes(function string) bool {
	module, _, _ := strings.Cut(function, ".")
	return len(s.Names) == 0 || slices.ContainsFunc(s.Names, func(name string) bool {
		return name == "" || strings.TrimSuffix(name, ".") == module || pyre.Fnmatch(name, function)
	})
}

// catalogue gives the declarations of one kind of function, sorted by name.
type catalogue func(*fn.Job) []*fn.Declaration

func declarations[F fn.Declared](registry *fn.Registry[F]) (all []*fn.Declaration) {
	for _, f := range registry.All() {
		all = append(all, f.Declared())
	}
	return all
}

func (c catalogue) selected(job *fn.Job, s selection) []*fn.Declaration {
	return slices.DeleteFunc(c(job), func(d *fn.Declaration) bool { return !s.includes(d.Name) })
}

func (c catalogue) functions(_ context.Context, job *fn.Job, s selection) (names []string, _ error) {
	for _, d := range c.selected(job, s) {
		names = append(names, d.Name)
	}
	return names, nil
}

func (c catalogue) modules(_ context.Context, job *fn.Job, s selection) (names []string, _ error) {
	for _, d := range c.selected(job, s) {
		module, _, _ := strings.Cut(d.Name, ".")
		names = append(names, module)
	}
	return slices.Compact(names), nil
}

func (c catalogue) doc(_ context.Context, job *fn.Job, s selection) (*value.Dict, error) {
	docs := &value.Dict{}
	for _, d := range c.selected(job, s) {
		docs.Set(d.Name, Describe(d))
	}
	return docs, nil
}

type argspecArgs struct {
	Module string `arg:"module" default:"" doc:"A module, function or glob; by default all."`
}

func (c catalogue) argspec(_ context.Context, job *fn.Job, a argspecArgs) (*value.Dict, error) {
	specs := &value.Dict{}
	for _, d := range c.selected(job, selection{[]string{a.Module}}) {
		specs.Set(d.Name, argspec(d.Signature()))
	}
	return specs, nil
}
