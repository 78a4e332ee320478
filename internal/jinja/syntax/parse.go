package syntax

import (
	"github.com/brine-project/brine/internal/diag"
)

// Parse reads a template. Tags are the statements that it may use besides
// Jinja's, and nesting is how deep statements and brackets may go. An error is a *diag.Error.
func Parse(source *diag.Source, options Options, tags map[string]Tag, nesting int) (body []Stmt, err error) {
	defer func() {
		switch problem := recover().(type) {
		case nil:
		case *diag.Error:
			err = problem
		default:
			panic(problem)
		}
	}()
	p := &parser{lexer: newLexer(source, options), tags: tags, nesting: nesting}
	p.advance()
	body, _ = p.statements(token{})
	return body, nil
}

// parser descends recursively, and like the lexer panics on the first mistake.
type parser struct {
	*lexer
	tags           map[string]Tag
	tok            token
	ahead          []token // the token after tok, once peeked at
	depth, nesting int
}

func (p *parser) advance() token {
	consumed := p.tok
	if len(p.ahead) > 0 {
		p.tok, p.ahead = p.ahead[0], p.ahead[:0]
	} else {
		p.tok = p.next()
	}
	return consumed
}

func (p *parser) peek() token {
	if len(p.ahead) == 0 {
		p.ahead = append(p.ahead, p.next())
	}
	return p.ahead[0]
}

// is reports whether the token is the given word or operator.
func (t token) is(word string) bool { return t.text == word && (t.kind == name || t.kind == operator) }

func (t token) describe() string {
	switch t.kind {
	case endOfFile:
		return "the end of the file"
	case blockEnd, variableEnd:
		return "the end of the tag"
	case literal:
		const longest = 40
		if runes := []rune(t.text); len(runes) > longest {
			return string(runes[:longest]) + "..."
		}
		return t.text
	}
	return "'" + t.text + "'"
}

func (p *parser) accept(word string) bool {
	found := p.tok.is(word)
	if found {
		p.advance()
	}
	return found
}

func (p *parser) acceptPair(first, second string) bool {
	return p.tok.is(first) && p.peek().is(second) && p.accept(first) && p.accept(second)
}

func (p *parser) expect(word string) {
	if !p.accept(word) {
		panic(p.unexpected("'" + word + "'"))
	}
}

func (p *parser) expectName() string {
	if p.tok.kind != name {
		panic(p.unexpected("a name"))
	}
	return p.advance().text
}

func (p *parser) expectEnd(end kind) {
	if p.tok.kind != end {
		panic(p.unexpected("the end of the tag"))
	}
	p.advance()
}

func (p *parser) unexpected(wanted string) *diag.Error {
	err := p.errorf(p.tok.line, "expected %s, but found %s", wanted, p.tok.describe())
	switch {
	case p.tok.is("="):
		return err.WithHint("compare with ==, and assign with the set tag")
	case p.tok.is("{") || p.tok.is("}"):
		return err.WithHint("inside a tag, write a variable without braces; join text with ~")
	case p.tok.line != p.opened:
		return err.WithHint("look for a missing comma, quote or bracket in the tag that starts on line %d", p.opened)
	}
	return err.WithHint("look for a missing comma, quote, operator or value")
}

func (p *parser) descend() {
	if p.depth++; p.depth > p.nesting {
		panic(diag.Exceeded(p.source.Locate(int(p.tok.line), 0), "the template is nested too deeply", "max_nesting", p.nesting))
	}
}

func (p *parser) ascend() { p.depth-- }

// commaSeparated reads items up to and including closer. A comma may follow the last one.
func (p *parser) commaSeparated(closer string, item func()) {
	for !p.accept(closer) {
		item()
		if !p.accept(",") && !p.tok.is(closer) {
			panic(p.unexpected("',' or '" + closer + "'"))
		}
	}
}
