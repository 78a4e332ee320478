package jinja

import (
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/jinja/syntax"
	"github.com/brine-project/brine/internal/value"
)

// An Analyst lets templates run on values that are not known. It is compiled
// into a template, so a Language without one pays nothing.
type Analyst interface {
	// Evaluate stands around each expression. The operands' turns come during evaluate.
	Evaluate(t *py.Thread, node syntax.Expr, pos diag.Pos, evaluate func() value.Value) value.Value
	// Branch may replace a value that is about to be tested or looped over.
	Branch(v value.Value) value.Value
	// Spread may replace a value that is about to be unpacked into count names.
	Spread(v value.Value, count int) value.Value
}

// expression compiles a node. A nil node is None.
func (c *compiler) expression(node syntax.Expr) expression {
	evaluate, analyst := c.operation(node), c.template.language.Analyst
	if analyst == nil || node == nil {
		return evaluate
	}
	pos := c.pos(node)
	return func(f *frame) value.Value {
		return analyst.Evaluate(&f.Thread, node, pos, func() value.Value { return evaluate(f) })
	}
}

// branching compiles an expression that decides what runs next.
func (c *compiler) branching(node syntax.Expr) expression {
	evaluate, analyst := c.expression(node), c.template.language.Analyst
	if analyst == nil {
		return evaluate
	}
	return func(f *frame) value.Value { return analyst.Branch(evaluate(f)) }
}

// spreading returns assign, which unpacks a value into count names, as an Analyst needs it.
func (c *compiler) spreading(count int, assign assignment) assignment {
	analyst := c.template.language.Analyst
	if analyst == nil {
		return assign
	}
	return func(f *frame, v value.Value) { assign(f, analyst.Spread(v, count)) }
}
