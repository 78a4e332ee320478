package jinja

import (
	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/jinja/syntax"
	"github.com/brine-project/brine/internal/value"
)

// block is one template's version of a block.
type block struct {
	*function
	super    *variable
	required bool
}

// addBlocks puts t's blocks behind those of its children.
func (e *environment) addBlocks(t *Template) {
	for name, b := range t.blocks {
		if e.blocks == nil {
			e.blocks = map[string][]*block{}
		}
		e.blocks[name] = append(e.blocks[name], b)
	}
}

func (c *compiler) extendsStatement(node *syntax.Extends) statement {
	if !c.scope.topLevel {
		py.Throw(c.errorf(node, "extends is inside a loop, macro or block").WithHint("move it to the top of the template"))
	}
	c.extends = true
	parent := c.expression(node.Template)
	return func(f *frame) flow {
		if f.env.parent != nil {
			py.Throw(py.Errorf("the template already extends %s", f.env.parent.source.Name).WithHint("a template has one parent at most"))
		}
		f.env.parent = py.Must(f.load(parent(f)))
		f.Step(len(f.env.parent.blocks))
		f.env.addBlocks(f.env.parent)
		return onward
	}
}

func (c *compiler) block(node *syntax.Block) statement {
	name, scoped, s, b := node.Name, node.Scoped, c.scope, &block{required: node.Required}
	if c.template.blocks[name] != nil {
		py.Throw(c.errorf(node, "the block '%s' is defined twice", name).WithHint("print it again with self.%s()", name))
	}
	if c.template.blocks == nil {
		c.template.blocks = map[string]*block{}
	}
	c.template.blocks[name] = b
	b.function = c.inFunction(nil, func(s *scope) statement {
		b.super = s.declare("super")
		s.declareAssigned(node.Body)
		return c.statements(node.Body)
	})
	return func(f *frame) flow {
		env := f.env
		if b.required && len(env.blocks[name]) < 2 {
			py.Throw(py.Errorf("the required block '%s' is not filled in", name).WithHint("define it in a template that extends this one"))
		}
		if scoped {
			env = f.derive(s)
			env.blocks = f.env.blocks
		}
		(&blockVersion{f.render, env, name, 0}).write()
		return onward
	}
}

// blockVersion is a block as super and self give it. Version 0 is the last child's.
type blockVersion struct {
	render  *render
	env     *environment
	name    string
	version int
}

func (v *blockVersion) write() {
	b := v.env.blocks[v.name][v.version]
	f := v.render.newFrame(b.function, v.env, nil)
	if b.super.read {
		f.assign(b.super.slot, v.super())
	}
	f.enter()
	b.body(f)
	f.leave()
}

func (v *blockVersion) super() value.Value {
	if v.version+1 == len(v.env.blocks[v.name]) {
		return v.render.Absent("no parent template has a block '" + v.name + "'")
	}
	return &blockVersion{v.render, v.env, v.name, v.version + 1}
}

func (v *blockVersion) TypeName() string { return "BlockReference" }
func (v *blockVersion) Repr() string     { return "<BlockReference " + value.Repr(v.name) + ">" }

func (v *blockVersion) Attr(_ *py.Thread, name string) (value.Value, bool) {
	switch name {
	case "super":
		return v.super(), true
	case "name":
		return v.name, true
	}
	return nil, false
}

// Call implements py.Callable.
func (v *blockVersion) Call(t *py.Thread, args []value.Value, kwargs *value.Dict) value.Value {
	if len(args)+kwargs.Len() > 0 || t != &v.render.Thread {
		py.Raise("a block takes no arguments, and can be called only by its own template")
	}
	return v.render.asValue(v.render.capture(v.write))
}

// templateSelf is the variable self, whose attributes are the blocks.
type templateSelf struct{ frame *frame }

func (s templateSelf) TypeName() string { return "TemplateReference" }
func (s templateSelf) Repr() string     { return "<TemplateReference None>" }

func (s templateSelf) Attr(_ *py.Thread, name string) (value.Value, bool) {
	return &blockVersion{s.frame.render, s.frame.env, name, 0}, len(s.frame.env.blocks[name]) > 0
}
