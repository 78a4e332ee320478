package filters

import (
	"math"
	"path"
	"strings"
	"time"
	"unicode"

	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/pytext"
	"github.com/brine-project/brine/internal/value"
)

func textFilters() table {
	return table{
		"contains_whitespace": py.Def("", func(c *py.Call) py.Value { return strings.ContainsFunc(c.SelfText(), pytext.IsSpace) }),
		"date_format":         py.Def("format", formatDate),
		"human_to_bytes":      py.Def("default_unit handle_metric", humanToBytes),
		"is_hex":              py.Def("", isHex),
		"method_call":         py.Def("f_name * **", callMethod),
		"mysql_to_dict":       py.Def("key", mysqlToDict),
		"path_join":           py.Def("* **", joinPath),
		"quote":               py.Def("", shellQuote),
		"skip":                py.Def("", func(*py.Call) py.Value { return "" }),
		"str_to_num":          py.Def("", toNumber),
		"strftime":            py.Def("format", formatDate),
		"to_bool":             py.Def("", toBool),
		"to_bytes":            py.Def("encoding errors", toBytes),
		"to_camelcase":        py.Def("uppercamel", toCamelCase),
		"to_num":              py.Def("", toNumber),
		"to_snake_case":       py.Def("", toSnakeCase),
	}
}

func toBool(c *py.Call) py.Value {
	if text, ok := py.AsText(c.Self); ok {
		return strings.EqualFold(text, "yes") || strings.EqualFold(text, "true") || text == "1"
	}
	if n, ok := py.AsBig(c.Self); ok {
		return n.Sign() > 0
	}
	return isMutable(c.Self) && value.Truthy(c.Self)
}

// isMutable tells lists, dicts and sets from the rest, as several of Salt's filters do by asking for a hash.
func isMutable(v py.Value) bool {
	switch v.(type) {
	case *value.List, *value.Dict, *value.Set:
		return true
	}
	return value.TypeName(v) == "dict_keys" || value.TypeName(v) == "dict_items"
}

func toNumber(c *py.Call) py.Value {
	if text, ok := py.AsText(c.Self); ok {
		return numberOrText(text)
	}
	if f, ok := c.Self.(float64); ok {
		return py.Truncate(f)
	}
	if !py.IsNumber(c.Self) {
		c.RefuseSelf("a string or a number")
	}
	return c.Unary("+", c.Self)
}

func numberOrText(text string) py.Value {
	if n, ok := py.ParseInt(text, 10); ok {
		return n
	}
	if f, ok := py.ParseFloat(text); ok {
		return f
	}
	return text
}

func isHex(c *py.Call) py.Value {
	text, _ := py.AsText(c.Self)
	_, ok := py.ParseInt(text, 16)
	return ok
}

func toBytes(c *py.Call) py.Value {
	if _, ok := c.Self.(value.Bytes); ok {
		return c.Self
	}
	text := c.SelfText()
	return c.Method(text, "encode").Apply(c.Thread, text, []py.Value{c.Or(0, nil), c.Or(1, nil)}, nil)
}

func shellQuote(c *py.Call) py.Value {
	if !py.Truth(c.Self) {
		return "''"
	}
	c.AllocEach(len(c.SelfText()), len(`'"'"'`))
	return proc.Quote(c.SelfText())
}

func callMethod(c *py.Call) py.Value {
	method, ok := c.OwnAttr(c.Self, c.Text(0))
	if !ok {
		return nil
	}
	return c.Invoke(method, c.Rest, c.Extra)
}

// joinPath differs from Python's join: a later part that starts with a slash does not start afresh.
func joinPath(c *py.Call) py.Value {
	for _, name := range c.Extra.Names() {
		if name != "use_posixpath" {
			py.Raise("path_join has no argument '%s'", name)
		}
	}
	parts := []string{path.Clean(c.SelfText())}
	for _, part := range c.Rest {
		text, ok := py.AsText(part)
		if !ok {
			py.Raise("path_join needs strings, not '%s'", value.TypeName(py.Defined(part)))
		}
		parts = append(parts, path.Clean(text))
	}
	return path.Clean(c.Join(parts, "/"))
}

func toSnakeCase(c *py.Call) py.Value {
	c.AllocEach(len(c.SelfText()), 8)
	letters := []rune(c.SelfText())
	var snake strings.Builder
	for i, letter := range letters {
		if i > 0 && unicode.IsUpper(letter) && (unicode.IsLower(letters[i-1]) || i+1 < len(letters) && unicode.IsLower(letters[i+1])) {
			snake.WriteByte('_')
		}
		snake.WriteRune(unicode.ToLower(letter))
	}
	return snake.String()
}

func toCamelCase(c *py.Call) py.Value {
	var camel strings.Builder
	capital := c.Flag(0, false)
	for word := range strings.SplitSeq(c.SelfText(), "_") {
		if capital {
			word = py.Capitalize(word)
		}
		camel.WriteString(word)
		capital = true
	}
	return camel.String()
}

// humanToBytes gives 0 for what it cannot read, as Salt does.
func humanToBytes(c *py.Call) py.Value {
	const prefixes = "bkmgtpezy"
	text := strings.TrimSpace(c.Str(c.Self))
	unit := strings.TrimLeft(text, "0123456789.")
	amount := numberOrText(text[:len(text)-len(unit)])
	if unit = strings.TrimSpace(unit); unit == "" {
		unit = c.TextOr(0, "B")
	}
	unit = strings.ToLower(unit)
	if unit == "" || !py.IsNumber(amount) {
		return 0
	}
	power, suffix, base := strings.IndexByte(prefixes, unit[0]), unit[1:], 1024
	if power < 0 || suffix != "" && (power == 0 || suffix != "b" && suffix != "ib") {
		return 0
	}
	if suffix == "b" && c.Flag(1, false) {
		base = 1000
	}
	size := c.Binary("*", amount, c.Binary("**", base, power))
	if f, ok := size.(float64); ok {
		return py.Truncate(f)
	}
	return size
}

// mysqlToDict reads the lines of a table that the mysql client drew, into rows by the value of one column.
func mysqlToDict(c *py.Call) py.Value {
	var header []string
	rows := &value.Dict{}
	for item := range c.Each(c.Self) {
		line := c.Str(item)
		c.AllocEach(len(line), py.ItemSize)
		cells := strings.Split(line, "|")
		if len(cells) < 2 || strings.HasPrefix(line, "+") {
			continue
		}
		if cells = cells[1 : len(cells)-1]; header == nil {
			header = cells
			continue
		}
		row := &value.Dict{}
		for i := range min(len(header), len(cells)) {
			c.Put(row, strings.TrimSpace(header[i]), numberOrText(strings.TrimSpace(cells[i])))
		}
		c.Put(rows, py.Defined(c.Item(row, c.Arg(0))), row)
	}
	return rows
}

func formatDate(c *py.Call) py.Value { return c.Strftime(dateOf(c), c.TextOr(0, "%Y-%m-%d")) }

func dateOf(c *py.Call) time.Time {
	const endOfYear9999 = 253402300800
	switch date := c.Self.(type) {
	case nil:
		return time.Now()
	case value.DateTime:
		return date.Time
	}
	if seconds, ok := py.ToFloat(c.Self); ok && math.Abs(seconds) < endOfYear9999 {
		whole, fraction := math.Modf(seconds)
		return time.Unix(int64(whole), int64(math.RoundToEven(fraction*1e6))*1000)
	}
	text, _ := py.AsText(c.Self)
	for _, layout := range []string{time.DateOnly, time.DateTime, "2006-01-02T15:04:05", "2006/01/02"} {
		if date, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return date
		}
	}
	if text == "now" {
		return time.Now()
	}
	panic(py.Exception{Err: py.Errorf("%s is not a date", c.Repr(c.Self)).
		WithHint("give seconds since 1970, a date such as '2024-03-05 14:30:00', or none for now")})
}
