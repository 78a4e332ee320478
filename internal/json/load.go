// Package json reads and writes JSON as Python's json module does: keys keep
// their order, integers have no limit, and NaN and Infinity are numbers.
package json

import (
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

const (
	// deepest is about where Python's own reader and writer give up.
	deepest = 1000
	// longestNumber is Python's limit on the digits of an integer.
	longestNumber = 4300
)

// Load reads one JSON value into plain dicts and lists. The last of repeated
// keys wins. where may be nil. Errors are *diag.Error.
func Load(text string, where diag.Locator) (value.Value, error) {
	p := parser{text: strings.TrimPrefix(text, "\ufeff"), where: where, line: 1}
	v, err := p.value(0)
	if err != nil {
		return nil, err
	}
	if p.skipSpace(); p.at < len(p.text) {
		return nil, p.expected("the end of the text")
	}
	return v, nil
}

type parser struct {
	text      string
	where     diag.Locator
	at        int
	line      int
	lineStart int
}

func (p *parser) value(depth int) (value.Value, error) {
	p.skipSpace()
	switch {
	case depth > deepest:
		return nil, diag.Errorf(diag.Limit, p.pos(), "the JSON is nested more than %d deep", deepest)
	case p.take(`"`):
		return p.string()
	case p.take("{"):
		return p.object(depth)
	case p.take("["):
		return p.array(depth)
	case p.take("true"):
		return true, nil
	case p.take("false"):
		return false, nil
	case p.take("null"):
		return nil, nil
	case p.take("NaN"):
		return math.NaN(), nil
	case p.take("Infinity"):
		return math.Inf(1), nil
	case p.take("-Infinity"):
		return math.Inf(-1), nil
	}
	return p.number()
}

func (p *parser) object(depth int) (value.Value, error) {
	d := &value.Dict{}
	return d, p.members("}", func() error {
		pos := p.pos()
		if !p.take(`"`) {
			return p.expected("a key in double quotes")
		}
		key, err := p.string()
		if err != nil {
			return err
		}
		if p.skipSpace(); !p.take(":") {
			return p.expected("':'")
		}
		v, err := p.value(depth + 1)
		d.Put(value.Entry{Key: key, Value: v, Pos: pos})
		return err
	})
}

func (p *parser) array(depth int) (value.Value, error) {
	var items []value.Value
	var places []diag.Pos
	err := p.members("]", func() error {
		if p.where != nil {
			places = append(places, p.pos())
		}
		v, err := p.value(depth + 1)
		items = append(items, v)
		return err
	})
	return value.ListAt(items, places), err
}

// members calls read for each comma-separated member, up to the closing bracket.
func (p *parser) members(closer string, read func() error) error {
	if p.skipSpace(); p.take(closer) {
		return nil
	}
	for {
		p.skipSpace()
		if err := read(); err != nil {
			return err
		}
		if p.skipSpace(); p.take(closer) {
			return nil
		}
		if !p.take(",") {
			return p.expected("',' or '" + closer + "'")
		}
	}
}

func (p *parser) number() (value.Value, error) {
	start := p.at
	p.take("-")
	if !p.take("0") && !p.digits() {
		return nil, p.expected("a value")
	}
	whole := p.at
	if p.take(".") && !p.digits() {
		return nil, p.expected("a digit")
	}
	if p.take("e") || p.take("E") {
		if _ = p.take("+") || p.take("-"); !p.digits() {
			return nil, p.expected("a digit")
		}
	}
	text := p.text[start:p.at]
	if p.at > whole {
		f, _ := strconv.ParseFloat(text, 64) // out of range is infinity, as in Python
		return f, nil
	}
	if n, err := strconv.Atoi(text); err == nil {
		return n, nil
	}
	if len(text) > longestNumber {
		return nil, p.expected("a number of at most " + strconv.Itoa(longestNumber) + " digits")
	}
	n, _ := new(big.Int).SetString(text, 10)
	return value.Int(n), nil
}

func (p *parser) digits() bool {
	start := p.at
	for p.at < len(p.text) && '0' <= p.text[p.at] && p.text[p.at] <= '9' {
		p.at++
	}
	return p.at > start
}

// string reads what follows an opening quote.
func (p *parser) string() (string, error) {
	var unescaped []byte
	for start := p.at; p.at < len(p.text) && p.text[p.at] >= ' '; {
		switch p.text[p.at] {
		case '"':
			p.at++
			return string(unescaped) + p.text[start:p.at-1], nil
		case '\\':
			unescaped = append(unescaped, p.text[start:p.at]...)
			r, ok := p.escape()
			if !ok {
				return "", p.expected(`an escape such as \\, \n or \u00e9`)
			}
			unescaped, start = utf8.AppendRune(unescaped, r), p.at
		default:
			p.at++
		}
	}
	return "", p.expected("a closing quote")
}

func (p *parser) escape() (rune, bool) {
	if p.at+1 < len(p.text) {
		if i := strings.IndexByte(`"\/bfnrt`, p.text[p.at+1]); i >= 0 {
			p.at += 2
			return rune("\"\\/\b\f\n\r\t"[i]), true
		}
	}
	r, ok := p.codeUnit()
	if afterFirst := p.at; ok && utf16.IsSurrogate(r) {
		second, _ := p.codeUnit()
		if r = utf16.DecodeRune(r, second); r == utf8.RuneError {
			p.at = afterFirst
		}
	}
	return r, ok
}

func (p *parser) codeUnit() (rune, bool) {
	rest := p.text[p.at:]
	if len(rest) < len(`\u0000`) || !strings.HasPrefix(rest, `\u`) {
		return 0, false
	}
	n, err := strconv.ParseUint(rest[2:6], 16, 16)
	if err == nil {
		p.at += len(`\u0000`)
	}
	return rune(n), err == nil
}

func (p *parser) take(token string) bool {
	found := strings.HasPrefix(p.text[p.at:], token)
	if found {
		p.at += len(token)
	}
	return found
}

func (p *parser) skipSpace() {
	for ; p.at < len(p.text); p.at++ {
		switch p.text[p.at] {
		case '\n':
			p.line, p.lineStart = p.line+1, p.at+1
		case ' ', '\t', '\r':
		default:
			return
		}
	}
}

func (p *parser) pos() diag.Pos {
	if p.where == nil {
		return diag.Pos{}
	}
	return p.where.Locate(p.line, p.at-p.lineStart+1)
}

func (p *parser) expected(what string) error {
	const shown = 20
	found := "the end of the text"
	if rest := p.text[p.at:]; rest != "" {
		found = value.Repr(strings.ToValidUTF8(rest[:min(len(rest), shown)], ""))
	}
	err := diag.Errorf(diag.Syntax, p.pos(), "invalid JSON: expected %s, found %s", what, found)
	if !err.Pos.Known() {
		err.Msg += " in line " + strconv.Itoa(p.line)
	}
	return err.WithHint("JSON takes double quotes, true, false and null, and has no comments or trailing commas")
}
