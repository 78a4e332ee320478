package check

import (
	"errors"
	"slices"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/jinja/syntax"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/render/filters"
	"github.com/brine-project/brine/internal/value"
)

// The analyst is a jinja.Analyst: whatever is worked out from an unknown value is unknown too.
type analyst struct {
	// assume is the answer to each unknown condition. An unknown list has one item if it is true, and else none.
	assume  bool
	guessed bool
	made    int
	current *operands
	// lines holds the lines on which a value was unknown.
	lines map[line]bool
	// onBadCall is told of each call that names no function or does not fit it, so that one does not hide the next.
	onBadCall func(error)
}

type line struct {
	file   string
	number int32
}

// operands are what an expression under way has evaluated so far.
type operands struct {
	first   [4]value.Value
	count   int
	unknown bool
	failed  bool
}

func (o *operands) all() []value.Value { return o.first[:min(o.count, len(o.first))] }

func (o *operands) add(v value.Value) {
	if o.count < len(o.first) {
		o.first[o.count] = v
	}
	o.count++
	o.unknown = o.unknown || isUnknown(v)
}

func (a *analyst) unknown() string {
	a.made++
	return unknownWord(a.made)
}

// guess answers a question that only the host could.
func (a *analyst) guess() bool {
	a.guessed = true
	return a.assume
}

// Branch implements jinja.Analyst.
func (a *analyst) Branch(v value.Value) value.Value {
	if !isUnknown(v) {
		return v
	}
	if a.guess() {
		return value.NewList(a.unknown())
	}
	return value.NewList()
}

// Spread implements jinja.Analyst.
func (a *analyst) Spread(v value.Value, count int) value.Value {
	if !isUnknown(v) {
		return v
	}
	items := make(value.Tuple, count)
	for i := range items {
		items[i] = a.unknown()
	}
	return items
}

// Evaluate implements jinja.Analyst.
func (a *analyst) Evaluate(t *py.Thread, node syntax.Expr, pos diag.Pos, evaluate func() value.Value) (v value.Value) {
	outer, own, depth := a.current, &operands{}, t.Depth
	a.current = own
	finished := false
	defer func() {
		a.current = outer
		if !finished {
			outer.failed = true
			if own.failed || t.Depth != depth { // the fault is an operand's, or a macro's
				return
			}
			a.excuse(recover(), node, pos, own)
			outer.failed, v = false, a.unknown()
		}
		if outer.add(v); isUnknown(v) {
			a.lines[line{pos.Source.Name, pos.Line}] = true
		}
	}()
	v = a.settle(node, own, withoutOwnOptions(t, evaluate()))
	finished = true
	return v
}

// withoutOwnOptions gives a template a copy of the job's options, so that it cannot lift the limits on rendering.
// A real minion has more of them.
func withoutOwnOptions(t *py.Thread, v value.Value) value.Value {
	if mapping, ok := v.(*value.Dict); ok && mapping == t.Host.(filters.Host).Job().Opts() {
		return leaveOpen(mapping.Clone())
	}
	return v
}

// settle returns what is really known of an expression that gave v.
func (a *analyst) settle(node syntax.Expr, own *operands, v value.Value) value.Value {
	unknown := own.unknown
	switch node := node.(type) {
	case *syntax.List, *syntax.Tuple, *syntax.Dict:
		return v
	case *syntax.Unary:
		unknown = unknown && node.Op != "not" // which has followed the assumption
	case *syntax.Attr:
		unknown = unknown || py.IsUndefined(v) && mayHave(own.first[0], node.Name)
	case *syntax.Item:
		unknown = unknown || py.IsUndefined(v) && mayHave(own.first[0], own.first[1])
	case *syntax.Compare:
		unknown = unknown || v == slices.Contains(node.Ops, "notin") && holdsUnknownItem(own.first[1])
	case *syntax.Call:
		if slices.Contains([]string{"Macro", "TemplateModule", "loop"}, value.TypeName(own.first[0])) {
			return v
		}
		if method, _ := node.Callee.(*syntax.Attr); method != nil && method.Name == "get" && mayHave(own.first[0], own.first[1]) {
			hasDefault := own.count > 2
			unknown = unknown || !own.first[0].(*value.Dict).Has(own.first[1]) && (!hasDefault || a.guess())
		}
	}
	if text, _ := v.(string); unknown && !hasUnknown(text) {
		return a.unknown()
	}
	return v
}

// holdsUnknownItem reports whether "in" can have missed something.
func holdsUnknownItem(container value.Value) bool {
	if mapping, ok := container.(*value.Dict); ok {
		return mapping.Has(openKey)
	}
	return holdsUnknown(container, 1)
}

// mayHave reports whether owner may have a key that it seems to lack. A slip for one that it has is still a mistake.
func mayHave(owner, key value.Value) bool {
	const shortestSlip = 6
	mapping, _ := owner.(*value.Dict)
	name, _ := key.(string)
	return mapping.Has(openKey) && (len(name) < shortestSlip || diag.Nearest(name, mapping.Names()) == "")
}

// excuse lets an expression's failure go on, unless an unknown value may be the cause.
func (a *analyst) excuse(failure any, node syntax.Expr, pos diag.Pos, own *operands) {
	raised, ok := failure.(py.Exception)
	if !ok || diag.KindOf(raised.Err) == diag.Limit {
		panic(failure)
	}
	if _, lacking := errors.AsType[render.NoFunctionError](raised.Err); lacking {
		a.onBadCall(diag.At(diag.Render, pos, raised.Err))
		return
	}
	const depth = 3
	blurred := own.unknown || !errors.Is(raised.Err, py.ErrUndefined) && holdsUnknown(value.Tuple(own.all()), depth)
	switch {
	case errors.Is(raised.Err, errOpaque):
	case slices.ContainsFunc(own.all(), py.IsUndefined):
		panic(failure)
	case blurred:
	case diag.KindOf(raised.Err) == diag.Argument:
		a.onBadCall(diag.At(diag.Argument, pos, raised.Err))
	default:
		panic(failure)
	}
	if _, isCall := node.(*syntax.Call); isCall { // it may have been a merge into a mapping
		for _, operand := range own.all() {
			if mapping, ok := operand.(*value.Dict); ok {
				leaveOpen(mapping)
			}
		}
	}
}
