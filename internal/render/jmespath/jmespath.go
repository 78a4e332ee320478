// Package jmespath evaluates JMESPath, the language of the filter json_query.
// It works on Python's values, so dicts keep their order and integers stay
// integers, and it raises errors as package py does.
package jmespath

import (
	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/value"
)

// Search applies an expression to data.
func Search(t *py.Thread, expression string, data py.Value) py.Value {
	t.AllocEach(len(expression), 4*py.ItemSize)
	p := &parser{Thread: t, rest: expression}
	p.advance()
	q := p.expression(0)
	p.expect(end)
	return q(data)
}

// query is a compiled expression.
type query func(current py.Value) py.Value

func identity(current py.Value) py.Value { return current }

// parser compiles by operator precedence, as the specification's own grammar is meant to be read.
type parser struct {
	*py.Thread
	tok  token
	rest string
}

// How tightly operators bind. A projection ends at one that is weaker than projecting.
const (
	piping = 1 + iota
	either
	both
	comparing
	flattening
	projecting
	filtering
	selecting
	negating
	indexing
)

func strength(kind string) int {
	switch kind {
	case "|":
		return piping
	case "||":
		return either
	case "&&":
		return both
	case "==", "!=", "<", "<=", ">", ">=":
		return comparing
	case "[]":
		return flattening
	case "[?":
		return filtering
	case ".":
		return selecting
	case "[":
		return indexing
	}
	return 0
}

func (p *parser) advance() token {
	consumed := p.tok
	p.tok, p.rest = scan(p.rest)
	return consumed
}

func (p *parser) accept(kind string) bool {
	found := p.tok.kind == kind
	if found {
		p.advance()
	}
	return found
}

func (p *parser) expect(kind string) {
	if !p.accept(kind) {
		panic(mistake("has %s where %s should be", p.tok.kind, kind))
	}
}

// expression reads operators that are stronger than weakest. Each nests the query one level deeper.
func (p *parser) expression(weakest int) query {
	p.Enter()
	q, levels := p.operand(), 1
	for ; strength(p.tok.kind) > weakest; levels++ {
		p.Enter()
		q = p.operator(q)
	}
	for range levels {
		p.Leave()
	}
	return func(current py.Value) py.Value {
		p.Step(1)
		return q(current)
	}
}

func (p *parser) operand() query {
	if p.tok.kind == "[]" || p.tok.kind == "[?" {
		return p.operator(identity)
	}
	switch tok := p.advance(); tok.kind {
	case literal:
		return func(py.Value) py.Value { return tok.value }
	case word, quotedWord:
		name := tok.value.(string)
		if tok.kind == word && p.accept("(") {
			return p.call(name)
		}
		return func(current py.Value) py.Value { d, _ := current.(*value.Dict); return d.Get(name) }
	case "@":
		return identity
	case "*":
		return p.projection(identity, p.valuesOf, projecting)
	case "!":
		operand := p.expression(negating)
		return func(current py.Value) py.Value { return !isTrue(operand(current)) }
	case "&":
		reference := &expressionReference{p.expression(0)}
		return func(py.Value) py.Value { return reference }
	case "(":
		inner := p.expression(0)
		p.expect(")")
		return inner
	case "{":
		return p.dictOf()
	case "[":
		if next, _ := scan(p.rest); p.tok.kind == number || p.tok.kind == ":" || p.tok.kind == "*" && next.kind == "]" {
			return p.subscript(identity)
		}
		return p.listOf()
	default:
		panic(mistake("has %s where a value should be", tok.kind))
	}
}

func (p *parser) operator(left query) query {
	op := p.advance().kind
	switch op {
	case ".":
		if p.accept("*") {
			return p.projection(left, p.valuesOf, selecting)
		}
		return then(left, p.afterDot(selecting))
	case "[":
		return p.subscript(left)
	case "[]":
		return p.projection(left, p.flattened, flattening)
	case "[?":
		return p.filter(left)
	case "|":
		return then(left, p.expression(piping))
	}
	right := p.expression(strength(op))
	return func(current py.Value) py.Value {
		a := left(current)
		if strength(op) == comparing {
			return p.compare(op, a, right(current))
		}
		if isTrue(a) == (op == "||") {
			return a
		}
		return right(current)
	}
}

func then(first, second query) query {
	return func(current py.Value) py.Value { return second(first(current)) }
}

func (p *parser) afterDot(weakest int) query {
	switch {
	case p.accept("["):
		return p.listOf()
	case p.accept("{"):
		return p.dictOf()
	case p.tok.kind == word || p.tok.kind == quotedWord || p.tok.kind == "*":
		return p.expression(weakest)
	}
	panic(mistake("has %s after a dot", p.tok.kind))
}

// subscript reads an index, a slice or *, after the opening bracket.
func (p *parser) subscript(left query) query {
	if p.accept("*") {
		p.expect("]")
		return p.projection(left, value.Sequence, projecting)
	}
	var bounds [3]py.Value
	colons := 0
	for more := true; more; colons++ {
		if p.tok.kind == number {
			bounds[colons] = p.advance().value
		}
		more = colons < 2 && p.accept(":")
	}
	p.expect("]")
	if colons > 1 {
		return p.projection(left, func(v py.Value) ([]py.Value, bool) {
			if _, ok := value.Sequence(v); !ok {
				return nil, false
			}
			return value.Sequence(p.Slice(v, bounds[0], bounds[1], bounds[2]))
		}, projecting)
	}
	return func(current py.Value) py.Value {
		items, _ := value.Sequence(left(current))
		if item := p.Item(value.Tuple(items), bounds[0]); !py.IsUndefined(item) {
			return item
		}
		return nil
	}
}

func (p *parser) filter(left query) query {
	holds := p.expression(0)
	p.expect("]")
	return p.projection(left, func(v py.Value) (kept []py.Value, ok bool) {
		items, ok := value.Sequence(v)
		for _, item := range items {
			if isTrue(holds(item)) {
				kept = append(kept, item)
			}
		}
		return kept, ok
	}, filtering)
}

// projection applies what follows to each element of left's result, and drops the nulls.
func (p *parser) projection(left query, elements func(py.Value) ([]py.Value, bool), weakest int) query {
	each := identity
	if p.accept(".") {
		each = p.afterDot(weakest)
	} else if strength(p.tok.kind) >= projecting {
		each = p.expression(weakest)
	}
	return func(current py.Value) py.Value {
		items, ok := elements(left(current))
		if !ok {
			return nil
		}
		p.Step(len(items))
		var results []py.Value
		for _, item := range items {
			if result := each(item); result != nil {
				results = p.Append(results, result)
			}
		}
		return value.NewList(results...)
	}
}

func (p *parser) valuesOf(v py.Value) (values []py.Value, ok bool) {
	d, ok := v.(*value.Dict)
	for _, item := range d.All() {
		values = p.Append(values, item)
	}
	return values, ok
}

func (p *parser) flattened(v py.Value) (flat []py.Value, ok bool) {
	items, ok := value.Sequence(v)
	for _, item := range items {
		inner, isList := value.Sequence(item)
		if !isList {
			inner = []py.Value{item}
		}
		for _, each := range inner {
			flat = p.Append(flat, each)
		}
	}
	return flat, ok
}

func (p *parser) expressions(closer string) []query {
	var queries []query
	for more := p.tok.kind != ")"; more; more = p.accept(",") {
		queries = append(queries, p.expression(0))
	}
	p.expect(closer)
	return queries
}

func (p *parser) apply(queries []query, current py.Value) (results []py.Value) {
	for _, q := range queries {
		results = p.Append(results, q(current))
	}
	return results
}

func (p *parser) listOf() query {
	items := p.expressions("]")
	return func(current py.Value) py.Value {
		if current == nil {
			return nil
		}
		return value.NewList(p.apply(items, current)...)
	}
}

func (p *parser) dictOf() query {
	var keys []py.Value
	var values []query
	for more := true; more; more = p.accept(",") {
		if keys = append(keys, p.tok.value); !p.accept(quotedWord) {
			p.expect(word)
		}
		p.expect(":")
		values = append(values, p.expression(0))
	}
	p.expect("}")
	return func(current py.Value) py.Value {
		if current == nil {
			return nil
		}
		d := p.NewDict(len(keys))
		for i, v := range p.apply(values, current) {
			d.Set(keys[i], v)
		}
		return d
	}
}

// isTrue differs from Python: zero is true.
func isTrue(v py.Value) bool { return typeOf(v) == "number" || value.Truthy(v) }

func (p *parser) compare(op string, a, b py.Value) py.Value {
	if op == "==" || op == "!=" {
		return (typeOf(a) == typeOf(b) && p.Equal(a, b)) == (op == "==")
	}
	if kind := typeOf(a); kind != typeOf(b) || kind != "number" && kind != "string" {
		return nil
	}
	return p.Compare(op, a, b)
}
