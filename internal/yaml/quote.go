package yaml

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

func (e *emitter) scalar(n *outNode, inlineKey bool) {
	quote := e.chooseQuote(n, inlineKey)
	if quote != 0 && !n.isText && n.tag == "" {
		e.word("!") // keeps a quoted number a number
	}
	switch quote {
	case 0:
		e.word("")
		e.flowing(n.text, !inlineKey)
	case '\'':
		e.singleQuoted(n.text, !inlineKey)
	case '"':
		e.doubleQuoted(n.text, !inlineKey)
	default:
		e.block(n.text, quote)
	}
}

// chooseQuote returns the style that was asked for, or the next that can carry the text.
func (e *emitter) chooseQuote(n *outNode, inlineKey bool) byte {
	text, inFlow := n.text, e.brackets > 0
	if n.quote == '"' || strings.ContainsFunc(text, e.needsEscape) || hasPair(text, isSpace, isBreak) {
		return '"'
	}
	if n.quote == '|' || n.quote == '>' {
		if text == "" || strings.HasSuffix(text, " ") || inFlow || inlineKey {
			return '"'
		}
		return n.quote
	}
	if n.quote == 0 && canBePlain(text, inFlow) && (!n.isText || classify(text) == textKind) {
		return 0
	}
	if hasPair(text, isBreak, isSpace) {
		return '"'
	}
	return '\''
}

func canBePlain(text string, inFlow bool) bool {
	if text == "" || strings.ContainsFunc(text, isBreak) || inFlow && strings.ContainsAny(text, ",?[]{}:") {
		return false
	}
	startsWithSign := strings.ContainsAny(text[:1], " #,[]{}&*!|>'\"%@`") ||
		strings.ContainsAny(text[:1], "-?") && (len(text) == 1 || text[1] == ' ') ||
		strings.HasPrefix(text, "---") || strings.HasPrefix(text, "...")
	return !startsWithSign && !strings.ContainsAny(text[len(text)-1:], " :") &&
		!strings.Contains(text, ": ") && !strings.Contains(text, " #")
}

func (e *emitter) needsEscape(r rune) bool {
	if r < utf8.RuneSelf {
		return r != '\n' && (r < ' ' || r > '~')
	}
	return !e.AllowUnicode || r < 0xa0 || r == 0xfeff || r > 0xfffd
}

func isSpace(r rune) bool { return r == ' ' }

func isBreak(r rune) bool {
	return r == '\n' || r == '\r' || r == 0x85 || r == 0x2028 || r == 0x2029
}

func hasPair(text string, first, second func(rune) bool) bool {
	afterFirst := false
	for _, r := range text {
		if afterFirst && second(r) {
			return true
		}
		afterFirst = first(r)
	}
	return false
}

func (e *emitter) singleQuoted(text string, mayFold bool) {
	e.word("'")
	e.flowing(strings.ReplaceAll(text, "'", "''"), mayFold)
	e.write("'")
}

// flowing writes plain or single-quoted text, in which a lone space may become
// a line break, and so a real line break takes two.
func (e *emitter) flowing(text string, mayFold bool) {
	afterBreak := false
	for i, r := range text {
		switch {
		case isBreak(r):
			if r == '\n' && !afterBreak {
				e.lineBreak('\n')
			}
			e.lineBreak(r)
		case mayFold && e.foldsAt(text, i) && text[i+1] != ' ':
			e.newLine()
		default:
			if afterBreak {
				e.newLine()
			}
			e.writeRune(r)
		}
		afterBreak = isBreak(r)
	}
	if afterBreak {
		e.newLine()
	}
}

// foldsAt reports whether the line is full and text[i] begins an inner run of spaces.
func (e *emitter) foldsAt(text string, i int) bool {
	return e.column > e.Width && text[i] == ' ' && i > 0 && i < len(text)-1 && text[i-1] != ' '
}

func (e *emitter) doubleQuoted(text string, mayFold bool) {
	e.word(`"`)
	for i, r := range text {
		switch {
		case r == '"' || r == '\\' || isBreak(r) || e.needsEscape(r):
			e.write(escape(r))
		case mayFold && e.foldsAt(text, i):
			e.newLine()
			if text[i+1] == ' ' {
				e.write(`\`)
			}
		default:
			e.writeRune(r)
		}
	}
	e.write(`"`)
}

func escape(r rune) string {
	const named, names = "\x00\a\b\t\n\v\f\r\x1b\"\\\u0085\u00a0\u2028\u2029", `0abtnvfre"\N_LP`
	if i := strings.IndexRune(named, r); i >= 0 {
		return `\` + string(names[utf8.RuneCountInString(named[:i])])
	}
	switch {
	case r <= 0xff:
		return fmt.Sprintf(`\x%02X`, r)
	case r <= 0xffff:
		return fmt.Sprintf(`\u%04X`, r)
	}
	return fmt.Sprintf(`\U%08X`, r)
}

// block writes a literal (|) or folded (>) scalar.
func (e *emitter) block(text string, sign byte) {
	e.blockHeader(text, sign)
	afterBreak, indented := true, true
	for i, r := range text {
		switch {
		case isBreak(r):
			if sign == '>' && r == '\n' && !afterBreak && !indented {
				if next := strings.TrimLeftFunc(text[i:], isBreak); next != "" && next[0] != ' ' {
					e.lineBreak('\n')
				}
			}
			e.lineBreak(r)
		case afterBreak:
			e.newLine()
			e.writeRune(r)
			indented = r == ' '
		case sign == '>' && !indented && r == ' ' && e.column > e.Width && text[i+1] != ' ' && text[i-1] != ' ':
			e.newLine()
		default:
			e.writeRune(r)
		}
		afterBreak = isBreak(r)
	}
}

func (e *emitter) blockHeader(text string, sign byte) {
	e.word(string(sign))
	if first, _ := utf8.DecodeRuneInString(text); first == ' ' || isBreak(first) {
		e.write(strconv.Itoa(e.Indent))
	}
	body := strings.TrimRightFunc(text, isBreak)
	if breaks := utf8.RuneCountInString(text[len(body):]); breaks == 0 {
		e.write("-")
	} else if breaks > 1 || body == "" {
		e.write("+")
		e.openEnded = true
	}
	e.lineBreak('\n')
}
