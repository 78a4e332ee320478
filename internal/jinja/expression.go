package jinja

import (
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/jinja/syntax"
	"github.com/brine-project/brine/internal/value"
)

// operation compiles a node. Each closure evaluates its operands, and then
// sets the frame's position before it does anything that can fail. A nil node is None.
func (c *compiler) operation(node syntax.Expr) expression {
	if c.depth++; c.depth > c.nesting && node != nil {
		py.Throw(diag.Exceeded(c.pos(node), "the expression is nested or chained too deeply", "max_nesting", c.nesting))
	}
	defer func() { c.depth-- }()
	switch node := node.(type) {
	case *syntax.Const:
		v := node.Value
		return func(*frame) value.Value { return v }
	case *syntax.Name:
		return c.name(node)
	case *syntax.List:
		items := c.expressions(node.Items)
		return func(f *frame) value.Value { return value.NewList(f.evaluate(items)...) }
	case *syntax.Tuple:
		items := c.expressions(node.Items)
		return func(f *frame) value.Value { return value.Tuple(f.evaluate(items)) }
	case *syntax.Dict:
		return c.dict(node)
	case *syntax.Attr:
		name, key := node.Name, value.Value(node.Name)
		return c.unary(node, node.Of, func(f *frame, of value.Value) value.Value { return f.Attr(of, name, key) })
	case *syntax.Item:
		return c.binary(node, node.Of, node.Key, (*py.Thread).Item)
	case *syntax.Slice:
		return c.slice(node)
	case *syntax.Call:
		return c.call(node, nil)
	case *syntax.Filter:
		return c.builtin(node, "filter", c.template.language.Library.Filters, node.Name, c.filterInput(node.Of), node.Args)
	case *syntax.Test:
		return c.builtin(node, "test", c.template.language.Library.Tests, node.Name, c.expression(node.Of), node.Args)
	case *syntax.Unary:
		return c.prefix(node)
	case *syntax.Binary:
		return c.infix(node)
	case *syntax.Concat:
		return c.concat(node)
	case *syntax.Compare:
		return c.compare(node)
	case *syntax.Conditional:
		return c.choice(node)
	}
	return func(*frame) value.Value { return nil }
}

func (c *compiler) expressions(nodes []syntax.Expr) []expression {
	compiled := make([]expression, len(nodes))
	for i, node := range nodes {
		compiled[i] = c.expression(node)
	}
	return compiled
}

func (f *frame) evaluate(items []expression) []value.Value {
	if len(items) == 0 {
		return nil
	}
	f.Alloc((2*len(items) + 3) * py.ItemSize)
	values := make([]value.Value, len(items))
	for i, item := range items {
		values[i] = item(f)
	}
	return values
}

type condition func(*frame) bool

func (c *compiler) condition(node syntax.Expr) condition {
	evaluate := c.branching(node)
	return func(f *frame) bool {
		f.Step(1)
		return py.Truth(evaluate(f))
	}
}

func (c *compiler) filterInput(node syntax.Expr) expression {
	if node == nil {
		candidates := c.scope.resolve(blockText)
		return func(f *frame) value.Value { v, _ := f.read(candidates); return v }
	}
	return c.expression(node)
}

func (c *compiler) name(node *syntax.Name) expression {
	name, key, s, pos := node.Name, value.Value(node.Name), c.scope, c.pos(node)
	candidates := s.resolve(name)
	return func(f *frame) value.Value {
		f.pos = pos
		if v, ok := f.read(candidates); ok {
			return v
		}
		if name == "self" {
			return templateSelf{f}
		}
		if v, ok := f.global(name, key); ok {
			return v
		}
		return f.unknown(name, s)
	}
}

func (c *compiler) unary(node syntax.Node, operand syntax.Expr, apply func(*frame, value.Value) value.Value) expression {
	of, pos := c.expression(operand), c.pos(node)
	return func(f *frame) value.Value {
		v := of(f)
		f.pos = pos
		f.Step(1)
		return apply(f, v)
	}
}

func (c *compiler) binary(node syntax.Node, first, second syntax.Expr, apply func(t *py.Thread, a, b value.Value) value.Value) expression {
	left, right, pos := c.expression(first), c.expression(second), c.pos(node)
	return func(f *frame) value.Value {
		a, b := left(f), right(f)
		f.pos = pos
		f.Step(1)
		return apply(&f.Thread, a, b)
	}
}

func (c *compiler) dict(node *syntax.Dict) expression {
	keys, values, places := c.expressions(node.Keys), c.expressions(node.Values), make([]diag.Pos, len(node.Keys))
	for i, key := range node.Keys {
		places[i] = c.pos(key)
	}
	return func(f *frame) value.Value {
		d := f.NewDict(len(keys))
		for i, key := range keys {
			d.Put(value.Entry{Key: f.Key(key(f)), Value: values[i](f), Pos: places[i]})
		}
		return d
	}
}

func (c *compiler) slice(node *syntax.Slice) expression {
	parts, pos := c.expressions([]syntax.Expr{node.Of, node.Start, node.Stop, node.Step}), c.pos(node)
	return func(f *frame) value.Value {
		of, start, stop, step := parts[0](f), parts[1](f), parts[2](f), parts[3](f)
		f.pos = pos
		return f.Slice(of, start, stop, step)
	}
}

func (c *compiler) prefix(node *syntax.Unary) expression {
	op := node.Op
	if op == "not" {
		holds := c.condition(node.Of)
		return func(f *frame) value.Value { return !holds(f) }
	}
	return c.unary(node, node.Of, func(f *frame, v value.Value) value.Value { return f.Unary(op, v) })
}

func (c *compiler) infix(node *syntax.Binary) expression {
	op := node.Op
	if op != "and" && op != "or" {
		return c.binary(node, node.Left, node.Right, func(t *py.Thread, a, b value.Value) value.Value { return t.Binary(op, a, b) })
	}
	left, right, decisive := c.expression(node.Left), c.expression(node.Right), op == "or"
	return func(f *frame) value.Value {
		f.Step(1)
		if v := left(f); py.Truth(v) == decisive {
			return v
		}
		return right(f)
	}
}

func (c *compiler) concat(node *syntax.Concat) expression {
	parts, escaping := c.expressions(node.Parts), c.escaping
	return func(f *frame) value.Value {
		if escaping && f.Autoescape {
			return f.JoinValues(f.evaluate(parts), "", true)
		}
		var few [8]string
		texts, size := few[:0], 0
		for _, part := range parts {
			text := f.Str(part(f))
			texts, size = append(texts, text), size+len(text)+py.ItemSize
		}
		f.Alloc(size)
		return strings.Join(texts, "")
	}
}

func (c *compiler) compare(node *syntax.Compare) expression {
	operands, ops, pos := c.expressions(node.Operands), node.Ops, c.pos(node)
	return func(f *frame) value.Value {
		left := operands[0](f)
		for i, op := range ops {
			right := operands[i+1](f)
			if f.pos = pos; !f.Compare(op, left, right) {
				return false
			}
			left = right
		}
		return true
	}
}

func (c *compiler) choice(node *syntax.Conditional) expression {
	defer func(was bool) { c.conditional = was }(c.conditional)
	c.conditional = true
	holds, then, otherwise := c.condition(node.Test), c.expression(node.Then), c.expression(node.Else)
	if node.Else == nil {
		blank := py.Blank("the inline if was false, and has no else")
		otherwise = func(*frame) value.Value { return blank }
	}
	return func(f *frame) value.Value {
		if holds(f) {
			return then(f)
		}
		return otherwise(f)
	}
}
