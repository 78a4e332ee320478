package py

import (
	"strings"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/value"
)

// interpolation is one use of the % operator on a string.
type interpolation struct {
	*Thread
	in      scanner
	operand Value
	args    []Value // not yet used
	escape  bool
}

// percent is Python's format % operand. With escape, what is inserted is made safe in HTML.
func (t *Thread) percent(format string, operand Value, escape bool) string {
	p := interpolation{Thread: t, in: scanner(format), operand: operand, args: []Value{operand}, escape: escape}
	tuple, isTuple := plain(operand).(value.Tuple)
	if isTuple {
		p.args = tuple
	}
	t.Alloc(len(format))
	var b strings.Builder
	for {
		literal, rest, found := strings.Cut(string(p.in), "%")
		b.WriteString(literal)
		if !found {
			break
		}
		p.in = scanner(rest)
		text := p.directive()
		t.Alloc(2 * len(text))
		b.WriteString(text)
	}
	// Python lets anything that takes a subscript go unused, as it might have been meant for %(name)s.
	if _, isText := AsText(operand); len(p.args) > 0 && (isTuple || isText || !IsSubscriptable(operand)) {
		Throw(Errorf("the format string has fewer fields than there are values").
			WithHint("for the remainder of a division, convert the text with '| int' first"))
	}
	return b.String()
}

func (p *interpolation) next() Value {
	if len(p.args) == 0 {
		Throw(Errorf("the format string has more fields than there are values").
			WithHint("put several values in parentheses, and write %%%% for a percent sign"))
	}
	arg := p.args[0]
	p.args = p.args[1:]
	return arg
}

func (p *interpolation) directive() string {
	if p.in.take("%") != 0 {
		return "%"
	}
	if end := closing(string(p.in), '(', ')'); end > 0 {
		p.args, p.in = []Value{p.named(string(p.in[1:end]))}, p.in[end+1:]
	}
	s := p.layout()
	p.in.take("hlL")
	if s.verb = p.in.take("sraciduoxXeEfFgG"); s.verb == 0 {
		Throw(Errorf("the format string has a %% that starts no field").WithHint("write %%%% for a percent sign"))
	}
	arg := p.next()
	switch s.verb {
	case 's', 'r', 'a':
		text := p.convert(arg, s.verb)
		if p.escape && !IsMarkup(arg) {
			text = string(p.Escape(text))
		}
		return p.text(text, s)
	case 'c':
		if char, ok := AsText(arg); ok && utf8.RuneCountInString(char) == 1 {
			return p.text(char, s)
		}
	}
	return p.number(arg, s)
}

func (p *interpolation) named(key string) Value {
	mapping, ok := p.operand.(*value.Dict)
	if !ok {
		Raise("the field %%(%s) needs a dict, not '%s'", key, value.TypeName(Defined(p.operand)))
	}
	return Defined(p.Item(mapping, key))
}

// layout reads the flags, width and precision.
func (p *interpolation) layout() spec {
	rest := strings.TrimLeft(string(p.in), "-+ #0")
	flags := string(p.in)[:len(p.in)-len(rest)]
	p.in = scanner(rest)
	s := spec{width: p.amount(), precision: -1, alternate: strings.Contains(flags, "#")}
	if p.in.take(".") != 0 {
		s.precision = max(p.amount(), 0)
	}
	if strings.Contains(flags, "+") {
		s.sign = '+'
	} else if strings.Contains(flags, " ") {
		s.sign = ' '
	}
	if s.width < 0 || strings.Contains(flags, "-") {
		s.align, s.width = '<', max(s.width, -s.width)
	} else {
		s.zeroPad = strings.Contains(flags, "0")
	}
	return s
}

func (p *interpolation) amount() int {
	if p.in.take("*") == 0 {
		return p.in.count(0)
	}
	n, ok := AsIndex(p.next())
	if !ok {
		Raise("* in a format string needs an integer")
	}
	return n
}

func (p *interpolation) text(text string, s spec) string {
	if s.zeroPad = false; s.align == 0 {
		s.align = '>'
	}
	return p.formatText(text, s)
}

func (p *interpolation) number(arg Value, s spec) string {
	if strings.IndexByte("eEfFgG", s.verb) >= 0 {
		if f, ok := AsFloat(arg); ok {
			return p.formatFloat(f, s)
		}
	}
	if f, ok := arg.(float64); ok && strings.IndexByte("diu", s.verb) >= 0 {
		arg = Truncate(f)
	}
	n, ok := AsBig(arg)
	if !ok {
		Throw(Errorf("%%%c cannot format a value of type '%s'", s.verb, value.TypeName(Defined(arg))).
			WithHint("use %%s, or convert the value with '| int'"))
	}
	s.leastDigits = s.precision
	return p.formatInteger(n, s)
}
