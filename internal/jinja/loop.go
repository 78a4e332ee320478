package jinja

import (
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/jinja/syntax"
	"github.com/brine-project/brine/internal/value"
)

// looper runs a compiled loop over some items.
type looper func(f *frame, items value.Value, state *loop) flow

func (c *compiler) forStatement(node *syntax.For) statement {
	over := c.branching(node.Over)
	if !node.Recursive {
		run := c.looper(node)
		return func(f *frame) flow { return run(f, over(f), &loop{}) }
	}
	var run looper
	captured := c.captured
	fn := c.inFunction(c.scope, func(*scope) statement {
		c.captured = captured
		run = c.looper(node)
		return nil
	})
	return func(f *frame) flow {
		var descend func(items value.Value, depth int)
		descend = func(items value.Value, depth int) {
			f.enter()
			run(f.newFrame(fn, f.env, f), items, &loop{depth: depth, recurse: func(items value.Value) value.Value {
				return f.asValue(f.capture(func() { descend(items, depth+1) }))
			}})
			f.leave()
		}
		descend(over(f), 0)
		return onward
	}
}

func (c *compiler) looper(node *syntax.For) looper {
	filter, pos := c.loopFilter(node), c.pos(node)
	var assign assignment
	var body statement
	var self int
	reset := c.inScope(func(s *scope) {
		c.inLoop, self = true, s.declare("loop").slot
		s.declareTarget(node.Target)
		s.declareAssigned(node.Body)
		assign, body = c.target(node.Target), c.statements(node.Body)
	})
	otherwise := c.scoped(node.Else)
	return func(f *frame, items value.Value, state *loop) flow {
		f.Alloc(10 * py.ItemSize)
		f.pos = pos
		state.thread, state.items, state.source = &f.Thread, items, f.Iterate(items)
		if filter != nil {
			state.items, state.source = nil, filter(f, state.source)
		}
		completed := false // Jinja runs the else part unless some pass reached the end of the body
		for next := onward; next != breaking && state.advance(); f.pos = pos {
			reset(f)
			f.assign(self, state)
			assign(f, state.current)
			next = body(f)
			completed = completed || next == onward
		}
		if completed {
			return onward
		}
		return otherwise(f)
	}
}

// loopFilter compiles a loop's condition. It has a scope of its own, as loop.last makes it run ahead of the body.
func (c *compiler) loopFilter(node *syntax.For) func(*frame, py.Iterator) py.Iterator {
	if node.Test == nil {
		return nil
	}
	var assign assignment
	var holds condition
	c.inScope(func(s *scope) {
		s.declareTarget(node.Target)
		assign, holds = c.target(node.Target), c.condition(node.Test)
	})
	return func(f *frame, next py.Iterator) py.Iterator {
		return func() (value.Value, bool) {
			f.Enter()
			defer f.Leave()
			for item, ok := next(); ok; item, ok = next() {
				if assign(f, item); holds(f) {
					return item, true
				}
			}
			return nil, false
		}
	}
}

// loop is the variable of that name.
type loop struct {
	thread            *py.Thread
	items             value.Value // what is looped over, unless it is filtered
	source            py.Iterator
	ahead             []value.Value // taken from source, but not yet reached
	previous, current value.Value
	index, depth      int // index counts from 1, and depth from 0
	lastChanged       value.Value
	recurse           func(items value.Value) value.Value
}

func (l *loop) advance() (ok bool) {
	var item value.Value
	if ok = len(l.ahead) > 0; ok {
		item, l.ahead = l.ahead[0], l.ahead[1:]
	} else if item, ok = l.source(); !ok {
		return false
	}
	l.previous, l.current = l.current, item
	l.index++
	return true
}

func (l *loop) readAhead() bool {
	item, ok := l.source()
	if ok {
		l.ahead = l.thread.Append(l.ahead, item)
	}
	return ok
}

func (l *loop) hasNext() bool { return len(l.ahead) > 0 || l.readAhead() }

// Len implements py.Sized.
func (l *loop) Len() int {
	switch l.items.(type) {
	case *value.List, value.Tuple, py.Range:
		return py.Len(l.items)
	}
	for l.readAhead() {
		l.thread.Step(1)
	}
	return l.index + len(l.ahead)
}

func (l *loop) TypeName() string { return "loop" }
func (l *loop) Repr() string     { return fmt.Sprintf("<LoopContext %d/%d>", l.index, l.Len()) }

func (l *loop) Names() []string {
	return strings.Fields("index index0 revindex revindex0 first last length depth depth0 previtem nextitem cycle changed")
}

func (l *loop) Attr(t *py.Thread, name string) (value.Value, bool) {
	switch name {
	case "index":
		return l.index, true
	case "index0":
		return l.index - 1, true
	case "revindex":
		return l.Len() - l.index + 1, true
	case "revindex0":
		return l.Len() - l.index, true
	case "first":
		return l.index == 1, true
	case "last":
		return !l.hasNext(), true
	case "length":
		return l.Len(), true
	case "depth":
		return l.depth + 1, true
	case "depth0":
		return l.depth, true
	case "previtem":
		if l.index == 1 {
			return t.Absent("there is no previous item"), true
		}
		return l.previous, true
	case "nextitem":
		if !l.hasNext() {
			return t.Absent("there is no next item"), true
		}
		return l.ahead[0], true
	case "cycle":
		return py.Named(name, "*", l.cycle), true
	case "changed":
		return py.Named(name, "*", l.changed), true
	}
	return nil, false
}

func (l *loop) cycle(c *py.Call) value.Value {
	if len(c.Rest) == 0 {
		py.Raise("loop.cycle needs at least one value")
	}
	return c.Rest[(l.index-1)%len(c.Rest)]
}

func (l *loop) changed(c *py.Call) value.Value {
	before := l.lastChanged
	l.lastChanged = value.Tuple(c.Rest)
	return !c.Equal(before, l.lastChanged)
}

// Call implements py.Callable.
func (l *loop) Call(_ *py.Thread, args []value.Value, kwargs *value.Dict) value.Value {
	if l.recurse == nil {
		py.Throw(py.Errorf("this loop cannot be called").WithHint("end its for tag with the word 'recursive'"))
	}
	if len(args) != 1 || kwargs.Len() > 0 {
		py.Raise("loop takes one argument: the items to descend into")
	}
	return l.recurse(args[0])
}
