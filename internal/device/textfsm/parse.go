package textfsm

import (
	"cmp"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

// Parse returns a dict for each record, with the template's names in lower case, as Netmiko does.
// Netmiko gives the output itself in place of an empty list.
func (t *Template) Parse(output string) (*value.List, error) {
	rows, err := t.rows(output)
	if err != nil {
		return nil, err
	}
	return listOf(rows), nil
}

// A parser is one run of a template.
type parser struct {
	*Template
	state string
	cells []cell
	done  []*value.Dict
}

// A cell is a column's part of the record under way.
type cell struct {
	text  value.Value // nil until it is matched
	items []string
}

func (t *Template) rows(output string) ([]*value.Dict, error) {
	p := &parser{Template: t, state: "Start", cells: make([]cell, len(t.columns))}
	for line := range strings.Lines(output) {
		if err := p.read(strings.TrimRight(line, "\r\n")); err != nil {
			return nil, err
		} else if isLast(p.state) {
			break
		}
	}
	if _, suppressed := t.states["EOF"]; !suppressed && p.state != "End" {
		p.record()
	}
	return p.done, nil
}

func (p *parser) read(line string) error {
	for _, r := range p.states[p.state] {
		match, err := r.pattern.Match(line)
		if err != nil {
			return diag.At(diag.Execution, r.pos, err)
		} else if match == nil {
			continue
		}
		p.assign(match)
		if r.onRecord == "Record" {
			p.record()
		} else if strings.HasPrefix(r.onRecord, "Clear") {
			p.clear(r.onRecord == "Clearall")
		}
		if r.onLine == "Error" {
			return diag.Errorf(diag.Execution, r.pos, "%s", strings.TrimSpace("the TextFSM template does not expect the line "+value.Repr(line)+" "+r.next))
		} else if r.onLine != "Continue" {
			p.state = cmp.Or(r.next, p.state)
			break
		}
	}
	return nil
}

func (p *parser) assign(match *pyre.Match) {
	groups := match.GroupDict()
	for i, c := range p.columns {
		text, matched := groups.Lookup(c.name)
		if !matched {
			continue
		}
		if p.cells[i].text = text; c.list {
			p.cells[i].items = append(p.cells[i].items, c.item(text))
		}
		if c.fillUp && value.Truthy(text) {
			p.fillUp(c.key(), text)
		}
	}
}

// item is text, as all is that Netmiko gives: 'None' for a group that took no part.
func (c column) item(text value.Value) string {
	if c.nested != nil && text != nil {
		if match, _ := c.nested.Match(value.Str(text)); match != nil {
			return value.Str(match.GroupDict())
		}
	}
	return value.Str(text)
}

func (c column) key() string { return strings.ToLower(c.name) }

func (p *parser) fillUp(key string, text value.Value) {
	for _, row := range slices.Backward(p.done) {
		if value.Truthy(row.Get(key)) {
			return
		}
		row.Set(key, text)
	}
}

func (p *parser) record() {
	defer p.clear(false)
	row, filled := value.NewDict(len(p.columns)), false
	for i, c := range p.columns {
		v := cmp.Or(p.cells[i].text, "")
		if c.list {
			v = value.Strings(p.cells[i].items)
		}
		if c.required && !value.Truthy(v) {
			return
		}
		row.Set(c.key(), v)
		filled = filled || p.cells[i].text != nil || len(p.cells[i].items) > 0
	}
	if filled {
		p.done = append(p.done, row)
	}
}

func (p *parser) clear(all bool) {
	for i, c := range p.columns {
		if all || !c.fillDown {
			p.cells[i] = cell{}
		}
	}
}

func listOf(rows []*value.Dict) *value.List {
	items := make([]value.Value, len(rows))
	for i, row := range rows {
		items[i] = row
	}
	return value.NewList(items...)
}
