package filters

import (
	"strings"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/jinja"
	"github.com/brine-project/brine/internal/jinja/library"
	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

// serialFilters write and read data. Salt marks most of what they write as safe in HTML.
func serialFilters() table {
	return table{
		"dict_to_sls_yaml_params": py.Def("flow_style", stateArguments),

		"json":        py.Def("sort_keys indent", toSortedJSON),
		"load_json":   py.Def("", loadJSON),
		"load_text":   py.Def("", loadText),
		"load_yaml":   py.Def("", loadYAML),
		"python":      py.Def("", func(c *py.Call) py.Value { return py.Markup(library.Pretty(c.Thread, c.Self)) }),
		"tojson":      py.Def("indent ensure_ascii sort_keys separators", toJSON),
		"xml":         py.Def("", toXML),
		"yaml":        py.Def("flow_style", func(c *py.Call) py.Value { return toYAML(c, c.Self, c.Or(0, true)) }),
		"yaml_dquote": py.Def("", func(c *py.Call) py.Value { return yaml.DoubleQuote(quotable(c)) }),
		"yaml_encode": py.Def("", func(c *py.Call) py.Value { return py.Must(yaml.Encode(c.Export(py.Defined(c.Self)))) }),
		"yaml_squote": py.Def("", func(c *py.Call) py.Value { return yaml.SingleQuote(quotable(c)) }),
	}
}

func quotable(c *py.Call) string {
	text := c.Str(c.Self)
	c.AllocEach(len(text), len(`\x00`))
	return text
}

func toSortedJSON(c *py.Call) py.Value {
	return py.Markup(library.DumpJSON(c, c.Or(1, nil), json.Style{SortKeys: c.Flag(0, true)}))
}

func toJSON(c *py.Call) py.Value {
	const longestSeparator = 16
	style := json.Style{ASCII: c.Flag(1, true), SortKeys: c.Flag(2, false)}
	if c.Or(3, nil) != nil {
		separators := c.Unpack(c.Arg(3), 2)
		style.ItemSeparator, style.KeySeparator = c.Str(separators[0]), c.Str(separators[1])
		if len(style.ItemSeparator)+len(style.KeySeparator) > longestSeparator {
			c.Refuse(3, "two short strings")
		}
	}
	return library.ScriptSafe(c.Thread, library.DumpJSON(c, c.Or(0, nil), style))
}

func toYAML(c *py.Call, data, flow py.Value) py.Value {
	text := py.Must(yaml.Dump(c.Export(data), yaml.Style{Flow: yaml.FlowOf(flow), AllowUnicode: true}))
	return py.Markup(strings.TrimSuffix(strings.TrimSpace(text), "\n..."))
}

func stateArguments(c *py.Call) py.Value {
	var arguments []py.Value
	for key, v := range c.SelfDict().All() {
		argument := c.NewDict(1)
		argument.Set(key, v)
		arguments = append(arguments, argument)
	}
	return toYAML(c, value.NewList(arguments...), c.Or(0, false))
}

// parsable returns the text that a load filter is given and, if a template produced it, where it came from.
func parsable(c *py.Call) (text string, where diag.Locator) {
	const dataPerByte = 32
	if output, ok := jinja.Rendered(c.Self); ok {
		text, where = output.String(), output
	} else if data, ok := c.Self.(value.Bytes); ok {
		text = string(data)
	} else {
		text = c.SelfText()
	}
	c.AllocEach(len(text), dataPerByte)
	c.Step(len(text) / 4)
	return text, where
}

func loadYAML(c *py.Call) py.Value {
	text, where := parsable(c)
	data := py.Must(yaml.LoadPlain(text, where, yaml.LimitsFrom(jobOf(c).Opts())))
	c.Measure(data) // aliases make more than the text shows
	if strings.Contains(text, "*") {
		data = separateAliases(data, map[py.Value]bool{})
	}
	if strings.Contains(text, "!binary") {
		return decodeBytes(data)
	}
	return data
}

// separateAliases gives each alias in v its own copy, in place, so that as in Salt a change to one leaves the others alone.
func separateAliases(v py.Value, seen map[py.Value]bool) py.Value {
	switch v := v.(type) {
	case *value.Dict:
		if seen[v] {
			return v.Copy()
		}
		seen[v] = true
		for e := range v.Entries() {
			e.Value = separateAliases(e.Value, seen)
			v.Put(e)
		}
	case *value.List:
		if seen[v] {
			return value.Copy(v)
		}
		seen[v] = true
		for i, item := range v.Items {
			v.Items[i] = separateAliases(item, seen)
		}
	}
	return v
}

// decodeBytes turns the bytes in v that are UTF-8 into strings, in place.
func decodeBytes(v py.Value) py.Value {
	switch v := v.(type) {
	case value.Bytes:
		if utf8.ValidString(string(v)) {
			return string(v)
		}
	case *value.List:
		for i, item := range v.Items {
			v.Items[i] = decodeBytes(item)
		}
	case *value.Dict:
		for e := range v.Entries() {
			e.Value = decodeBytes(e.Value)
			v.Put(e)
		}
	}
	return v
}

func loadJSON(c *py.Call) py.Value { return py.Must(json.Load(parsable(c))) }

func loadText(c *py.Call) py.Value {
	if output, ok := jinja.Rendered(c.Self); ok {
		return output.String()
	}
	return c.Self
}
