package jinja

import (
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/jinja/syntax"
	"github.com/brine-project/brine/internal/value"
)

// arguments are the compiled arguments of a call.
type arguments struct {
	pos         diag.Pos
	positional  []expression
	names       []value.Value
	named       []expression
	rest, extra expression
}

func (c *compiler) arguments(node syntax.Node, args syntax.Args) *arguments {
	a := &arguments{pos: c.pos(node), positional: c.expressions(args.Positional)}
	for _, keyword := range args.Keywords {
		a.names, a.named = append(a.names, keyword.Name), append(a.named, c.expression(keyword.Value))
	}
	if args.Rest != nil {
		a.rest = c.expression(args.Rest)
	}
	if args.Extra != nil {
		a.extra = c.expression(args.Extra)
	}
	return a
}

// evaluate returns the arguments, and leaves the frame ready for the call.
func (a *arguments) evaluate(f *frame) (args []value.Value, kwargs *value.Dict) {
	args = f.evaluate(a.positional)
	if a.rest != nil {
		args = append(args, f.Items(a.rest(f))...)
	}
	if a.named != nil || a.extra != nil {
		kwargs = a.keywords(f)
	}
	f.pos, f.Scope = a.pos, f
	return args, kwargs
}

func (a *arguments) keywords(f *frame) *value.Dict {
	kwargs := f.NewDict(len(a.named))
	add := func(name, v value.Value) {
		if _, isText := name.(string); !isText {
			py.Raise("an argument's name must be a string, not %s", f.Repr(name))
		} else if kwargs.Has(name) {
			py.Raise("the argument '%s' is given twice", name)
		}
		f.Put(kwargs, name, v)
	}
	for i, name := range a.names {
		add(name, a.named[i](f))
	}
	if a.extra != nil {
		spread := py.Defined(a.extra(f))
		d, ok := spread.(*value.Dict)
		if !ok {
			py.Raise("** needs a dict, not '%s'", value.TypeName(spread))
		}
		for name, v := range d.All() {
			add(name, v)
		}
	}
	return kwargs
}

// call compiles a call. caller, if there is one, is the body of a call tag.
func (c *compiler) call(node *syntax.Call, caller expression) expression {
	a := c.arguments(node, node.Args)
	if caller != nil {
		a.names, a.named = append(a.names, "caller"), append(a.named, caller)
	}
	if attr, ok := node.Callee.(*syntax.Attr); ok {
		return c.methodCall(attr, a)
	}
	callee := c.expression(node.Callee)
	return func(f *frame) value.Value {
		function := callee(f)
		args, kwargs := a.evaluate(f)
		return f.Invoke(function, args, kwargs)
	}
}

// methodCall compiles of.name(...), which for a built-in method needs no bound value.
func (c *compiler) methodCall(node *syntax.Attr, a *arguments) expression {
	of, name, key := c.expression(node.Of), node.Name, value.Value(node.Name)
	return func(f *frame) value.Value {
		self := of(f)
		if method := f.Method(self, name); method != nil {
			args, kwargs := a.evaluate(f)
			return method.Apply(&f.Thread, self, args, kwargs)
		}
		f.pos = a.pos
		function := f.Attr(self, name, key)
		args, kwargs := a.evaluate(f)
		return f.Invoke(function, args, kwargs)
	}
}

// builtin compiles a filter or a test. As in Jinja, an unknown one under a condition fails only if it is reached.
func (c *compiler) builtin(node syntax.Node, kind string, table map[string]*py.Builtin, name string, input expression, args syntax.Args) expression {
	a, builtin := c.arguments(node, args), table[name]
	if builtin == nil {
		err := py.UnknownBuiltin(kind, name, table)
		err.Kind, err.Pos = diag.Syntax, a.pos
		if !c.conditional {
			py.Throw(err)
		}
		return func(*frame) value.Value { panic(py.Exception{Err: err}) }
	}
	return func(f *frame) value.Value {
		self := input(f)
		args, kwargs := a.evaluate(f)
		return builtin.Apply(&f.Thread, self, args, kwargs)
	}
}
