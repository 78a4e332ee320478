package yaml

import (
	"strings"

	"github.com/brine-project/brine/internal/value"
)

// byteAt reads the end of the text as the end of a line.
func (p *quick) byteAt(i int) byte {
	if i < len(p.text) {
		return p.text[i]
	}
	return '\n'
}

func (p *quick) peek() byte { return p.byteAt(p.at) }

func (p *quick) blankAt(i int) bool { return p.byteAt(i) == ' ' || p.byteAt(i) == '\n' }

func (p *quick) atDash() bool { return p.peek() == '-' && p.blankAt(p.at+1) }

func (p *quick) skipSpaces() {
	for p.peek() == ' ' {
		p.at++
	}
}

func (p *quick) takeColon() bool {
	if p.skipSpaces(); p.peek() != ':' || !p.blankAt(p.at+1) {
		return false
	}
	p.at++
	return true
}

// restIsBlank moves to the line's next token, and reports whether there is none.
func (p *quick) restIsBlank() bool {
	p.skipSpaces()
	return p.peek() == '\n' || p.peek() == '#' && (p.at == 0 || p.blankAt(p.at-1))
}

// finishLine moves to the first token of a later line; there must be no more on this one.
func (p *quick) finishLine() {
	if !p.restIsBlank() {
		p.giveUp()
	}
	p.findContent()
}

func (p *quick) findContent() {
	for p.restIsBlank() {
		if !p.nextLine() {
			p.indent = -1
			return
		}
	}
	p.indent = p.at - p.lineStart
}

// nextLine moves to the start of the next line, and reports whether there is one.
func (p *quick) nextLine() bool {
	end := strings.IndexByte(p.text[p.at:], '\n')
	if end < 0 {
		p.at = len(p.text)
		return false
	}
	p.at += end + 1
	p.line, p.lineStart = p.line+1, p.at
	return true
}

func (p *quick) scalar(inFlow bool) value.Value {
	p.nodes++
	switch rest := p.text[p.at:]; p.peek() {
	case '\'':
		return p.singleQuoted()
	case '"':
		return p.doubleQuoted()
	case '-', '.':
		if p.atDash() || strings.HasPrefix(rest, "---") || strings.HasPrefix(rest, "...") || inFlow && isFlowSign(p.byteAt(p.at+1)) {
			return p.giveUp()
		}
	case '\n', '?', ':', ',', '[', ']', '{', '}', '#', '&', '*', '!', '|', '>', '%', '@', '`':
		return p.giveUp()
	}
	start, end := p.at, p.at
	for ; p.at < len(p.text); p.at++ {
		c := p.text[p.at]
		if c == '\n' || c == ':' && (p.blankAt(p.at+1) || inFlow && isFlowSign(p.byteAt(p.at+1))) ||
			c == '#' && end < p.at || inFlow && isFlowSign(c) {
			break
		}
		if c != ' ' {
			end = p.at + 1
		}
	}
	return p.plain(p.text[start:end])
}

func isFlowSign(c byte) bool {
	return c == ',' || c == '[' || c == ']' || c == '{' || c == '}' || c == '?'
}

func (p *quick) singleQuoted() value.Value {
	for end := p.at + 1; p.byteAt(end) != '\n'; end++ {
		if p.text[end] != '\'' {
			continue
		}
		if end++; p.byteAt(end) != '\'' {
			text := p.text[p.at+1 : end-1]
			p.at = end
			return strings.ReplaceAll(text, "''", "'")
		}
	}
	return p.giveUp()
}

func (p *quick) doubleQuoted() value.Value {
	var unescaped []byte
	start := p.at + 1
	for end := start; p.byteAt(end) != '\n'; end++ {
		switch p.text[end] {
		case '"':
			p.at = end + 1
			return string(unescaped) + p.text[start:end]
		case '\\':
			i := strings.IndexByte(`"\nt`, p.byteAt(end+1))
			if i < 0 {
				return p.giveUp()
			}
			unescaped = append(append(unescaped, p.text[start:end]...), "\"\\\n\t"[i])
			end++
			start = end + 1
		}
	}
	return p.giveUp()
}

// literal reads a block after "|" or "|-" whose first line is not blank.
func (p *quick) literal(parent int) value.Value {
	p.nodes++
	p.at++
	strip := p.peek() == '-'
	if strip {
		p.at++
	}
	if !p.restIsBlank() || !p.nextLine() {
		return p.giveUp()
	}
	p.skipSpaces()
	margin := p.at - p.lineStart
	if margin <= max(parent, 0) || p.peek() == '\n' {
		return p.giveUp()
	}
	var text strings.Builder
	for more := true; more && (p.at-p.lineStart >= margin || p.peek() == '\n'); p.skipSpaces() {
		from := min(p.lineStart+margin, p.at)
		if p.at == len(p.text) && from < p.at { // spaces end the text
			return p.giveUp()
		}
		more = p.nextLine()
		text.WriteString(p.text[from:p.at])
	}
	p.findContent()
	body := strings.TrimRight(text.String(), "\n")
	if strip || len(body) == text.Len() {
		return body
	}
	return text.String()[:len(body)+1]
}
