package nornir

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/value"
)

// Table says how results are laid out as one text, as Python's tabulate does it.
type Table struct {
	Style   TableStyle `arg:"table,keyword" doc:"Return a table: True, brief, terse, extend, or {tablefmt: grid}."`
	Headers Words      `arg:"headers,keyword" doc:"The table's columns."`
	Exclude Words      `arg:"headers_exclude,keyword" doc:"Columns to leave out."`
	SortBy  string     `arg:"sortby,keyword" default:"host" doc:"The column to sort by."`
	Reverse bool       `arg:"reverse,keyword" doc:"Sort downwards."`
}

// A TableStyle is the argument table. Its zero value asks for no table.
type TableStyle struct {
	given    bool
	format   string
	numbered bool
	extended bool // a result that is a list gives a row for each item
	headers  []string
}

type tabulateOptions struct {
	Format   string `arg:"tablefmt" default:"simple"`
	Numbered bool   `arg:"showindex"`
	Headers  Words  `arg:"headers"`
}

// UnmarshalValue implements bind.Unmarshaler.
func (s *TableStyle) UnmarshalValue(v value.Value) error {
	summary := []string{"host", "name", "result", "exception"}
	defer func() { s.given = true }()
	options, isMapping := v.(*value.Dict)
	switch {
	case !value.Truthy(v):
		*s = TableStyle{}
	case isMapping:
		o, err := formOf[tabulateOptions]().read(place{path: "is not understood"}, options)
		if err == nil && !slices.Contains([]string{"simple", "grid", "plain"}, o.Format) {
			err = fmt.Errorf("has the tablefmt '%s', and Brine has only simple, grid and plain", o.Format)
		}
		*s = TableStyle{format: o.Format, numbered: o.Numbered, headers: o.Headers}
		return err
	case value.Equal(v, true), value.Equal(v, "extend"):
		*s = TableStyle{format: "simple", extended: value.Equal(v, "extend")}
	case value.Equal(v, "brief"):
		*s = TableStyle{format: "grid", numbered: true, headers: summary}
	case value.Equal(v, "terse"):
		*s = TableStyle{format: "simple", numbered: true, headers: summary}
	default:
		return errors.New("must be True, brief, terse, extend, or a mapping with tablefmt")
	}
	return nil
}

// Usually sets a style, which must be a sound one, unless the argument table was given.
func (t *Table) Usually(style value.Value) {
	if !t.Style.given {
		_ = t.Style.UnmarshalValue(style)
	}
}

// Wanted reports whether a table was asked for.
func (t Table) Wanted() bool { return t.Style.format != "" }

// Of lays rows out.
func (t Table) Of(rows []*value.Dict) string {
	if rows = slices.Clone(rows); t.Style.extended {
		rows = extend(rows)
	}
	t.sort(rows)
	var columns []column
	if t.Style.numbered && len(rows) > 0 {
		columns = append(columns, newColumn("", len(rows), func(i int) value.Value { return i }))
	}
	for _, header := range t.headers(rows) {
		columns = append(columns, newColumn(header, len(rows), func(i int) value.Value { return rows[i].Get(header) }))
	}
	if len(columns) == 0 {
		return ""
	}
	return draw(t.Style.format, columns)
}

func extend(rows []*value.Dict) (extended []*value.Dict) {
	for _, row := range rows {
		items, listed := row.Get("result").(*value.List)
		if !listed {
			extended = append(extended, row)
			continue
		}
		row = row.Clone()
		row.Delete("result")
		for _, item := range items.Items {
			fields, ok := item.(*value.Dict)
			if !ok {
				fields = value.DictOf("result", item)
			}
			extended = append(extended, overlaid(fields, row))
		}
	}
	return extended
}

func (t Table) sort(rows []*value.Dict) {
	if t.SortBy == "" {
		return
	}
	keys := make(map[*value.Dict]string, len(rows))
	for _, row := range rows {
		if v, ok := row.Lookup(t.SortBy); ok {
			keys[row] = value.Str(v)
		}
	}
	slices.SortStableFunc(rows, func(a, b *value.Dict) int {
		if t.Reverse {
			a, b = b, a
		}
		return strings.Compare(keys[a], keys[b])
	})
}

func (t Table) headers(rows []*value.Dict) []string {
	named := func(headers []string) bool { return len(headers) > 0 && !slices.Equal(headers, []string{"keys"}) }
	headers := []string(t.Headers)
	if !named(headers) {
		headers = t.Style.headers
	}
	if !named(headers) {
		all := &value.Dict{}
		for _, row := range rows {
			all.Update(row)
		}
		headers = all.Names()
	}
	return slices.DeleteFunc(slices.Clone(headers), func(header string) bool { return slices.Contains(t.Exclude, header) })
}

// A column holds the lines of each cell, the header's first.
type column struct {
	cells   [][]string
	width   int
	numbers bool
}

func newColumn(header string, rows int, cell func(row int) value.Value) column {
	const headerPadding = 2
	c := column{cells: [][]string{{header}}, width: utf8.RuneCountInString(header) + headerPadding}
	numbers, others := 0, 0
	for row := range rows {
		text := ""
		if v := cell(row); v != nil {
			text = strings.TrimSpace(value.Str(v))
		}
		if _, err := strconv.ParseFloat(text, 64); err == nil {
			numbers++
		} else if text != "" {
			others++
		}
		lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
		for _, line := range lines {
			c.width = max(c.width, utf8.RuneCountInString(line))
		}
		c.cells = append(c.cells, lines)
	}
	c.numbers = numbers > 0 && others == 0
	return c
}

func (c column) line(row, n int) string {
	text := ""
	if n < len(c.cells[row]) {
		text = c.cells[row][n]
	}
	padding := strings.Repeat(" ", c.width-utf8.RuneCountInString(text))
	if c.numbers {
		return padding + text
	}
	return text + padding
}

func draw(format string, columns []column) string {
	var lines []string
	across := func(start, between, end string, part func(column) string) {
		parts := make([]string, len(columns))
		for i, c := range columns {
			parts[i] = part(c)
		}
		lines = append(lines, strings.TrimRight(start+strings.Join(parts, between)+end, " "))
	}
	rule := func(dash string) {
		dashes := func(c column) string { return strings.Repeat(dash, c.width) }
		if format == "grid" {
			across("+"+dash, dash+"+"+dash, dash+"+", dashes)
		} else if format == "simple" && dash == "=" {
			across("", "  ", "", func(c column) string { return strings.Repeat("-", c.width) })
		}
	}
	rule("-")
	for row := range columns[0].cells {
		height := len(slices.MaxFunc(columns, func(a, b column) int { return len(a.cells[row]) - len(b.cells[row]) }).cells[row])
		for n := range height {
			if text := func(c column) string { return c.line(row, n) }; format == "grid" {
				across("| ", " | ", " |", text)
			} else {
				across("", "  ", "", text)
			}
		}
		if row == 0 {
			rule("=")
		} else {
			rule("-")
		}
	}
	return strings.Join(lines, "\n")
}
