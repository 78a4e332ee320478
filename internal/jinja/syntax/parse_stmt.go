package syntax

import (
	"maps"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/pytext"
)

// statements reads up to one of the tags in ends, and returns the one that it
// met. Without ends it reads to the end of the file.
func (p *parser) statements(opening token, ends ...string) (body []Stmt, end string) {
	for {
		switch tok := p.advance(); tok.kind {
		case text:
			body = append(body, &Text{Line: tok.line, Text: tok.text, StartsLine: tok.startsLine})
		case variableBegin:
			body = append(body, &Print{Line: tok.line, Value: p.expressions(p.expression)})
			p.expectEnd(variableEnd)
		case blockBegin:
			tag := p.tok
			if slices.Contains(ends, p.expectName()) {
				return body, tag.text
			}
			statement := p.statement(tag)
			if statement == nil {
				panic(p.unknownTag(tag, opening, ends))
			}
			body = append(body, statement)
			p.expectEnd(blockEnd)
		default:
			if len(ends) > 0 {
				panic(p.errorf(opening.line, "this '%s' is never closed", opening.text).
					WithHint("add %s %s %s", p.BlockStart, ends[0], p.BlockEnd))
			}
			return body, ""
		}
	}
}

// body reads the end of the current tag, and then the statements that it encloses.
func (p *parser) body(opening token, ends ...string) ([]Stmt, string) {
	p.descend()
	defer p.ascend()
	p.accept(":")
	p.expectEnd(blockEnd)
	return p.statements(opening, ends...)
}

// enclosed reads a body that ends with "end" and the opening tag's name.
func (p *parser) enclosed(opening token) []Stmt {
	body, _ := p.body(opening, "end"+opening.text)
	return body
}

func (p *parser) unknownTag(tag, opening token, ends []string) *diag.Error {
	known := strings.Fields("if for set do print with macro call filter block extends include import from break continue raw autoescape")
	known = slices.Concat(ends, known, slices.Sorted(maps.Keys(p.tags)))
	err := p.errorf(tag.line, "unknown tag '%s'", tag.text).WithHint("to print a value, write it between %s and %s", p.VariableStart, p.VariableEnd)
	if strings.HasPrefix(tag.text, "end") || tag.text == "else" || tag.text == "elif" {
		err = p.errorf(tag.line, "unexpected '%s'", tag.text).WithHint("nothing is open here; remove it")
		if len(ends) > 0 {
			err = err.WithHint("the '%s' of line %d needs its '%s' first", opening.text, opening.line, ends[0])
		}
	}
	return err.Suggest(tag.text, known)
}

// statement reads what follows the tag's name, or returns nil when there is no such tag.
func (p *parser) statement(tag token) Stmt {
	switch line := tag.line; tag.text {
	case "if":
		return p.ifStatement(tag)
	case "for":
		return p.forStatement(tag)
	case "set":
		return p.set(tag)
	case "do":
		return &Do{Line: line, Value: p.expressions(p.expression)}
	case "print":
		return p.print(line)
	case "break", "continue":
		return &Jump{Line: line, Break: tag.text == "break"}
	case "with":
		return p.with(tag)
	case "autoescape":
		return &Autoescape{Line: line, Enabled: p.expression(), Body: p.enclosed(tag)}
	case "filter":
		return &Capture{Line: line, Filter: p.moreFilters(p.filter(nil)), Body: p.enclosed(tag)}
	case "macro":
		return &Macro{Line: line, Name: p.expectName(), Params: p.parameters(), Body: p.enclosed(tag)}
	case "call":
		return p.callBlock(tag)
	case "block":
		return p.block(tag)
	case "extends":
		return &Extends{Line: line, Template: p.expression()}
	case "include":
		return &Include{Line: line, Template: p.expression(), IgnoreMissing: p.acceptPair("ignore", "missing"), WithContext: p.context(true)}
	case "import":
		return p.importStatement(line, "")
	case "from":
		return p.fromImport(line)
	}
	return p.customTag(tag)
}

func (p *parser) customTag(tag token) Stmt {
	custom, ok := p.tags[tag.text]
	switch {
	case !ok:
		return nil
	case custom.Form == ImportForm:
		return p.importStatement(tag.line, tag.text)
	}
	p.expect("as")
	if custom.Form == CaptureForm {
		capture := &Capture{Line: tag.line, Tag: tag.text, Target: p.target()}
		capture.Body, _ = p.body(tag, custom.End)
		return capture
	}
	labelled := &Labelled{Line: tag.line, Tag: tag.text, Label: p.expression()}
	labelled.Body, _ = p.body(tag, custom.End)
	return labelled
}

func (p *parser) ifStatement(tag token) Stmt {
	choice := &If{Line: tag.line}
	end := "elif"
	for end == "elif" {
		choice.Tests = append(choice.Tests, p.expressions(p.or))
		var body []Stmt
		body, end = p.body(tag, "endif", "elif", "else")
		choice.Bodies = append(choice.Bodies, body)
	}
	if end == "else" {
		if p.tok.is("if") {
			panic(p.unexpected("the end of the tag").WithHint("write 'elif'"))
		}
		choice.Else = p.enclosed(tag)
	}
	return choice
}

func (p *parser) forStatement(tag token) Stmt {
	loop := &For{Line: tag.line, Target: p.target()}
	p.expect("in")
	loop.Over = p.expressions(p.or)
	if p.accept("if") {
		loop.Test = p.expression()
	}
	loop.Recursive = p.accept("recursive")
	var end string
	if loop.Body, end = p.body(tag, "endfor", "else"); end == "else" {
		loop.Else = p.enclosed(tag)
	}
	return loop
}

func (p *parser) set(tag token) Stmt {
	target := p.setTarget()
	if p.accept("=") {
		return &Set{Line: tag.line, Target: target, Value: p.expressions(p.expression)}
	}
	return &Capture{Line: tag.line, Target: target, Filter: p.moreFilters(nil), Body: p.enclosed(tag)}
}

// print reads the print tag, which puts its values side by side.
func (p *parser) print(line Line) Stmt {
	values := &Concat{Line: line}
	for p.tok.kind != blockEnd {
		if len(values.Parts) > 0 {
			p.expect(",")
		}
		values.Parts = append(values.Parts, p.expression())
	}
	return &Print{Line: line, Value: values}
}

func (p *parser) with(tag token) Stmt {
	with := &With{Line: tag.line}
	for p.tok.kind != blockEnd {
		if len(with.Targets) > 0 {
			p.expect(",")
		}
		with.Targets = append(with.Targets, p.target())
		p.expect("=")
		with.Values = append(with.Values, p.expression())
	}
	with.Body = p.enclosed(tag)
	return with
}

func (p *parser) parameters() []Keyword {
	var params []Keyword
	p.expect("(")
	p.commaSeparated(")", func() {
		if p.tok.is("*") || p.tok.is("**") {
			panic(p.unexpected("a name").WithHint("a macro finds further arguments in varargs and kwargs, without declaring them"))
		}
		param := Keyword{Name: p.expectName()}
		if p.accept("=") {
			param.Value = p.expression()
		} else if len(params) > 0 && params[len(params)-1].Value != nil {
			panic(p.errorf(p.tok.line, "the parameter '%s' has no default, but follows one that has", param.Name).
				WithHint("give it a default, or move it forward"))
		}
		params = append(params, param)
	})
	return params
}

func (p *parser) callBlock(tag token) Stmt {
	caller := &Macro{Line: tag.line, Name: "caller"}
	if p.tok.is("(") {
		caller.Params = p.parameters()
	}
	call, ok := p.expression().(*Call)
	if !ok {
		panic(p.errorf(tag.line, "the call tag needs a call").WithHint("write the macro's name with parentheses"))
	}
	caller.Body = p.enclosed(tag)
	return &CallBlock{Line: tag.line, Call: call, Caller: caller}
}

func (p *parser) block(tag token) Stmt {
	block := &Block{Line: tag.line, Name: p.expectName(), Scoped: p.accept("scoped"), Required: p.accept("required")}
	if p.tok.is("-") {
		panic(p.errorf(tag.line, "a block's name cannot contain a hyphen").WithHint("use an underscore"))
	}
	block.Body = p.enclosed(tag)
	p.accept(block.Name)
	if block.Required && slices.ContainsFunc(block.Body, isContent) {
		panic(p.errorf(tag.line, "the required block '%s' has content", block.Name).
			WithHint("leave only comments and whitespace in it"))
	}
	return block
}

func isContent(s Stmt) bool {
	t, ok := s.(*Text)
	return !ok || strings.TrimFunc(t.Text, pytext.IsSpace) != ""
}

// context reads an optional "with context" or "without context".
func (p *parser) context(byDefault bool) bool {
	return p.acceptPair("with", "context") || !p.acceptPair("without", "context") && byDefault
}

func (p *parser) importStatement(line Line, tag string) Stmt {
	statement := &Import{Line: line, Tag: tag, Template: p.expression()}
	p.expect("as")
	statement.Target, statement.WithContext = p.expectName(), p.context(false)
	return statement
}

func (p *parser) fromImport(line Line) Stmt {
	statement := &Import{Line: line, Template: p.expression()}
	p.expect("import")
	for more := true; more && (p.tok.kind != name || !p.peek().is("context")); more = p.accept(",") {
		alias := Alias{Name: p.expectName()}
		if strings.HasPrefix(alias.Name, "_") {
			panic(p.errorf(line, "'%s' cannot be imported", alias.Name).WithHint("names that start with an underscore are private"))
		}
		if alias.Local = alias.Name; p.accept("as") {
			alias.Local = p.expectName()
		}
		statement.Names = append(statement.Names, alias)
	}
	statement.WithContext = p.context(false)
	return statement
}
