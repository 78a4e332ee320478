package jinja

import (
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/jinja/syntax"
	"github.com/brine-project/brine/internal/value"
)

// The compiled forms of a template's parts.
type (
	expression func(*frame) value.Value
	statement  func(*frame) flow
	assignment func(*frame, value.Value)
)

// flow is how a statement ended.
type flow uint8

const (
	onward flow = iota
	breaking
	continuing
)

// compiler turns a tree into closures. It throws on the first mistake.
type compiler struct {
	place
	template       *Template
	depth, nesting int
	extends        bool // an extends tag has been passed
}

// place is what the compiler knows of its surroundings.
type place struct {
	scope       *scope
	inLoop      bool // break and continue have somewhere to go
	conditional bool // this may never run, so an unknown filter is not yet an error
	captured    bool // output goes to a value, which extends does not silence
	escaping    bool // inside an autoescape tag
}

func (c *compiler) pos(node syntax.Node) diag.Pos { return c.template.source.Locate(int(node.At()), 0) }

func (c *compiler) errorf(node syntax.Node, format string, args ...any) *diag.Error {
	return diag.Errorf(diag.Syntax, c.pos(node), format, args...)
}

// inScope runs compile in a new scope of the same function, and returns what resets that scope.
func (c *compiler) inScope(compile func(*scope)) (reset func(*frame)) {
	outside := c.place
	s := &scope{outer: c.scope, function: c.scope.function, first: c.scope.function.slots}
	c.scope = s
	compile(s)
	c.place = outside
	return s.clearer()
}

// scoped compiles body in a scope of its own.
func (c *compiler) scoped(body []syntax.Stmt) statement {
	var run statement
	reset := c.inScope(func(s *scope) {
		s.declareAssigned(body)
		run = c.statements(body)
	})
	return func(f *frame) flow {
		reset(f)
		return run(f)
	}
}

// inFunction runs compile in the first scope of a new function, which sees outer.
func (c *compiler) inFunction(outer *scope, compile func(*scope) statement) *function {
	outside, fn := c.place, &function{}
	c.place = place{scope: &scope{outer: outer, function: fn}, captured: true, escaping: outer != nil && c.escaping}
	fn.body = compile(c.scope)
	c.place = outside
	return fn
}

func (c *compiler) rootFunction(body []syntax.Stmt) *function {
	return c.inFunction(nil, func(s *scope) statement {
		s.topLevel, c.captured = true, false
		s.declareAssigned(body)
		return c.statements(body)
	})
}

func (c *compiler) statements(nodes []syntax.Stmt) statement {
	type placed struct {
		run statement
		pos diag.Pos
	}
	all := make([]placed, len(nodes))
	for i, node := range nodes {
		all[i] = placed{c.statement(node), c.pos(node)}
	}
	return func(f *frame) flow {
		f.Step(1 + len(all))
		for i := range all {
			f.pos = all[i].pos
			if next := all[i].run(f); next != onward {
				return next
			}
		}
		return onward
	}
}

func (c *compiler) statement(node syntax.Stmt) statement {
	switch node := node.(type) {
	case *syntax.Text:
		text, from := node.Text, span{literal: true, startsLine: node.StartsLine}
		return c.output(func(f *frame) flow { f.write(text, from); return onward })
	case *syntax.Print:
		return c.output(c.print(node, c.expression(node.Value)))
	case *syntax.Do:
		evaluate := c.expression(node.Value)
		return func(f *frame) flow { evaluate(f); return onward }
	case *syntax.Set:
		evaluate, assign := c.expression(node.Value), c.target(node.Target)
		return func(f *frame) flow { assign(f, evaluate(f)); return onward }
	case *syntax.If:
		return c.ifStatement(node)
	case *syntax.For:
		return c.forStatement(node)
	case *syntax.Jump:
		return c.jump(node)
	case *syntax.Capture:
		return c.capture(node)
	case *syntax.With:
		return c.with(node)
	case *syntax.Autoescape:
		return c.autoescape(node)
	case *syntax.Labelled:
		return c.labelled(node)
	case *syntax.Macro:
		define, assign := c.macro(node), c.binder(node.Name, true)
		return func(f *frame) flow { assign(f, define(f)); return onward }
	case *syntax.CallBlock:
		return c.print(node, c.call(node.Call, c.macro(node.Caller)))
	case *syntax.Block:
		return c.output(c.block(node))
	case *syntax.Extends:
		return c.extendsStatement(node)
	case *syntax.Include:
		return c.include(node)
	}
	return c.importStatement(node.(*syntax.Import))
}

// output silences a statement once its template has been given a parent.
func (c *compiler) output(write statement) statement {
	if !c.extends || c.captured {
		return write
	}
	return func(f *frame) flow {
		if f.env.parent != nil {
			return onward
		}
		return write(f)
	}
}

func (c *compiler) print(node syntax.Node, evaluate expression) statement {
	pos, escaping, finalize := c.pos(node), c.escaping, c.template.language.Finalize
	return func(f *frame) flow {
		v := evaluate(f)
		if f.pos = pos; finalize != nil {
			v = finalize(&f.Thread, v)
		}
		if escaping && f.Autoescape {
			v = f.Escape(v)
		}
		f.print(v)
		return onward
	}
}

// target compiles the left side of an assignment.
func (c *compiler) target(node syntax.Expr) assignment {
	switch node := node.(type) {
	case *syntax.Name:
		return c.binder(node.Name, true)
	case *syntax.Attr:
		owner, name := c.expression(node.Of), node.Name
		return func(f *frame, v value.Value) {
			holder := py.Defined(owner(f))
			namespace, ok := holder.(attrSetter)
			if !ok {
				py.Throw(py.Errorf("set can assign attributes of a namespace, but not of a '%s'", value.TypeName(holder)).
					WithHint("make one with namespace(), or change a dict with: do name.update({key: value})"))
			}
			namespace.SetAttr(&f.Thread, name, v)
		}
	}
	var parts []assignment
	for _, item := range node.(*syntax.Tuple).Items {
		parts = append(parts, c.target(item))
	}
	return c.spreading(len(parts), func(f *frame, v value.Value) {
		for i, item := range f.Unpack(v, len(parts)) {
			parts[i](f, item)
		}
	})
}

type attrSetter interface {
	SetAttr(t *py.Thread, name string, v value.Value)
}

// binder compiles the assignment of a name that the current scope has declared.
func (c *compiler) binder(name string, exported bool) assignment {
	index := c.scope.variables[name].slot
	if !c.scope.topLevel {
		return func(f *frame, v value.Value) { f.assign(index, v) }
	}
	var key value.Value = name
	return func(f *frame, v value.Value) {
		f.assign(index, v)
		f.env.assigned.Set(key, v)
		if exported {
			delete(f.env.imported, name)
			return
		}
		if f.env.imported == nil {
			f.env.imported = map[string]bool{}
		}
		f.env.imported[name] = true
	}
}
