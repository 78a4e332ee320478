package output

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/brine-project/brine/internal/value"
)

// tabler draws every list in a result as a table. The options out.table.* style it.
type tabler struct {
	*printer
	rowsKey, labelsKey string
}

func (p *printer) table(data value.Value) {
	t := tabler{p, p.opts.Text("out.table.rows_key"), p.opts.Text("out.table.labels_key")}
	indent, _ := p.opts.Get("out.table.nested_indent").(int)
	if title := t.setting("title", ""); title != "" && t.rowsKey != "" {
		p.line(indent, white, title)
		p.WriteByte('\n')
	}
	t.find(data, nil, indent)
}

// profile lists states by how long they took, slowest last.
func (p *printer) profile(data value.Value) {
	const longestName = 60
	hosts, _ := data.(*value.Dict)
	var all []stateResult
	for _, results := range hosts.All() {
		states, _ := results.(*value.Dict)
		all = append(all, stateResults(states)...)
	}
	if len(all) == 0 {
		p.nested(data, 0, "")
		return
	}
	slices.SortStableFunc(all, func(a, b stateResult) int { return cmp.Compare(a.duration(), b.duration()) })
	rows := [][]string{{"name", "mod.fun", "duration (ms)"}}
	for _, s := range all {
		if name := []rune(s.name); len(name) > longestName {
			s.name = string(name[:longestName-3]) + "..."
		}
		rows = append(rows, []string{s.name, s.module + "." + s.function, fmt.Sprintf("%13.4f", s.duration())})
	}
	tabler{printer: p}.draw(rows, true, 4)
}

func (t tabler) setting(name, fallback string) string {
	return cmp.Or(t.opts.Text("out.table."+name), fallback)
}

func (t tabler) find(v, labels value.Value, indent int) {
	d, ok := v.(*value.Dict)
	switch {
	case !ok:
		if items, isList := value.Sequence(v); isList {
			t.list(items, labels, indent+4)
		} else if t.rowsKey == "" {
			t.nested(v, indent+4, "")
		}
	case t.rowsKey != "" && d.Has(t.rowsKey):
		t.find(d.Get(t.rowsKey), d.Get(t.labelsKey), indent)
	default:
		for _, e := range sorted(d) {
			_, deeper := e.Value.(*value.Dict)
			if t.rowsKey == "" {
				t.heading(indent, darkGray, e.Key)
				t.line(indent, darkGray, rule)
			}
			if deeper && t.rowsKey == "" {
				t.find(e.Value, nil, indent+4)
			} else if deeper || t.rowsKey == "" {
				t.find(e.Value, d.Get(t.labelsKey), indent)
			}
		}
	}
}

func (t tabler) list(items []value.Value, labels value.Value, indent int) {
	if len(items) == 0 {
		return
	}
	header := cells(labels)
	if first, ok := items[0].(*value.Dict); ok && header == nil {
		for _, e := range sorted(first) {
			header = append(header, titleCase(strings.ReplaceAll(value.Str(e.Key), "_", " ")))
		}
	}
	var rows [][]string
	if header != nil {
		rows = append(rows, header)
	}
	for _, item := range items {
		rows = append(rows, cells(item))
	}
	t.draw(rows, header != nil, indent)
}

func cells(row value.Value) (texts []string) {
	d, ok := row.(*value.Dict)
	if !ok {
		for _, item := range value.Listed(row) {
			texts = append(texts, value.Str(item))
		}
	}
	for _, e := range sorted(d) {
		texts = append(texts, value.Str(e.Value))
	}
	return texts
}

func (t tabler) draw(rows [][]string, hasHeader bool, indent int) {
	cellWidth, _ := t.opts.Get("out.table.width").(int)
	var widths []int
	wrapped := make([][][]string, len(rows))
	for r, row := range rows {
		for c, cell := range row {
			lines := wrap(cell, cmp.Or(cellWidth, 50))
			wrapped[r] = append(wrapped[r], lines)
			if c == len(widths) {
				widths = append(widths, 0)
			}
			for _, line := range lines {
				widths[c] = max(widths[c], width(line))
			}
		}
	}
	separator := strings.Repeat(t.setting("row_delimiter", "-"), width(t.row(nil, 0, widths)))
	separateRows := option(t.opts, "out.table.separate_rows", true)
	if separateRows {
		t.line(indent, lightGray, separator)
	}
	for r, row := range wrapped {
		for n := 0; slices.ContainsFunc(row, func(lines []string) bool { return n < len(lines) }); n++ {
			t.line(indent, white, t.row(row, n, widths))
		}
		if separateRows || r == 0 && hasHeader && option(t.opts, "out.table.has_header", true) {
			t.line(indent, lightGray, separator)
		}
	}
}

// row joins line n of each cell.
func (t tabler) row(row [][]string, n int, widths []int) string {
	texts := make([]string, len(widths))
	for c, room := range widths {
		if c < len(row) && n < len(row[c]) {
			texts[c] = row[c][n]
		}
		spare := room - width(texts[c])
		left := spare/2 + spare&room&1 // as Python centres
		switch strings.ToLower(t.setting("justify", "")) {
		case "left":
			left = 0
		case "right":
			left = spare
		}
		texts[c] = strings.Repeat(" ", left) + texts[c] + strings.Repeat(" ", spare-left)
	}
	return t.setting("prefix", "| ") + strings.Join(texts, t.setting("delim", " | ")) + t.setting("suffix", " |")
}

// wrap breaks text at its line ends, and at spaces to keep lines within room.
func wrap(text string, room int) (lines []string) {
	for paragraph := range strings.SplitSeq(text, "\n") {
		words := strings.Split(paragraph, " ")
		line := words[0]
		for _, word := range words[1:] {
			if width(line)+width(word) >= room {
				lines, line = append(lines, line), word
			} else {
				line += " " + word
			}
		}
		lines = append(lines, line)
	}
	return lines
}

func titleCase(text string) string {
	inWord := false
	return strings.Map(func(r rune) rune {
		first := !inWord
		if inWord = unicode.IsLetter(r); first {
			return unicode.ToTitle(r)
		}
		return unicode.ToLower(r)
	}, text)
}
