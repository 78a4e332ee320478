package library

import (
	"net/url"
	"strings"

	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

func htmlFilters() map[string]*py.Builtin {
	escape := func(c *py.Call) py.Value { return c.Escape(c.Self) }
	return map[string]*py.Builtin{
		"e":           py.Def("", escape),
		"escape":      py.Def("", escape),
		"forceescape": py.Def("", func(c *py.Call) py.Value { return c.Escape(c.Str(c.Self)) }),
		"safe":        py.Def("", func(c *py.Call) py.Value { return py.Markup(c.Str(c.Self)) }),
		"striptags":   py.Def("", func(c *py.Call) py.Value { return py.StripTags(c.Str(c.Self)) }),
		"tojson":      py.Def("indent", toJSON),
		"urlencode":   py.Def("", urlEncode),
		"urlize":      py.Def("trim_url_limit nofollow target rel extra_schemes", urlize),
		"xmlattr":     py.Def("autospace", xmlAttributes),
	}
}

// safeIfEscaping marks text that is already HTML.
func safeIfEscaping(c *py.Call, text string) py.Value {
	if c.Autoescape {
		return py.Markup(text)
	}
	return text
}

func toJSON(c *py.Call) py.Value {
	return py.Markup(ScriptSafe(c.Thread, DumpJSON(c, c.Or(0, nil), json.Style{SortKeys: true, ASCII: true})))
}

// DumpJSON writes a filter's input in the given style, with indent as the template gave it.
func DumpJSON(c *py.Call, indent py.Value, style json.Style) string {
	data := c.Export(py.Defined(c.Self))
	if indent != nil {
		spaces, ok := py.AsIndex(indent)
		if !ok {
			py.Raise("%s needs an integer for 'indent', not '%s'", c.Name(), value.TypeName(py.Defined(indent)))
		}
		spaces = max(spaces, 0)
		style.Indent = &spaces
		for range spaces / py.ItemSize { // Export allowed for a usual indent
			c.Measure(data)
		}
	}
	style.Fallback = func(v py.Value) string {
		panic(py.Exception{Err: py.Errorf("JSON cannot hold a value of type '%s'", value.TypeName(py.Defined(v))).
			WithHint("convert it first, with '| list' or '| string'")})
	}
	return py.Must(json.Dump(data, style))
}

// ScriptSafe escapes the characters of JSON text that mean something in HTML.
func ScriptSafe(t *py.Thread, text string) string {
	for _, pair := range [][2]string{{"<", `\u003c`}, {">", `\u003e`}, {"&", `\u0026`}, {"'", `\u0027`}} {
		text = t.Replace(text, pair[0], pair[1], -1)
	}
	return text
}

func urlEncode(c *py.Call) py.Value {
	quote := func(v py.Value) string {
		if data, ok := v.(value.Bytes); ok {
			v = string(data)
		}
		text := c.Str(v)
		c.AllocEach(len(text), len("%20"))
		return url.QueryEscape(text)
	}
	if _, isText := py.AsText(c.Self); isText || !py.IsIterable(c.Self) {
		return strings.NewReplacer("+", "%20", "%2F", "/").Replace(quote(c.Self))
	}
	fields := c.Self
	if _, isDict := fields.(*value.Dict); isDict {
		fields = value.Tuple(pairs(c))
	}
	var parts []string
	for field := range c.Each(fields) {
		pair := c.Unpack(field, 2)
		parts = append(parts, quote(pair[0])+"="+quote(pair[1]))
	}
	return c.Join(parts, "&")
}

func xmlAttributes(c *py.Call) py.Value {
	var parts []string
	for key, v := range c.SelfDict().All() {
		if v == nil || py.IsUndefined(v) {
			continue
		}
		if strings.ContainsAny(c.Str(key), " \t\n\r\f\v/>=") {
			py.Raise("%s cannot be the name of an attribute", c.Repr(key))
		}
		parts = append(parts, string(c.Escape(key)+`="`+c.Escape(v)+`"`))
	}
	if len(parts) > 0 && c.Flag(0, true) {
		parts[0] = " " + parts[0]
	}
	return safeIfEscaping(c, c.Join(parts, " "))
}
