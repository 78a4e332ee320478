package jinja

import (
	"time"

	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/jinja/syntax"
	"github.com/brine-project/brine/internal/value"
)

func (c *compiler) ifStatement(node *syntax.If) statement {
	defer func(was bool) { c.conditional = was }(c.conditional)
	c.conditional = true
	tests, bodies := make([]condition, len(node.Tests)), make([]statement, len(node.Tests))
	for i, test := range node.Tests {
		tests[i], bodies[i] = c.condition(test), c.statements(node.Bodies[i])
	}
	otherwise := c.statements(node.Else)
	return func(f *frame) flow {
		for i, holds := range tests {
			if holds(f) {
				return bodies[i](f)
			}
		}
		return otherwise(f)
	}
}

func (c *compiler) jump(node *syntax.Jump) statement {
	if !c.inLoop {
		py.Throw(c.errorf(node, "break and continue belong inside a for loop").WithHint("use an if tag to leave part of a template out"))
	}
	if node.Break {
		return func(*frame) flow { return breaking }
	}
	return func(*frame) flow { return continuing }
}

func (c *compiler) with(node *syntax.With) statement {
	values := c.expressions(node.Values)
	var targets []assignment
	var body statement
	reset := c.inScope(func(s *scope) {
		for _, target := range node.Targets {
			s.declareTarget(target)
			targets = append(targets, c.target(target))
		}
		s.declareAssigned(node.Body)
		body = c.statements(node.Body)
	})
	return func(f *frame) flow {
		reset(f)
		for i, evaluate := range values {
			targets[i](f, evaluate(f))
		}
		return body(f)
	}
}

func (c *compiler) autoescape(node *syntax.Autoescape) statement {
	defer func(was bool) { c.escaping = was }(c.escaping)
	enabled := c.condition(node.Enabled)
	c.escaping = true
	body := c.scoped(node.Body)
	return func(f *frame) flow {
		was := f.Autoescape
		f.Autoescape = enabled(f)
		next := body(f)
		f.Autoescape = was
		return next
	}
}

// blockText is the variable through which a block's text reaches its filter. No template can spell it.
const blockText = "block text"

// capture compiles a set block, a filter block, or a tag of CaptureForm.
func (c *compiler) capture(node *syntax.Capture) statement {
	var body statement
	var result expression
	var input int
	reset := c.inScope(func(s *scope) {
		input, c.captured = s.declare(blockText).slot, true
		s.declareAssigned(node.Body)
		body, result = c.statements(node.Body), c.filterInput(node.Filter)
	})
	pos, tag, finish := c.pos(node), c.template.language.Tags[node.Tag].Run, c.captureTarget(node)
	return func(f *frame) (next flow) {
		reset(f)
		mapped := f.mapped
		f.mapped = mapped || tag != nil // a tag may parse the text
		text := f.capture(func() { next = body(f) })
		if f.pos, f.mapped = pos, mapped; next != onward {
			return next
		}
		if tag != nil {
			finish(f, tag.Apply(&f.Thread, text, nil, nil))
		} else {
			f.assign(input, f.asValue(text))
			finish(f, result(f))
		}
		return onward
	}
}

func (c *compiler) captureTarget(node *syntax.Capture) assignment {
	if node.Target != nil {
		return c.target(node.Target)
	}
	return func(f *frame, v value.Value) { f.print(v) }
}

func (c *compiler) labelled(node *syntax.Labelled) statement {
	label, body, tag := c.expression(node.Label), c.statements(node.Body), c.template.language.Tags[node.Tag].Run
	return func(f *frame) flow {
		name, started := label(f), time.Now()
		next := body(f)
		tag.Apply(&f.Thread, name, []value.Value{time.Since(started).Seconds()}, nil)
		return next
	}
}
