package library

import (
	"fmt"
	"math"

	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/value"
)

func numberFilters() map[string]*py.Builtin {
	return map[string]*py.Builtin{
		"abs":            py.Def("", absolute),
		"filesizeformat": py.Def("binary", fileSize),
		"float":          py.Def("default", toFloat),
		"int":            py.Def("default base", toInt),
		"round":          py.Def("precision method", round),
		"sum":            py.Def("attribute start", sum),
	}
}

func selfNumber(c *py.Call) py.Value {
	if !py.IsNumber(c.Self) {
		c.RefuseSelf("a number")
	}
	return c.Self
}

func absolute(c *py.Call) py.Value {
	if f, ok := c.Self.(float64); ok {
		return math.Abs(f)
	}
	if c.Order(selfNumber(c), 0) < 0 {
		return c.Unary("-", c.Self)
	}
	return c.Unary("+", c.Self)
}

func toFloat(c *py.Call) py.Value {
	if f, ok := py.ToFloat(c.Self); ok {
		return f
	}
	return c.Or(0, 0.0)
}

func toInt(c *py.Call) py.Value {
	if n, ok := py.AsBig(c.Self); ok {
		return value.Int(n)
	}
	if text, ok := py.AsText(c.Self); ok {
		if n, ok := py.ParseInt(text, c.IntOr(1, 10)); ok {
			return n
		}
	}
	if f, ok := py.ToFloat(c.Self); ok && !math.IsNaN(f) && !math.IsInf(f, 0) {
		return py.Truncate(f)
	}
	return c.Or(0, 0)
}

func round(c *py.Call) py.Value {
	n, digits := selfNumber(c), c.IntOr(0, 0)
	toWhole := math.Floor
	switch c.TextOr(1, "common") {
	case "common":
		return c.Round(n, digits)
	case "ceil":
		toWhole = math.Ceil
	case "floor":
	default:
		c.Refuse(1, "'common', 'ceil' or 'floor'")
	}
	scale := c.Binary("**", 10, digits)
	scaled := c.Binary("*", n, scale)
	if f, ok := scaled.(float64); ok {
		scaled = py.Truncate(toWhole(f))
	}
	return c.Binary("/", scaled, scale)
}

func sum(c *py.Call) py.Value {
	total, get := c.Or(1, 0), getter(c, c.Or(0, nil), nil)
	if _, isText := py.AsText(total); isText {
		py.Throw(py.Errorf("sum cannot add strings").WithHint("use '| join'"))
	}
	for item := range c.Each(c.Self) {
		total = c.Binary("+", total, get(item))
	}
	return total
}

func fileSize(c *py.Call) py.Value {
	size, ok := py.ToFloat(c.Self)
	if !ok {
		c.RefuseSelf("a number")
	}
	base, prefixes, unit := 1000.0, "kMGTPEZY", "B"
	if c.Flag(0, false) {
		base, prefixes, unit = 1024, "KMGTPEZY", "iB"
	}
	switch {
	case size == 1:
		return "1 Byte"
	case size < base:
		return value.Str(py.Truncate(size)) + " Bytes"
	}
	power := 1
	for power < len(prefixes) && size >= math.Pow(base, float64(power+1)) {
		power++
	}
	return fmt.Sprintf("%.1f %c%s", size/math.Pow(base, float64(power)), prefixes[power-1], unit)
}
