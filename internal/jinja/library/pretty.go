package library

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/value"
)

const prettyWidth = 80

// Pretty is Python's pprint.pformat(v).
func Pretty(t *py.Thread, v py.Value) string {
	t.Measure(v)
	p := prettyPrinter{Thread: t}
	p.value(p.sorted(v), 0, 0)
	return p.out.String()
}

type prettyPrinter struct {
	*py.Thread
	out strings.Builder
}

// sorted copies v with the keys of its dicts in order. Keys that cannot be compared go by their type's name.
func (p *prettyPrinter) sorted(v py.Value) py.Value {
	if items, ok := value.Sequence(v); ok {
		copied := make([]py.Value, len(items))
		for i, item := range items {
			copied[i] = p.sorted(item)
		}
		if _, isTuple := v.(value.Tuple); isTuple {
			return value.Tuple(copied)
		}
		return value.NewList(copied...)
	}
	d, ok := v.(*value.Dict)
	if !ok {
		return v
	}
	entries := slices.Collect(d.Entries())
	slices.SortStableFunc(entries, func(a, b value.Entry) int {
		if order, err := value.Compare(a.Key, b.Key); err == nil {
			return order
		}
		return strings.Compare(value.TypeName(a.Key), value.TypeName(b.Key))
	})
	copied := p.NewDict(len(entries))
	for _, e := range entries {
		copied.Set(e.Key, p.sorted(e.Value))
	}
	return copied
}

func width(text string) int { return utf8.RuneCountInString(text) }

// value writes v, which starts at column and is followed by trailing characters on its last line.
func (p *prettyPrinter) value(v py.Value, column, trailing int) {
	flat := p.Repr(v)
	if width(flat) <= prettyWidth-column-trailing {
		p.out.WriteString(flat)
		return
	}
	switch x := v.(type) {
	case *value.Dict:
		p.items("{", "}", py.Pairs(x), column, trailing, p.entry)
	case *value.List:
		p.items("[", "]", x.Items, column, trailing, p.value)
	case value.Tuple:
		closer := ")"
		if len(x) == 1 {
			closer = ",)"
		}
		p.items("(", closer, x, column, trailing, p.value)
	case *value.Set:
		p.items("{", "}", x.Items(), column, trailing, p.value)
	case string:
		p.text(x, column, trailing)
	default:
		p.out.WriteString(flat)
	}
}

func (p *prettyPrinter) items(opener, closer string, items []py.Value, column, trailing int, write func(py.Value, int, int)) {
	p.out.WriteString(opener)
	for i, item := range items {
		if i == len(items)-1 {
			write(item, column+1, trailing+len(closer))
			break
		}
		write(item, column+1, len(","))
		p.out.WriteString(",\n" + p.Repeat(" ", column+1))
	}
	p.out.WriteString(closer)
}

func (p *prettyPrinter) entry(pair py.Value, column, trailing int) {
	key := p.Repr(pair.(value.Tuple)[0]) + ": "
	p.out.WriteString(key)
	p.value(pair.(value.Tuple)[1], column+width(key), trailing)
}

// text writes a long string as several literals, cut at line ends and after spaces.
func (p *prettyPrinter) text(text string, column, trailing int) {
	alone := column == 0
	if alone {
		column, trailing = 1, trailing+1
	}
	var pieces []string
	lines := p.SplitLines(text, true)
	for i, line := range lines {
		if i == len(lines)-1 {
			pieces = append(pieces, p.cutLine(line, prettyWidth-column, trailing)...)
		} else {
			pieces = append(pieces, p.cutLine(line, prettyWidth-column, 0)...)
		}
	}
	joined := p.Join(pieces, "\n"+p.Repeat(" ", column))
	switch {
	case len(pieces) < 2:
		joined = value.Repr(text)
	case alone:
		joined = "(" + joined + ")"
	}
	p.out.WriteString(joined)
}

func (p *prettyPrinter) cutLine(line string, room, trailing int) []string {
	var pieces []string
	piece := ""
	for line != "" {
		rest := strings.TrimLeftFunc(strings.TrimLeftFunc(line, func(r rune) bool { return !py.IsSpace(r) }), py.IsSpace)
		word := line[:len(line)-len(rest)]
		if line = rest; line == "" {
			room -= trailing
		}
		if piece != "" && width(p.Repr(piece+word)) > room {
			pieces, piece = append(pieces, value.Repr(piece)), ""
		}
		piece += word
	}
	return append(pieces, value.Repr(piece))
}
