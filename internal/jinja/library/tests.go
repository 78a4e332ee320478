package library

import (
	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/value"
)

func tests() map[string]*py.Builtin {
	is := func(holds func(py.Value) bool) *py.Builtin {
		return py.Def("", func(c *py.Call) py.Value { return holds(c.Self) })
	}
	isA := func(typeName string) *py.Builtin {
		return is(func(v py.Value) bool { return value.TypeName(v) == typeName })
	}
	compare := func(op string) *py.Builtin {
		return py.Def("other", func(c *py.Call) py.Value { return c.Compare(op, c.Self, c.Arg(0)) })
	}
	return map[string]*py.Builtin{
		"boolean":   isA("bool"),
		"callable":  is(isCallable),
		"defined":   is(func(v py.Value) bool { return !py.IsUndefined(v) }),
		"escaped":   is(py.IsMarkup),
		"false":     is(func(v py.Value) bool { return py.Same(v, false) }),
		"float":     isA("float"),
		"integer":   isA("int"),
		"iterable":  is(py.IsIterable),
		"mapping":   isA("dict"),
		"none":      isA("NoneType"),
		"number":    is(py.IsNumber),
		"sequence":  is(py.IsSubscriptable),
		"string":    is(func(v py.Value) bool { _, ok := py.AsText(v); return ok }),
		"true":      is(func(v py.Value) bool { return py.Same(v, true) }),
		"undefined": is(py.IsUndefined),

		"divisibleby": py.Def("num", func(c *py.Call) py.Value { return c.Equal(c.Binary("%", c.Self, c.Arg(0)), 0) }),
		"even":        py.Def("", func(c *py.Call) py.Value { return c.Equal(c.Binary("%", c.Self, 2), 0) }),
		"odd":         py.Def("", func(c *py.Call) py.Value { return c.Equal(c.Binary("%", c.Self, 2), 1) }),
		"filter":      py.Def("", func(c *py.Call) py.Value { return c.Library.Filters[c.Str(c.Self)] != nil }),
		"test":        py.Def("", func(c *py.Call) py.Value { return c.Library.Tests[c.Str(c.Self)] != nil }),
		"lower":       py.Def("", func(c *py.Call) py.Value { return py.IsLower(c.Str(c.Self)) }),
		"upper":       py.Def("", func(c *py.Call) py.Value { return py.IsUpper(c.Str(c.Self)) }),
		"in":          py.Def("seq", func(c *py.Call) py.Value { return c.Contains(c.Arg(0), c.Self) }),
		"sameas":      py.Def("other", func(c *py.Call) py.Value { return py.Same(c.Self, c.Arg(0)) }),

		"==": compare("=="), "eq": compare("=="), "equalto": compare("=="),
		"!=": compare("!="), "ne": compare("!="),
		"<": compare("<"), "lt": compare("<"), "lessthan": compare("<"),
		">": compare(">"), "gt": compare(">"), "greaterthan": compare(">"),
		"<=": compare("<="), "le": compare("<="),
		">=": compare(">="), "ge": compare(">="),
	}
}

// isCallable counts an undefined value in, as Jinja does.
func isCallable(v py.Value) bool {
	_, ok := v.(py.Callable)
	return ok || py.IsUndefined(v)
}
