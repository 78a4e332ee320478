package syntax

import "slices"

// expressions reads one expression, or several with commas between, which make a tuple.
func (p *parser) expressions(item func() Expr) Expr {
	first := item()
	if !p.tok.is(",") {
		return first
	}
	tuple := &Tuple{Line: first.At(), Items: []Expr{first}}
	for p.accept(",") && !p.endsTuple() {
		tuple.Items = append(tuple.Items, item())
	}
	return tuple
}

func (p *parser) endsTuple() bool {
	return p.tok.kind == blockEnd || p.tok.kind == variableEnd || p.tok.is(")") || p.tok.is("in")
}

func (p *parser) expression() Expr {
	p.descend()
	defer p.ascend()
	e := p.or()
	for p.tok.is("if") {
		choice := &Conditional{Line: p.advance().line, Then: e, Test: p.or()}
		if p.accept("else") {
			choice.Else = p.expression()
		}
		e = choice
	}
	return e
}

// binary reads operands joined by any of ops. All of Jinja's operators, ** too, bind to the left.
func (p *parser) binary(operand func() Expr, ops ...string) Expr {
	left := operand()
	for slices.ContainsFunc(ops, p.tok.is) {
		op := p.advance()
		left = &Binary{Line: op.line, Op: op.text, Left: left, Right: operand()}
	}
	return left
}

func (p *parser) or() Expr      { return p.binary(p.and, "or") }
func (p *parser) and() Expr     { return p.binary(p.not, "and") }
func (p *parser) sum() Expr     { return p.binary(p.concat, "+", "-") }
func (p *parser) product() Expr { return p.binary(p.power, "*", "/", "//", "%") }
func (p *parser) power() Expr   { return p.binary(p.filtered, "**") }

func (p *parser) not() Expr {
	if !p.tok.is("not") {
		return p.comparison()
	}
	p.descend()
	defer p.ascend()
	return &Unary{Line: p.advance().line, Op: "not", Of: p.not()}
}

func (p *parser) comparison() Expr {
	first := p.sum()
	op := p.comparisonOperator()
	if op == "" {
		return first
	}
	chain := &Compare{Line: first.At(), Operands: []Expr{first}}
	for ; op != ""; op = p.comparisonOperator() {
		chain.Ops, chain.Operands = append(chain.Ops, op), append(chain.Operands, p.sum())
	}
	return chain
}

func (p *parser) comparisonOperator() string {
	switch p.tok.text {
	case "==", "!=", "<", "<=", ">", ">=", "in":
		return p.advance().text
	}
	if p.acceptPair("not", "in") {
		return "not in"
	}
	return ""
}

func (p *parser) concat() Expr {
	first := p.product()
	if !p.tok.is("~") {
		return first
	}
	joined := &Concat{Line: first.At(), Parts: []Expr{first}}
	for p.accept("~") {
		joined.Parts = append(joined.Parts, p.product())
	}
	return joined
}

// filtered reads an operand with its filters and tests, which apply after its sign.
func (p *parser) filtered() Expr {
	e := p.signedOperand()
	for {
		switch {
		case p.accept("|"):
			e = p.filter(e)
		case p.accept("is"):
			e = p.test(e)
		case p.tok.is("("):
			e = &Call{Line: p.tok.line, Callee: e, Args: p.arguments()}
		default:
			return e
		}
	}
}

func (p *parser) signedOperand() Expr {
	if !p.tok.is("-") && !p.tok.is("+") {
		return p.postfix(p.primary())
	}
	p.descend()
	defer p.ascend()
	sign := p.advance()
	return &Unary{Line: sign.line, Op: sign.text, Of: p.signedOperand()}
}

func (p *parser) primary() Expr {
	line := p.tok.line
	switch {
	case p.tok.kind == name:
		return word(p.advance())
	case p.tok.kind == literal:
		return p.constant()
	case p.acceptPair("(", ")"):
		return &Tuple{Line: line}
	case p.accept("("):
		inner := p.expressions(p.expression)
		p.expect(")")
		return inner
	case p.accept("["):
		list := &List{Line: line}
		p.commaSeparated("]", func() { list.Items = append(list.Items, p.expression()) })
		return list
	case p.accept("{"):
		dict := &Dict{Line: line}
		p.commaSeparated("}", func() {
			dict.Keys = append(dict.Keys, p.expression())
			p.expect(":")
			dict.Values = append(dict.Values, p.expression())
		})
		return dict
	}
	panic(p.unexpected("a value"))
}

func word(tok token) Expr {
	switch tok.text {
	case "true", "True":
		return &Const{Line: tok.line, Value: true}
	case "false", "False":
		return &Const{Line: tok.line, Value: false}
	case "none", "None":
		return &Const{Line: tok.line}
	}
	return &Name{Line: tok.line, Name: tok.text}
}

// constant reads a literal. Strings that stand side by side are one.
func (p *parser) constant() Expr {
	first := p.advance()
	if s, ok := first.value.(string); ok && p.tok.isString() {
		joined := []byte(s)
		for p.tok.isString() {
			joined = append(joined, p.advance().value.(string)...)
		}
		first.value = string(joined)
	}
	return &Const{Line: first.line, Value: first.value}
}

func (t token) isString() bool {
	_, ok := t.value.(string)
	return ok
}

func (p *parser) postfix(e Expr) Expr {
	for {
		switch line := p.tok.line; {
		case p.accept("."):
			if _, isIndex := p.tok.value.(int); isIndex {
				e = &Item{Line: line, Of: e, Key: p.constant()}
			} else {
				e = &Attr{Line: line, Of: e, Name: p.expectName()}
			}
		case p.accept("["):
			e = p.subscript(line, e)
			p.expect("]")
		case p.tok.is("("):
			e = &Call{Line: line, Callee: e, Args: p.arguments()}
		default:
			return e
		}
	}
}

func (p *parser) subscript(line Line, of Expr) Expr {
	bound := func() Expr {
		if p.tok.is(":") || p.tok.is("]") {
			return nil
		}
		return p.expression()
	}
	start := bound()
	if p.accept(":") {
		slice := &Slice{Line: line, Of: of, Start: start, Stop: bound()}
		if p.accept(":") {
			slice.Step = bound()
		}
		return slice
	}
	if start != nil && !p.tok.is(",") {
		return &Item{Line: line, Of: of, Key: start}
	}
	key := &Tuple{Line: line}
	if start != nil {
		key.Items = []Expr{start}
	}
	for p.accept(",") {
		key.Items = append(key.Items, p.expression())
	}
	return &Item{Line: line, Of: of, Key: key}
}

func (p *parser) arguments() Args {
	var args Args
	p.expect("(")
	p.commaSeparated(")", func() {
		switch {
		case args.Extra != nil:
			panic(p.unexpected("')' after the ** argument"))
		case p.accept("**"):
			args.Extra = p.expression()
		case args.Rest == nil && p.accept("*"):
			args.Rest = p.expression()
		case p.tok.kind == name && p.peek().is("="):
			key := p.advance().text
			p.advance()
			args.Keywords = append(args.Keywords, Keyword{Name: key, Value: p.expression()})
		case args.Rest != nil || args.Keywords != nil:
			panic(p.errorf(p.tok.line, "an argument without a name follows a named or * argument").
				WithHint("give it a name, or move it forward"))
		default:
			args.Positional = append(args.Positional, p.expression())
		}
	})
	return args
}

func (p *parser) dottedName() string {
	dotted := []byte(p.expectName())
	for p.accept(".") {
		dotted = append(append(dotted, '.'), p.expectName()...)
	}
	return string(dotted)
}

func (p *parser) filter(of Expr) Expr {
	filter := &Filter{Line: p.tok.line, Of: of, Name: p.dottedName()}
	if p.tok.is("(") {
		filter.Args = p.arguments()
	}
	return filter
}

// moreFilters reads any further |filter after of, which may be nil.
func (p *parser) moreFilters(of Expr) Expr {
	for p.accept("|") {
		of = p.filter(of)
	}
	return of
}

func (p *parser) test(of Expr) Expr {
	negated := p.accept("not")
	test := &Test{Line: p.tok.line, Of: of, Name: p.dottedName()}
	switch {
	case p.tok.is("("):
		test.Args = p.arguments()
	case p.tok.is("is"):
		panic(p.errorf(p.tok.line, "tests cannot be chained").WithHint("join them with 'and'"))
	case p.tok.is("else") || p.tok.is("or") || p.tok.is("and"):
	case p.tok.kind == name || p.tok.kind == literal || p.tok.is("[") || p.tok.is("{"):
		test.Args.Positional = []Expr{p.postfix(p.primary())}
	}
	if negated {
		return &Unary{Line: test.Line, Op: "not", Of: test}
	}
	return test
}

// target reads what is assigned to: names, perhaps in nested tuples.
func (p *parser) target() Expr {
	target := p.expressions(p.primary)
	p.checkTarget(target, false)
	return target
}

// setTarget reads the target of a set tag, which may also be a namespace's attribute.
func (p *parser) setTarget() Expr {
	target := p.expressions(func() Expr {
		e := p.primary()
		if _, isName := e.(*Name); isName && p.accept(".") {
			return &Attr{Line: e.At(), Of: e, Name: p.expectName()}
		}
		return e
	})
	if p.tok.is("[") || p.tok.is(".") {
		panic(p.errorf(p.tok.line, "set cannot assign to a part of a value").
			WithHint("change a dict with: do name.update({key: value})"))
	}
	p.checkTarget(target, true)
	return target
}

func (p *parser) checkTarget(target Expr, attributes bool) {
	switch target := target.(type) {
	case *Name:
		return
	case *Attr:
		if attributes {
			return
		}
	case *Tuple:
		for _, item := range target.Items {
			p.checkTarget(item, attributes)
		}
		return
	}
	panic(p.errorf(target.At(), "only a name can be assigned to").WithHint("write the name without quotes or braces"))
}
