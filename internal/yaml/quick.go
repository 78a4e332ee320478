package yaml

import (
	"strings"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// quick reads the YAML that state files are mostly written in, straight into
// values and several times faster than the library: block and flow collections,
// one-line scalars and literal blocks. At anything else, or any mistake, it
// gives up and the library reads the text. FuzzQuickAgreesWithLibrary holds the two together.
type quick struct {
	*document
	at        int
	line      int
	lineStart int
	indent    int // of the current line; -1 at the end of the text
	depth     int
	nodes     int
	pending   []value.Entry // the members so far of every open collection
	gaveUp    bool

	// The column at an offset of the current line, so that no character is counted twice.
	countedTo, column int
}

// longestKey is below YAML's limit on a key without "? ".
const longestKey = 1000

func (d *document) loadQuickly() (value.Value, bool) {
	if !isOrdinary(d.text) {
		return nil, false
	}
	p := &quick{document: d, line: 1}
	p.findContent()
	if p.indent == 0 && strings.HasPrefix(p.text[p.at:], "---\n") {
		p.at += len("---")
		p.finishLine()
	}
	var root value.Value
	if p.indent >= 0 {
		root = p.node(-1)
	}
	return root, !p.gaveUp && p.indent < 0 && p.nodes <= d.limits.Nodes
}

// isOrdinary reports whether text is free of tabs, carriage returns and other characters with rules of their own.
func isOrdinary(text string) bool {
	for _, r := range text {
		if r < ' ' && r != '\n' || r > '~' && (r < 0xa0 || isBreak(r) || r == 0xfeff || 0xfffd <= r && r <= 0xffff) {
			return false
		}
	}
	return true
}

// giveUp skips to the end, which ends every loop.
func (p *quick) giveUp() value.Value {
	p.gaveUp, p.at, p.indent = true, len(p.text), -1
	return nil
}

// node reads whatever may begin a line or follow a dash, inside a collection at the column parent.
func (p *quick) node(parent int) value.Value {
	start := p.at
	if p.atDash() {
		return p.sequence()
	}
	if c := p.peek(); c != '[' && c != '{' && c != '|' {
		pos := p.pos()
		v := p.scalar(false)
		if p.takeColon() {
			return p.mapping(start, v, pos)
		}
		p.finishLine()
		return v
	}
	return p.inline(parent)
}

// inline reads a value that cannot be a block collection, and the rest of its line.
func (p *quick) inline(parent int) value.Value {
	if p.peek() == '|' {
		return p.literal(parent)
	}
	v := p.flowNode(false)
	p.finishLine()
	return v
}

// mapping goes on from the colon after its first key, which began at start.
func (p *quick) mapping(start int, key value.Value, pos diag.Pos) value.Value {
	base, column := p.open(), start-p.lineStart
	for {
		if p.at-start > longestKey || key == "<<" {
			p.giveUp()
		}
		var v value.Value
		if !p.restIsBlank() {
			v = p.inline(column)
		} else if p.finishLine(); p.indent > column || p.indent == column && p.atDash() {
			v = p.node(column)
		} else {
			p.nodes++
		}
		p.pending = append(p.pending, value.Entry{Key: key, Value: v, Pos: pos})
		if p.indent < column {
			return p.closeMapping(base)
		}
		start, pos = p.at, p.pos()
		if key = p.scalar(false); p.indent > column || !p.takeColon() {
			p.giveUp()
		}
	}
}

func (p *quick) sequence() value.Value {
	base, column := p.open(), p.at-p.lineStart
	for more := !p.gaveUp; more; more = p.indent == column && p.atDash() {
		if p.at++; p.restIsBlank() {
			if p.finishLine(); p.indent <= column {
				p.giveUp()
			}
		}
		pos := p.pos()
		item := p.node(column)
		p.pending = append(p.pending, value.Entry{Value: item, Pos: pos})
	}
	if p.indent > column {
		p.giveUp()
	}
	return p.closeSequence(base)
}

func (p *quick) flowNode(inFlow bool) value.Value {
	switch p.peek() {
	case '[':
		return p.closeSequence(p.flowMembers(']'))
	case '{':
		return p.closeMapping(p.flowMembers('}'))
	}
	return p.scalar(inFlow)
}

func (p *quick) flowMembers(closer byte) (base int) {
	p.at++
	for base = p.open(); p.nextInFlow() != closer && !p.gaveUp; {
		start, member := p.at, value.Entry{Pos: p.pos()}
		if closer == '}' {
			if member.Key = p.scalar(true); !p.takeColon() || p.at-start > longestKey || member.Key == "<<" {
				p.giveUp()
			}
			p.nextInFlow()
		}
		member.Value = p.flowNode(true)
		p.pending = append(p.pending, member)
		if c := p.nextInFlow(); c == ',' {
			p.at++
		} else if c != closer {
			p.giveUp()
		}
	}
	p.at = min(p.at+1, len(p.text))
	return base
}

// nextInFlow moves to the next token, on this line or a later one, and returns its first byte.
func (p *quick) nextInFlow() byte {
	if p.restIsBlank() {
		p.finishLine()
	}
	return p.peek()
}

func (p *quick) open() (base int) {
	p.nodes++
	if p.depth++; p.depth > p.limits.Nesting {
		p.giveUp()
	}
	return len(p.pending)
}

func (p *quick) close(base int) []value.Entry {
	members := p.pending[base:]
	p.pending = p.pending[:base]
	p.depth--
	return members
}

func (p *quick) closeMapping(base int) value.Value {
	members := p.close(base)
	d := value.NewDict(len(members))
	d.Ordered = p.ordered
	for _, e := range members {
		d.Put(e)
	}
	if d.Len() < len(members) {
		return p.giveUp()
	}
	return d
}

func (p *quick) closeSequence(base int) value.Value {
	members := p.close(base)
	items, places := make([]value.Value, len(members)), make([]diag.Pos, len(members))
	for i, e := range members {
		items[i], places[i] = e.Value, e.Pos
	}
	return value.ListAt(items, places)
}

func (p *quick) pos() diag.Pos {
	if p.where == nil || p.gaveUp {
		return diag.Pos{}
	}
	if p.countedTo <= p.lineStart {
		p.countedTo, p.column = p.lineStart, 1
	}
	p.column += utf8.RuneCountInString(p.text[p.countedTo:p.at])
	p.countedTo = p.at
	return p.where.Locate(p.line, p.column)
}
