package syntax

import (
	"math/big"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/value"
)

// longestNumber is where Python, too, stops reading digits: the time grows with their square.
const longestNumber = 4300

func (l *lexer) nextInTag() token {
	if tok, ok := l.endOfTag(); ok {
		l.inside = text
		return tok
	}
	l.moveTo(l.skipSpace(l.at))
	rest := l.input[l.at:]
	if rest == "" {
		panic(l.errorf(l.opened, "this tag is never closed").WithHint("end it with %s", l.owed()))
	}
	tok := token{line: l.line}
	switch first, _ := utf8.DecodeRuneInString(rest); {
	case first >= '0' && first <= '9':
		tok.kind = literal
		tok.text, tok.value = l.number(rest)
	case first == '\'' || first == '"':
		tok.kind = literal
		tok.text, tok.value = l.quoted(rest)
	case first == '_' || unicode.IsLetter(first):
		tok.kind = name
		tok.text = rest[:len(rest)-len(strings.TrimLeftFunc(rest, isNamePart))]
	default:
		tok.kind, tok.text = operator, l.operator(rest, first)
	}
	l.moveTo(l.at + len(tok.text))
	return tok
}

func isNamePart(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || r >= utf8.RuneSelf && unicode.IsMark(r)
}

// owed is what must be written next to close the innermost open thing.
func (l *lexer) owed() string {
	switch {
	case len(l.brackets) > 0:
		return string(l.brackets[len(l.brackets)-1:])
	case l.inside == variableBegin:
		return l.VariableEnd
	}
	return l.BlockEnd
}

// endOfTag consumes the closing delimiter if it comes next. Between brackets it is not one.
func (l *lexer) endOfTag() (token, bool) {
	if len(l.brackets) > 0 {
		return token{}, false
	}
	tok := token{kind: blockEnd, line: l.line}
	end, ok := l.skipSpace(l.at), false
	switch l.inside {
	case variableBegin:
		tok.kind = variableEnd
		end, ok = l.closer(end, l.VariableEnd, false)
	case blockBegin:
		end, ok = l.closer(end, l.BlockEnd, l.TrimBlocks)
	default:
		if ok = end == len(l.input); !ok {
			lastBreak := strings.LastIndexByte(l.input[l.at:end], '\n')
			end, ok = l.at+lastBreak+1, lastBreak >= 0
		}
	}
	if ok {
		l.moveTo(end)
	}
	return tok, ok
}

func (l *lexer) operator(rest string, first rune) string {
	if len(rest) >= 2 {
		switch rest[:2] {
		case "//", "**", "==", "!=", "<=", ">=":
			return rest[:2]
		}
	}
	switch first {
	case '(', '[', '{':
		l.brackets = append(l.brackets, ")]}"[strings.IndexRune("([{", first)])
	case ')', ']', '}':
		if len(l.brackets) == 0 || l.owed() != rest[:1] {
			panic(l.errorf(l.line, "expected '%s', but found '%c'", l.owed(), first).
				WithHint("check the brackets of the tag that starts on line %d", l.opened))
		}
		l.brackets = l.brackets[:len(l.brackets)-1]
	case '+', '-', '*', '/', '%', '~', '<', '>', '=', '.', ':', '|', ',', ';':
	case '&', '!':
		panic(l.errorf(l.line, "unexpected character %q", first).WithHint("Jinja spells its logic 'and', 'or' and 'not'"))
	default:
		panic(l.errorf(l.line, "unexpected character %q", first).
			WithHint("put text in quotes, or close the tag of line %d before it", l.opened))
	}
	return rest[:1]
}

// number reads the literal at the start of s. After a dot it is an index, as in a.0.1, and so never a float.
func (l *lexer) number(s string) (string, value.Value) {
	whole := digits(s, 0, "0123456789")
	if end := floatEnd(s, whole); end > whole && (l.at == 0 || l.input[l.at-1] != '.') {
		f, _ := strconv.ParseFloat(strings.ReplaceAll(s[:end], "_", ""), 64) // too large is infinite, as in Python
		return s[:end], f
	}
	if s[0] == '0' {
		whole = prefixedEnd(s)
	}
	if whole > longestNumber {
		panic(l.errorf(l.line, "this number has more than %d digits", longestNumber).WithHint("put it in quotes"))
	}
	n, _ := new(big.Int).SetString(s[:whole], 0)
	return s[:whole], value.Int(n)
}

// digits returns the end of a run of digits from start, in which single underscores may stand before digits.
func digits(s string, start int, set string) int {
	isDigit := func(i int) bool { return i < len(s) && strings.IndexByte(set, s[i]) >= 0 }
	end := start
	for isDigit(end) || isDigit(end+1) && s[end] == '_' {
		end++
	}
	return end
}

func floatEnd(s string, end int) int {
	run := func(start int) int {
		if start < len(s) && s[start] != '_' {
			if stop := digits(s, start, "0123456789"); stop > start {
				return stop
			}
		}
		return end
	}
	if strings.HasPrefix(s[end:], ".") {
		end = run(end + 1)
	}
	if end+1 < len(s) && s[end]|0x20 == 'e' {
		if s[end+1] == '+' || s[end+1] == '-' {
			return run(end + 2)
		}
		return run(end + 1)
	}
	return end
}

// prefixedEnd returns the end of an integer that starts with 0.
func prefixedEnd(s string) int {
	set := ""
	switch strings.ToLower(s[:min(2, len(s))]) {
	case "0b":
		set = "01"
	case "0o":
		set = "01234567"
	case "0x":
		set = "0123456789abcdefABCDEF"
	}
	if end := digits(s, 2, set); end > 2 {
		return end
	}
	return digits(s, 0, "0")
}

func (l *lexer) quoted(s string) (string, value.Value) {
	for i := 1; i < len(s); i++ {
		switch s[i] {
		case '\\':
			i++
		case s[0]:
			return s[:i+1], l.unescape(l.withNewlines(s[1:i]))
		}
	}
	panic(l.errorf(l.line, "this string is never closed").WithHint("end it with %c", s[0]))
}

func (l *lexer) unescape(s string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	var b strings.Builder
	for {
		plain, escape, found := strings.Cut(s, `\`)
		b.WriteString(plain)
		if !found {
			return b.String()
		}
		s = escape[l.escape(&b, escape):]
	}
}

// escape writes what a backslash followed by s means, and returns how much of s that took.
func (l *lexer) escape(b *strings.Builder, s string) int {
	if i := strings.IndexByte(`abfnrtv\'"`, s[0]); i >= 0 {
		b.WriteByte("\a\b\f\n\r\t\v\\'\""[i])
		return 1
	}
	if octal := s[:min(3, len(s))]; s[0] >= '0' && s[0] <= '7' {
		octal = octal[:len(octal)-len(strings.TrimLeft(octal, "01234567"))]
		code, _ := strconv.ParseUint(octal, 8, 32)
		b.WriteRune(rune(code))
		return len(octal)
	}
	switch s[0] {
	case '\n':
		return 1
	case 'x', 'u', 'U':
		end := 1 + 2<<strings.IndexByte("xuU", s[0])
		code, err := strconv.ParseUint(s[1:min(end, len(s))], 16, 32)
		if err != nil || end > len(s) || code > unicode.MaxRune {
			panic(l.errorf(l.line, `\%c must be followed by %d hexadecimal digits`, s[0], end-1).
				WithHint(`write \\ for a backslash itself`))
		}
		b.WriteRune(rune(code))
		return end
	case 'N':
		panic(l.errorf(l.line, `the escape \N{name} is not supported`).
			WithHint(`write the character itself or its \u code, or \\ for a backslash`))
	}
	b.WriteByte('\\')
	return 0
}
