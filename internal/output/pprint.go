package output

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/value"
)

const lineWidth = 80

// pretty lays data out as Python's pprint does: on one line where it fits, and otherwise an item to a line.
type pretty struct {
	*printer
	step int
}

func (p *printer) pprint(data value.Value) {
	step, ok := p.opts.Get("output_indent").(int)
	if !ok || step < 0 {
		step = 1
	}
	pretty{p, step}.value(sortedCopy(data), 0, 0, true)
}

func sortedCopy(v value.Value) value.Value {
	copyItems := func(items []value.Value) []value.Value {
		copies := make([]value.Value, len(items))
		for i, item := range items {
			copies[i] = sortedCopy(item)
		}
		return copies
	}
	switch v := v.(type) {
	case *value.Dict:
		d := value.NewDict(v.Len())
		for _, e := range inOrder(v) {
			d.Set(e.Key, sortedCopy(e.Value))
		}
		return d
	case *value.List:
		return value.NewList(copyItems(v.Items)...)
	case value.Tuple:
		return value.Tuple(copyItems(v))
	}
	return v
}

// value prints v at a column, leaving room for the closing brackets that will follow it.
func (p pretty) value(v value.Value, column, trailing int, top bool) {
	flat := value.Repr(v)
	if width(flat) <= lineWidth-column-trailing || !value.Truthy(v) {
		p.WriteString(flat)
		return
	}
	switch v := v.(type) {
	case *value.Dict:
		keys := v.Keys()
		p.members("{", "}", len(keys), column, trailing, func(i, column, trailing int) {
			label := value.Repr(keys[i]) + ": "
			inner, _ := v.Lookup(keys[i])
			p.WriteString(label)
			p.value(inner, column+width(label), trailing, false)
		})
	case *value.List:
		p.items("[", "]", v.Items, column, trailing)
	case value.Tuple:
		if len(v) == 1 {
			p.items("(", ",)", v, column, trailing)
		} else {
			p.items("(", ")", v, column, trailing)
		}
	case string:
		p.longText(v, column, trailing, top)
	default:
		p.WriteString(flat)
	}
}

func (p pretty) items(opener, closer string, items []value.Value, column, trailing int) {
	p.members(opener, closer, len(items), column, trailing, func(i, column, trailing int) {
		p.value(items[i], column, trailing, false)
	})
}

func (p pretty) members(opener, closer string, count, column, trailing int, member func(i, column, trailing int)) {
	p.WriteString(opener)
	p.pad(p.step - 1)
	column += p.step
	for i := range count - 1 {
		member(i, column, len(","))
		p.WriteString(",\n")
		p.pad(column)
	}
	member(count-1, column, trailing+len(closer))
	p.WriteString(closer)
}

// longText prints a string as several literals, split after line ends and spaces.
func (p pretty) longText(text string, column, trailing int, top bool) {
	if top {
		column, trailing = column+1, trailing+1
	}
	var literals []string
	current := ""
	for rest := text; rest != ""; {
		word := firstWord(rest)
		rest = rest[len(word):]
		room := lineWidth - column
		if rest == "" {
			room -= trailing
		}
		if last, _ := utf8.DecodeLastRuneInString(current); current != "" && (endsLine(last) || width(value.Repr(current+word)) > room) {
			literals, current = append(literals, value.Repr(current)), ""
		}
		current += word
	}
	joined := strings.Join(append(literals, value.Repr(current)), "\n"+strings.Repeat(" ", column))
	if top && len(literals) > 0 {
		joined = "(" + joined + ")"
	}
	p.WriteString(joined)
}

// firstWord includes the spaces after the word, up to the end of its line.
func firstWord(text string) string {
	inSpaces := false
	for i, r := range text {
		switch {
		case endsLine(r) && !strings.HasPrefix(text[i:], "\r\n"):
			return text[:i+utf8.RuneLen(r)]
		case unicode.IsSpace(r):
			inSpaces = true
		case inSpaces:
			return text[:i]
		}
	}
	return text
}

func width(text string) int { return utf8.RuneCountInString(text) }
