package output

import (
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/pytext"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

func (p *printer) json(data value.Value) error {
	style := json.Style{Indent: new(4), Fallback: textOrRepr}
	switch indent := p.opts.Get("output_indent").(type) {
	case int:
		if style.Indent = &indent; indent < 0 {
			style.Indent = nil
		}
	case string:
		style.SortKeys = indent == "pretty"
	}
	text, err := json.Dump(data, style)
	p.WriteString(text)
	return err
}

func textOrRepr(v value.Value) string {
	if t, ok := v.(value.DateTime); ok {
		return t.String()
	}
	return value.Repr(v)
}

func (p *printer) yaml(data value.Value) error {
	style := yaml.Style{Flow: yaml.FlowNever, AllowUnicode: true}
	if style.Indent, _ = p.opts.Get("output_indent").(int); style.Indent < 0 {
		style.Flow = yaml.FlowAlways
	}
	text, err := yaml.Dump(data, style)
	p.WriteString(text)
	return err
}

// txt puts the minion's name before each line.
func (p *printer) txt(data value.Value) {
	switch data := data.(type) {
	case string:
		p.WriteString(data)
	case *value.Dict:
		for name, result := range data.All() {
			for _, line := range splitLines(value.Str(result)) {
				p.WriteString(value.Str(name) + ": " + line + "\n")
			}
		}
	default:
		p.pprint(data)
	}
}

// values prints each minion's result, or each item of it, on a line without the minion's name.
func (p *printer) values(data value.Value) {
	results, ok := data.(*value.Dict)
	if !ok {
		results = value.DictOf("", data)
	}
	for _, result := range results.All() {
		items, ok := value.Sequence(result)
		if !ok {
			items = []value.Value{result}
		}
		for _, item := range items {
			p.WriteString(value.Str(item) + "\n")
		}
	}
}

func (p *printer) pprint(data value.Value) {
	indent, ok := p.opts.Get("output_indent").(int)
	if !ok || indent < 0 {
		indent = 1
	}
	p.WriteString(pytext.Pretty{Indent: indent, KeepOrdered: true}.Format(data))
}
