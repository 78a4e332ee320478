package render

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/value"
)

// functions is the variable salt, or with a prefix such as "pkg." one module of it.
// Both salt['pkg.version'] and salt.pkg.version end in Attr.
type functions struct {
	job    *fn.Job
	prefix string
}

func (f functions) TypeName() string { return "functions" }
func (f functions) Repr() string     { return "<" + strings.TrimSuffix("salt."+f.prefix, ".") + ">" }

func (f functions) Attr(_ *py.Thread, name string) (value.Value, bool) {
	switch name = f.prefix + name; {
	case strings.Contains(name, "."):
		_, found := f.job.Functions.Find(name)
		return function{f.job, name}, found
	case name == "get":
		return py.Named(name, "key default", f.get), true
	case name == "keys":
		return py.Named(name, "", func(*py.Call) value.Value { return f.names() }), true
	}
	return functions{f.job, name + "."}, f.job.Functions.HasModule(name)
}

func (f functions) get(c *py.Call) value.Value {
	if !f.Contains(c.Thread, c.Arg(0)) {
		return c.Or(1, nil)
	}
	return function{f.job, c.Text(0)}
}

func (f functions) names() *value.List {
	names := value.NewList()
	for _, each := range f.job.Functions.All() {
		if name, ok := strings.CutPrefix(each.Name, f.prefix); ok {
			names.Append(name)
		}
	}
	return names
}

// Missing explains a name that is neither a function nor a module.
func (f functions) Missing(key value.Value) *diag.Error {
	name := f.prefix + value.Str(key)
	err := f.explainMissing(name)
	err.Err = NoFunctionError{name}
	return err
}

// NoFunctionError is the cause of the error for a function or module that a template names in vain.
type NoFunctionError struct{ Name string }

func (e NoFunctionError) Error() string { return "there is no " + e.Name }

func (f functions) explainMissing(name string) *diag.Error {
	if !strings.Contains(name, ".") {
		return py.Errorf("there is no module '%s'", name).Suggest(name, f.job.Functions.ModuleNames())
	}
	_, err := f.job.Functions.Lookup(name)
	return diag.At(diag.Render, diag.Pos{}, err)
}

// Contains implements py.Container.
func (f functions) Contains(t *py.Thread, item value.Value) bool {
	_, found := f.job.Functions.Find(f.prefix + t.Str(item))
	return found
}

// Iterate implements py.Iterable.
func (f functions) Iterate(t *py.Thread) py.Iterator { return t.Iterate(f.names()) }

// function is one execution function.
type function struct {
	job  *fn.Job
	name string
}

func (f function) TypeName() string { return "function" }
func (f function) Repr() string     { return "<function " + f.name + ">" }

// Call implements py.Callable.
func (f function) Call(t *py.Thread, args []value.Value, kwargs *value.Dict) value.Value {
	const stepsPerCall = 50
	t.Step(stepsPerCall)
	call := bind.Args{Positional: t.Export(value.Tuple(args)).(value.Tuple), Keywords: kwargs}
	if kwargs != nil {
		t.Export(kwargs)
	}
	result, err := f.job.Call(context.WithValue(t.Context, renderDepth{}, t.Depth), f.name, call)
	if err != nil {
		py.Throw(f.explain(err, call))
	}
	if text, ok := result.(string); ok {
		t.Alloc(len(text))
	}
	return result
}

// explain blames an undefined argument, if the function refused its arguments, and otherwise names the function.
func (f function) explain(err error, call bind.Args) error {
	if _, located := errors.AsType[*diag.Error](err); !located {
		return fmt.Errorf("%s failed: %w", f.name, err)
	}
	if diag.KindOf(err) == diag.Argument {
		for _, arg := range call.Positional {
			py.Defined(arg)
		}
		for _, arg := range call.Keywords.All() {
			py.Defined(arg)
		}
	}
	return err
}

// Functions returns what templates know as salt, for a caller that gives it another name.
func Functions(job *fn.Job) value.Value { return functions{job: job} }
