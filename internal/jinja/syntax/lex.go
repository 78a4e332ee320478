package syntax

import (
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/pytext"
	"github.com/brine-project/brine/internal/value"
)

type kind uint8

const (
	endOfFile kind = iota
	text
	blockBegin
	blockEnd
	variableBegin
	variableEnd
	name
	operator
	literal

	// These open a stretch of the template, but never reach the parser.
	commentBegin
	lineStatementBegin
	lineCommentBegin
)

type token struct {
	kind       kind
	startsLine bool
	line       Line
	text       string
	value      value.Value // of a literal
}

// lexer cuts a template into tokens on demand. It panics with a *diag.Error, which Parse recovers.
type lexer struct {
	Options
	source   *diag.Source
	input    string
	at       int
	line     Line
	starters [256]bool // the first bytes of the opening delimiters
	inside   kind      // the opener of the tag being read, or text
	opened   Line      // where that tag began
	brackets []byte    // the closing brackets that are still owed
	pending  *opener   // found at the end of the text token just returned
}

// opener is an opening delimiter with its whitespace control.
type opener struct {
	kind       kind
	start, end int
	sign       byte
}

func newLexer(source *diag.Source, options Options) *lexer {
	l := &lexer{Options: options.withDefaults(), source: source, input: source.Text, line: 1, inside: text}
	if strings.Contains(l.input, "\r") {
		l.input = strings.ReplaceAll(strings.ReplaceAll(l.input, "\r\n", "\n"), "\r", "\n")
	}
	if !l.KeepTrailingNewline {
		l.input = strings.TrimSuffix(l.input, "\n")
	}
	for _, start := range []string{l.BlockStart, l.VariableStart, l.CommentStart, l.LineStatementPrefix, l.LineCommentPrefix} {
		if start != "" {
			l.starters[start[0]] = true
		}
	}
	return l
}

func (l *lexer) errorf(line Line, format string, args ...any) *diag.Error {
	return diag.Errorf(diag.Syntax, l.source.Locate(int(line), 0), format, args...)
}

func (l *lexer) next() token {
	for l.inside == text {
		var tok token
		switch {
		case l.pending != nil:
			tok = l.open()
		case l.at == len(l.input):
			return token{kind: endOfFile, line: l.line}
		default:
			l.pending = l.findOpener()
			tok = l.textBefore(l.pending)
		}
		if tok.kind != text || tok.text != "" {
			return tok
		}
	}
	return l.nextInTag()
}

func (l *lexer) moveTo(offset int) {
	l.line += Line(strings.Count(l.input[l.at:offset], "\n"))
	l.at = offset
}

func (l *lexer) findOpener() *opener {
	for i := l.at; i < len(l.input); i++ {
		if l.starters[l.input[i]] {
			if found, ok := l.openerAt(i); ok {
				return l.signed(found)
			}
		}
	}
	return nil
}

// openerAt returns the opener whose delimiter is at offset i: of several, the earliest and then the longest.
func (l *lexer) openerAt(i int) (best opener, found bool) {
	consider := func(k kind, delimiter string) {
		if delimiter == "" || !strings.HasPrefix(l.input[i:], delimiter) {
			return
		}
		o := opener{kind: k, start: i, end: i + len(delimiter)}
		if k == lineStatementBegin || k == lineCommentBegin {
			o.start = l.at + len(strings.TrimRight(l.input[l.at:i], " \t\v"))
		}
		if k == lineStatementBegin && !l.startsLine(o.start) {
			return
		}
		if !found || o.start < best.start || o.start == best.start && o.end > best.end {
			best, found = o, true
		}
	}
	consider(variableBegin, l.VariableStart)
	consider(blockBegin, l.BlockStart)
	consider(commentBegin, l.CommentStart)
	consider(lineStatementBegin, l.LineStatementPrefix)
	consider(lineCommentBegin, l.LineCommentPrefix)
	return best, found
}

func (l *lexer) signed(o opener) *opener {
	if o.end < len(l.input) && (l.input[o.end] == '-' || l.input[o.end] == '+') {
		o.sign = l.input[o.end]
		o.end++
	}
	return &o
}

func (l *lexer) startsLine(offset int) bool { return offset == 0 || l.input[offset-1] == '\n' }

// textBefore consumes the text up to o, or to the end when o is nil, and strips what o asks for.
func (l *lexer) textBefore(o *opener) token {
	tok := token{kind: text, line: l.line, startsLine: l.startsLine(l.at), text: l.input[l.at:]}
	if o != nil {
		tok.text = l.input[l.at:o.start]
	}
	l.moveTo(l.at + len(tok.text))
	switch {
	case o == nil:
	case o.sign == '-':
		tok.text = strings.TrimRightFunc(tok.text, pytext.IsSpace)
	case o.sign == 0 && l.LstripBlocks && o.kind != variableBegin:
		lastLine := strings.LastIndexByte(tok.text, '\n') + 1
		if (lastLine > 0 || tok.startsLine) && strings.TrimLeftFunc(tok.text[lastLine:], pytext.IsSpace) == "" {
			tok.text = tok.text[:lastLine]
		}
	}
	tok.text = l.withNewlines(tok.text)
	return tok
}

func (l *lexer) withNewlines(s string) string { return strings.ReplaceAll(s, "\n", l.Newline) }

// open consumes the pending opener. A comment gives empty text, and a raw block its content.
func (l *lexer) open() token {
	o := l.pending
	l.pending, l.opened = nil, l.line
	l.moveTo(o.end)
	switch o.kind {
	case commentBegin:
		l.skipComment()
		return token{kind: text}
	case lineCommentBegin:
		rest, _, _ := strings.Cut(l.input[l.at:], "\n")
		l.at += len(rest)
		return token{kind: text}
	case blockBegin:
		if end, ok := l.wordTag(l.at, "raw", false); ok {
			l.moveTo(end)
			return l.raw()
		}
	case variableBegin:
		l.inside = variableBegin
		return token{kind: variableBegin, line: l.opened}
	}
	l.inside = o.kind
	return token{kind: blockBegin, line: l.opened}
}

func (l *lexer) skipComment() {
	length := strings.Index(l.input[l.at:], l.CommentEnd)
	if length < 0 {
		panic(l.errorf(l.opened, "this comment is never closed").
			WithHint("end it with %s; to print %s itself, put it between raw and endraw tags", l.CommentEnd, l.CommentStart))
	}
	end, ok := l.closer(l.at+max(length-1, 0), l.CommentEnd, l.TrimBlocks)
	if !ok {
		end, _ = l.closer(l.at+length, l.CommentEnd, l.TrimBlocks)
	}
	l.moveTo(end)
}

func (l *lexer) raw() token {
	for from := l.at; ; {
		length := strings.Index(l.input[from:], l.BlockStart)
		if length < 0 {
			panic(l.errorf(l.opened, "this raw block is never closed").
				WithHint("end it with %s endraw %s", l.BlockStart, l.BlockEnd))
		}
		o := l.signed(opener{kind: blockBegin, start: from + length, end: from + length + len(l.BlockStart)})
		if end, ok := l.wordTag(o.end, "endraw", l.TrimBlocks); ok {
			tok := l.textBefore(o)
			l.moveTo(end)
			return tok
		}
		from = o.start + 1
	}
}

// wordTag matches the rest of a block tag that holds only word, and returns where it ends.
func (l *lexer) wordTag(offset int, word string, trim bool) (int, bool) {
	offset = l.skipSpace(offset)
	if !strings.HasPrefix(l.input[offset:], word) {
		return 0, false
	}
	return l.closer(l.skipSpace(offset+len(word)), l.BlockEnd, trim)
}

// closer matches a closing delimiter with its sign, and returns the offset after the whitespace that it swallows.
func (l *lexer) closer(offset int, delimiter string, trim bool) (int, bool) {
	rest := l.input[offset:]
	if rest != "" && strings.HasPrefix(rest[1:], delimiter) {
		switch end := offset + 1 + len(delimiter); rest[0] {
		case '-':
			return l.skipSpace(end), true
		case '+':
			return end, l.inside != variableBegin
		}
	}
	rest, ok := strings.CutPrefix(rest, delimiter)
	if trim {
		rest = strings.TrimPrefix(rest, "\n")
	}
	return len(l.input) - len(rest), ok
}

func (l *lexer) skipSpace(offset int) int {
	return len(l.input) - len(strings.TrimLeftFunc(l.input[offset:], pytext.IsSpace))
}
