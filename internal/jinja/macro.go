package jinja

import (
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/jinja/syntax"
	"github.com/brine-project/brine/internal/value"
)

// macroCode is what all closures of one macro tag share. Parameter i is in slot i.
type macroCode struct {
	*function
	name     string
	params   []string
	defaults []expression // nil for a parameter without one

	// A macro accepts these only if its body reads them. Each is nil when a parameter has its name.
	caller, varargs, kwargs *variable
}

func (v *variable) wanted() bool { return v != nil && v.read }

// macro compiles a macro's definition, whose value is the macro.
func (c *compiler) macro(node *syntax.Macro) expression {
	code := &macroCode{name: node.Name, defaults: make([]expression, len(node.Params))}
	code.function = c.inFunction(c.scope, func(s *scope) statement {
		for i, param := range node.Params {
			if s.declare(param.Name).slot != i {
				py.Throw(c.errorf(node, "the parameter '%s' is repeated", param.Name).WithHint("give each its own name"))
			}
			code.params = append(code.params, param.Name)
		}
		special := func(name string) *variable {
			if s.variables[name] != nil {
				return nil
			}
			return s.declare(name)
		}
		code.caller, code.varargs, code.kwargs = special("caller"), special("varargs"), special("kwargs")
		s.declareAssigned(node.Body)
		for i, param := range node.Params {
			if param.Value != nil {
				code.defaults[i] = c.expression(param.Value)
			}
		}
		return c.statements(node.Body)
	})
	return func(f *frame) value.Value {
		f.Alloc(py.ItemSize)
		return &macro{code, f}
	}
}

// macro is a macro with the frame that defined it.
type macro struct {
	*macroCode
	home *frame
}

func (m *macro) TypeName() string { return "Macro" }
func (m *macro) Repr() string     { return "<Macro " + value.Repr(m.name) + ">" }

func (m *macro) Attr(_ *py.Thread, name string) (value.Value, bool) {
	switch name {
	case "name":
		return m.name, true
	case "arguments":
		return value.Tuple(value.Strings(m.params).Items), true
	case "catch_varargs":
		return m.varargs.wanted(), true
	case "catch_kwargs":
		return m.kwargs.wanted(), true
	case "caller":
		return m.caller.wanted(), true
	}
	return nil, false
}

// Call implements py.Callable.
func (m *macro) Call(t *py.Thread, args []value.Value, kwargs *value.Dict) value.Value {
	r := m.home.render
	if t != &r.Thread {
		py.Throw(py.Errorf("the macro '%s' belongs to another file's render", m.name).WithHint("import it in this file"))
	}
	f := r.newFrame(m.function, m.home.env, m.home)
	m.bindPositional(f, args)
	m.bindKeywords(f, kwargs)
	r.enter()
	m.bindDefaults(f)
	text := r.capture(func() { m.body(f) })
	r.leave()
	return r.asValue(text)
}

func (m *macro) bindPositional(f *frame, args []value.Value) {
	named := min(len(args), len(m.params))
	for i, arg := range args[:named] {
		f.assign(i, arg)
	}
	if m.varargs.wanted() {
		f.assign(m.varargs.slot, value.Tuple(args[named:]))
	} else if len(args) > named {
		py.Throw(py.Errorf("the macro '%s' takes at most %d arguments, but was given %d", m.name, named, len(args)).
			WithHint("its arguments are (%s)", strings.Join(m.params, ", ")))
	}
}

func (m *macro) bindKeywords(f *frame, kwargs *value.Dict) {
	var extra *value.Dict
	if m.kwargs.wanted() {
		extra = f.NewDict(kwargs.Len())
		f.assign(m.kwargs.slot, extra)
	}
	for key, v := range kwargs.All() {
		name := value.Str(key)
		switch i := slices.Index(m.params, name); {
		case i >= 0 && !f.slots[i].set:
			f.assign(i, v)
		case name == "caller" && m.caller.wanted():
			f.assign(m.caller.slot, v)
		case extra != nil:
			extra.Set(key, v)
		case i >= 0:
			py.Raise("the macro '%s' was given '%s' twice", m.name, name)
		case name == "caller":
			py.Throw(py.Errorf("the macro '%s' never calls caller()", m.name).WithHint("print it instead of using the call tag"))
		default:
			py.Throw(py.Errorf("the macro '%s' has no argument '%s'", m.name, name).
				WithHint("its arguments are (%s)", strings.Join(m.params, ", ")).Suggest(name, m.params))
		}
	}
}

// bindDefaults first makes every omitted parameter undefined, so that a default cannot read past one to an outer name.
func (m *macro) bindDefaults(f *frame) {
	omitted := make([]int, 0, 8)
	for i, name := range m.params {
		if !f.slots[i].set {
			omitted = append(omitted, i)
			f.assign(i, f.Undefined(func() *diag.Error {
				return py.Errorf("the macro '%s' was not given '%s'", m.name, name).WithHint("pass it, or give the parameter a default")
			}))
		}
	}
	for _, i := range omitted {
		if m.defaults[i] != nil {
			f.assign(i, m.defaults[i](f))
		}
	}
	if m.caller.wanted() && !f.slots[m.caller.slot].set {
		f.assign(m.caller.slot, f.Absent("there is no caller, as '"+m.name+"' was not used in a call tag"))
	}
}
