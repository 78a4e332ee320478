package jmespath

import (
	"math"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

// expressionReference is the value of &expression.
type expressionReference struct{ query query }

func (*expressionReference) TypeName() string { return "expref" }
func (*expressionReference) Repr() string     { return "<expression>" }

func typeOf(v py.Value) string {
	switch name := value.TypeName(v); name {
	case "NoneType":
		return "null"
	case "bool":
		return "boolean"
	case "int", "float":
		return "number"
	case "str":
		return "string"
	case "list", "tuple":
		return "array"
	case "dict":
		return "object"
	default:
		return name
	}
}

// signature gives a function's parameters. Each lists its types with slashes between; "..." repeats the last.
func signature(name string) []string {
	switch name {
	case "abs", "ceil", "floor":
		return []string{"number"}
	case "avg", "max", "min", "sort", "sum":
		return []string{"array"}
	case "contains":
		return []string{"array/string", "any"}
	case "ends_with", "starts_with":
		return []string{"string", "string"}
	case "join":
		return []string{"string", "array"}
	case "keys", "values":
		return []string{"object"}
	case "length":
		return []string{"array/object/string"}
	case "map":
		return []string{"expref", "array"}
	case "max_by", "min_by", "sort_by":
		return []string{"array", "expref"}
	case "merge":
		return []string{"object", "..."}
	case "not_null":
		return []string{"any", "..."}
	case "reverse":
		return []string{"array/string"}
	case "to_array", "to_number", "to_string", "type":
		return []string{"any"}
	}
	panic(mistake("calls %s, which is not one of its functions", name))
}

func (p *parser) call(name string) query {
	params, queries := signature(name), p.expressions(")")
	if params[len(params)-1] == "..." {
		params = slices.Repeat(params[:1], max(len(queries), 1))
	}
	if len(params) != len(queries) {
		panic(mistake("gives %s %d arguments instead of %d", name, len(queries), len(params)))
	}
	return func(current py.Value) py.Value {
		args := p.apply(queries, current)
		for i, arg := range args {
			if params[i] != "any" && !slices.Contains(strings.Split(params[i], "/"), typeOf(arg)) {
				panic(mistake("gives %s a value of type %s instead of %s", name, typeOf(arg), params[i]))
			}
		}
		return p.function(name, args)
	}
}

func (p *parser) function(name string, args []py.Value) py.Value {
	switch first := args[0]; name {
	case "abs":
		return p.Library.Filters["abs"].Apply(p.Thread, first, nil, nil)
	case "ceil":
		return whole(first, math.Ceil)
	case "floor":
		return whole(first, math.Floor)
	case "contains":
		return p.Contains(first, args[1])
	case "ends_with", "starts_with", "join":
		return p.Method(first, strings.ReplaceAll(name, "_", "")).Apply(p.Thread, first, args[1:], nil)
	case "keys", "values":
		return value.NewList(p.Items(p.Method(first, name).Apply(p.Thread, first, nil, nil))...)
	case "length":
		return py.Len(first)
	case "map":
		items := p.Items(args[1])
		for i, item := range items {
			items[i] = first.(*expressionReference).query(item)
		}
		return value.NewList(items...)
	case "merge":
		merged := &value.Dict{}
		for _, d := range args {
			p.Update(merged, d)
		}
		return merged
	case "not_null":
		return args[max(slices.IndexFunc(args, func(v py.Value) bool { return v != nil }), 0)]
	case "reverse":
		return p.Slice(first, nil, nil, -1)
	case "avg", "sum":
		return p.total(name, p.Items(first))
	case "to_array", "to_number", "to_string":
		return p.convert(strings.TrimPrefix(name, "to_"), first)
	case "type":
		return typeOf(first)
	}
	return p.ordered(name, args)
}

func whole(n py.Value, round func(float64) float64) py.Value {
	if f, ok := n.(float64); ok {
		return py.Truncate(round(f))
	}
	return n
}

func (p *parser) total(name string, items []py.Value) py.Value {
	total := py.Value(0)
	for _, item := range items {
		total = p.Binary("+", total, item)
	}
	switch {
	case name == "sum":
		return total
	case len(items) == 0:
		return nil
	}
	return p.Binary("/", total, len(items))
}

func (p *parser) convert(kind string, v py.Value) py.Value {
	switch kind {
	case typeOf(v):
		return v
	case "array":
		return value.NewList(v)
	case "string":
		return py.Must(json.Dump(p.Export(v), json.Style{ASCII: true, ItemSeparator: ",", KeySeparator: ":", Fallback: value.Str}))
	}
	text, _ := v.(string)
	if n, ok := py.ParseInt(text, 10); ok {
		return n
	}
	if f, ok := py.ParseFloat(text); ok {
		return f
	}
	return nil
}

// ordered is sort, min and max, and their forms that end in _by.
func (p *parser) ordered(name string, args []py.Value) py.Value {
	items, key := p.Items(args[0]), identity
	if len(args) > 1 {
		key = args[1].(*expressionReference).query
	}
	p.SortBy(items, strings.HasPrefix(name, "max"), key)
	switch {
	case strings.HasPrefix(name, "sort"):
		return value.NewList(items...)
	case len(items) == 0:
		return nil
	}
	return items[0]
}
