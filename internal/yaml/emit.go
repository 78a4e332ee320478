package yaml

import (
	"math"
	"strings"
	"unicode/utf8"
)

// emitter lays nodes out. Managed files hold its output, so it must break
// lines and choose quotes exactly where libyaml does.
type emitter struct {
	Style
	out       []byte
	column    int
	margin    int  // of the collection being written; -1 at the top
	brackets  int  // flow collections that are open
	spaced    bool // what was last written needs no space after it
	lineBlank bool // the line holds only indentation and "- " so far
	openEnded bool // a block scalar kept its trailing blank lines
}

// role is what a node is to its parent.
type role uint8

const (
	asItem role = iota
	asValue
	asInlineKey
)

func newEmitter(style Style) *emitter {
	if style.Indent < 2 || style.Indent > 9 {
		style.Indent = 2
	}
	if style.Width < 0 {
		style.Width = math.MaxInt
	} else if style.Width <= 2*style.Indent {
		style.Width = 80
	}
	return &emitter{Style: style, margin: -1, spaced: true, lineBlank: true}
}

func (e *emitter) document(root *outNode) {
	if e.ExplicitStart {
		e.word("---")
	}
	e.node(root, asItem)
	e.newLine()
	if e.ExplicitEnd || e.openEnded {
		e.out = append(e.out, "...\n"...)
	}
}

func (e *emitter) node(n *outNode, as role) {
	if n.anchor != "" {
		if n.written {
			e.word("*" + n.anchor)
			return
		}
		e.word("&" + n.anchor)
		n.written = true
	}
	if n.tag != "" {
		e.word(n.tag)
	}
	outer := e.margin
	e.openEnded = false
	switch {
	case n.shape == scalarShape:
		e.margin = max(outer, 0) + e.Indent
		e.scalar(n, as == asInlineKey)
	case n.flow || e.brackets > 0 || len(n.children) == 0:
		e.margin = max(outer, 0) + e.Indent
		e.flowCollection(n)
	default:
		if outer < 0 {
			e.margin = 0
		} else if n.shape == mappingShape || as != asValue || e.lineBlank {
			e.margin += e.Indent // a list under a key stays at the key's margin
		}
		e.blockCollection(n)
	}
	e.margin = outer
}

func (e *emitter) blockCollection(n *outNode) {
	if n.shape == sequenceShape {
		for _, item := range n.children {
			e.bullet("-")
			e.node(item, asItem)
		}
		return
	}
	for i := 0; i < len(n.children); i += 2 {
		if key := n.children[i]; fitsInline(key) {
			e.newLine()
			e.node(key, asInlineKey)
			e.write(":")
		} else {
			e.bullet("?")
			e.node(key, asValue)
			e.bullet(":")
		}
		e.node(n.children[i+1], asValue)
	}
}

func (e *emitter) flowCollection(n *outNode) {
	opener, closer, step := "[", "]", 1
	if n.shape == mappingShape {
		opener, closer, step = "{", "}", 2
	}
	e.word(opener)
	e.spaced = true
	e.brackets++
	for i := 0; i < len(n.children); i += step {
		if i > 0 {
			e.write(",")
		}
		e.wrap()
		if n.shape == mappingShape {
			e.flowKey(n.children[i])
		}
		e.node(n.children[i+step-1], asItem)
	}
	e.brackets--
	e.write(closer)
}

func (e *emitter) flowKey(key *outNode) {
	if fitsInline(key) {
		e.node(key, asInlineKey)
		e.write(":")
		return
	}
	e.word("?")
	e.node(key, asValue)
	e.wrap()
	e.word(":")
}

// fitsInline reports whether a key can do without the "? " form.
func fitsInline(key *outNode) bool {
	const longest = 128
	return len(key.children) == 0 && len(key.tag)+len(key.text) <= longest && !strings.ContainsFunc(key.text, isBreak)
}

// write adds text that holds no line break.
func (e *emitter) write(text string) {
	e.out = append(e.out, text...)
	e.column += utf8.RuneCountInString(text)
	e.spaced, e.lineBlank = false, false
}

func (e *emitter) writeRune(r rune) {
	e.out = utf8.AppendRune(e.out, r)
	e.column++
	e.spaced, e.lineBlank = false, false
}

// word writes text, with a space before it if one is needed.
func (e *emitter) word(text string) {
	if !e.spaced {
		e.writeRune(' ')
	}
	e.write(text)
}

// bullet starts a line with a sign that a nested collection may follow directly.
func (e *emitter) bullet(sign string) {
	e.newLine()
	e.write(sign)
	e.lineBlank = true
}

func (e *emitter) wrap() {
	if e.column > e.Width {
		e.newLine()
	}
}

// newLine moves to the margin, on a fresh line unless this one can still reach it.
func (e *emitter) newLine() {
	margin := max(e.margin, 0)
	if !e.lineBlank || e.column > margin || e.column == margin && !e.spaced {
		e.lineBreak('\n')
	}
	for ; e.column < margin; e.column++ {
		e.out = append(e.out, ' ')
	}
	e.spaced, e.lineBlank = true, true
}

func (e *emitter) lineBreak(r rune) {
	e.out = utf8.AppendRune(e.out, r)
	e.column, e.spaced, e.lineBlank = 0, true, true
}
