package pytext

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/value"
)

const prettyWidth = 80

// Pretty lays data out as pprint does: on one line where it fits, and otherwise an item to a line.
type Pretty struct {
	Indent int
	// KeepOrdered leaves the keys of an Ordered dict unsorted.
	KeepOrdered bool
	// Spend, if set, is told of the bytes that the work takes, which can be far more than the data's.
	Spend func(bytes int)
}

// Format returns the text for v, which must not contain itself.
func (style Pretty) Format(v value.Value) string {
	p := printer{Pretty: style}
	if p.Spend == nil {
		p.Spend = func(int) {}
	}
	p.value(p.sorted(v), 0, 0)
	return p.out.String()
}

type printer struct {
	Pretty
	out   strings.Builder
	depth int
}

// sorted copies v with the keys of its dicts in order. Keys that cannot be compared go by their type's name.
func (p *printer) sorted(v value.Value) value.Value {
	switch v := v.(type) {
	case *value.List:
		return value.NewList(p.sortedItems(v.Items)...)
	case value.Tuple:
		return value.Tuple(p.sortedItems(v))
	case *value.Dict:
		entries, copied := slices.Collect(v.Entries()), value.NewDict(v.Len())
		if !v.Ordered || !p.KeepOrdered {
			slices.SortStableFunc(entries, byKey)
		}
		for _, e := range entries {
			copied.Set(e.Key, p.sorted(e.Value))
		}
		return copied
	}
	return v
}

func (p *printer) sortedItems(items []value.Value) []value.Value {
	copies := make([]value.Value, len(items))
	for i, item := range items {
		copies[i] = p.sorted(item)
	}
	return copies
}

func byKey(a, b value.Entry) int {
	if order, err := value.Compare(a.Key, b.Key); err == nil {
		return order
	}
	return strings.Compare(value.TypeName(a.Key), value.TypeName(b.Key))
}

func (p *printer) repr(v value.Value) (text string, width int) {
	text = value.Repr(v)
	p.Spend(len(text))
	return text, utf8.RuneCountInString(text)
}

func (p *printer) newLine(column int) {
	p.Spend(column)
	p.out.WriteString("\n" + strings.Repeat(" ", column))
}

// value writes v, which starts at column and is followed by trailing characters on its last line.
func (p *printer) value(v value.Value, column, trailing int) {
	flat, width := p.repr(v)
	if width <= prettyWidth-column-trailing || !value.Truthy(v) {
		p.out.WriteString(flat)
		return
	}
	switch v := v.(type) {
	case *value.Dict:
		p.members("{", "}", v.Keys(), column, trailing, func(key value.Value, column, trailing int) {
			label, width := p.repr(key)
			inner, _ := v.Lookup(key)
			p.out.WriteString(label + ": ")
			p.value(inner, column+width+len(": "), trailing)
		})
	case *value.List:
		p.members("[", "]", v.Items, column, trailing, p.value)
	case *value.Set:
		p.members("{", "}", v.Items(), column, trailing, p.value)
	case value.Tuple:
		closer := ")"
		if len(v) == 1 {
			closer = ",)"
		}
		p.members("(", closer, v, column, trailing, p.value)
	case string:
		p.text(v, column, trailing)
	default:
		p.out.WriteString(flat)
	}
}

func (p *printer) members(opener, closer string, members []value.Value, column, trailing int, write func(v value.Value, column, trailing int)) {
	p.out.WriteString(opener + strings.Repeat(" ", max(p.Indent-1, 0)))
	column += p.Indent
	last := len(members) - 1
	p.depth++
	for _, member := range members[:last] {
		write(member, column, len(","))
		p.out.WriteByte(',')
		p.newLine(column)
	}
	write(members[last], column, trailing+len(closer))
	p.depth--
	p.out.WriteString(closer)
}

// text writes a long string as several literals, which need parentheses when they stand alone.
func (p *printer) text(text string, column, trailing int) {
	opener, closer := "", ""
	if p.depth == 0 {
		opener, closer = "(", ")"
	}
	column += len(opener)
	pieces := p.pieces(text, prettyWidth-column, trailing+len(closer))
	if len(pieces) == 1 {
		opener, closer = "", ""
	}
	p.out.WriteString(opener)
	for i, piece := range pieces {
		if i > 0 {
			p.newLine(column)
		}
		p.out.WriteString(value.Repr(piece))
	}
	p.out.WriteString(closer)
}

// pieces cuts text at its line ends, and after spaces where a line lacks room.
func (p *printer) pieces(text string, room, trailing int) (pieces []string) {
	left := len(text)
	for line := range Lines(text, true) {
		piece := ""
		for line != "" {
			rest := strings.TrimLeftFunc(strings.TrimLeftFunc(line, func(r rune) bool { return !IsSpace(r) }), IsSpace)
			word := line[:len(line)-len(rest)]
			if line, left = rest, left-len(word); left == 0 {
				room -= trailing
			}
			if _, width := p.repr(piece + word); piece != "" && width > room {
				pieces, piece = append(pieces, piece), ""
			}
			piece += word
		}
		pieces = append(pieces, piece)
	}
	return pieces
}
