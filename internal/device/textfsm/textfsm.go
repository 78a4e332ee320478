// Package textfsm turns a command's output into rows, by a TextFSM template.
package textfsm

import (
	"bufio"
	"maps"
	"slices"
	"strings"

	"github.com/sirikothe/gotextfsm"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// A Template is compiled, and safe for concurrent use.
type Template struct {
	name    string
	machine gotextfsm.TextFSM
	columns []string
}

// Compile reads a template's text. The name is for errors.
func Compile(name, text string) (*Template, error) {
	source, err := diag.NewSource(name, []byte(text))
	if err != nil {
		return nil, err
	}
	t := &Template{name: name}
	if err := t.machine.ParseString(source.Text); err != nil {
		fault := diag.Errorf(diag.Syntax, diag.Pos{Source: source}, "this is not a TextFSM template that Brine can read: %w", err)
		if slices.ContainsFunc([]string{"(?=", "(?!", "(?<=", "(?<!"}, func(s string) bool { return strings.Contains(err.Error(), s) }) {
			return nil, fault.WithHint("look-ahead and look-behind are not supported: match the unwanted lines by an earlier rule")
		}
		return nil, fault
	}
	for line := range strings.Lines(source.Text) {
		if words := strings.Fields(line); len(words) > 2 && strings.HasPrefix(line, "Value ") {
			if !strings.HasPrefix(words[2], "(") {
				words = words[1:] // it has options
			}
			t.columns = append(t.columns, words[1])
		}
	}
	return t, nil
}

// Parse returns a dict for each record, with the template's names in lower case, as Netmiko does.
// Netmiko gives the output itself in place of an empty list.
func (t *Template) Parse(output string) (*value.List, error) {
	rows, err := t.rows(output)
	if err != nil {
		return nil, err
	}
	return listOf(rows), nil
}

func (t *Template) rows(output string) ([]*value.Dict, error) {
	machine := t.machine
	machine.Values = maps.Clone(machine.Values) // the library keeps the record under way in them
	lines := bufio.NewScanner(strings.NewReader(output))
	lines.Buffer(nil, len(output)+1)
	var parsed gotextfsm.ParserOutput
	if err := parsed.ParseTextScanner(lines, machine, true); err != nil {
		return nil, diag.Errorf(diag.Execution, diag.Pos{}, "the TextFSM template %s does not fit the output: %w", t.name, err)
	}
	rows := make([]*value.Dict, len(parsed.Dict))
	for i, record := range parsed.Dict {
		rows[i] = value.NewDict(len(t.columns))
		for _, column := range t.columns {
			rows[i].Set(strings.ToLower(column), value.From(record[column]))
		}
	}
	return rows, nil
}

func (t *Template) keys() (names []string) {
	for _, column := range t.columns {
		if slices.Contains(t.machine.Values[column].Options, "Key") {
			names = append(names, strings.ToLower(column))
		}
	}
	return names
}

func listOf(rows []*value.Dict) *value.List {
	items := make([]value.Value, len(rows))
	for i, row := range rows {
		items[i] = row
	}
	return value.NewList(items...)
}
