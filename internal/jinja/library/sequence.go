package library

import (
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/value"
)

func sequenceFilters() map[string]*py.Builtin {
	length := func(c *py.Call) py.Value { return py.Len(c.Self) }
	return map[string]*py.Builtin{
		"attr":       py.Def("name", func(c *py.Call) py.Value { return c.StrictAttr(c.Self, c.Text(0)) }),
		"batch":      py.Def("linecount fill_with", batch),
		"count":      py.Def("", length),
		"d":          py.Def("default_value boolean", orDefault),
		"default":    py.Def("default_value boolean", orDefault),
		"dictsort":   py.Def("case_sensitive by reverse", dictSort),
		"first":      py.Def("", func(c *py.Call) py.Value { return firstOf(c, c.Self) }),
		"groupby":    py.Def("attribute default case_sensitive", groupBy),
		"items":      py.Def("", items),
		"join":       py.Def("d attribute", join),
		"last":       py.Def("", last),
		"length":     py.Def("", length),
		"list":       py.Def("", func(c *py.Call) py.Value { return value.NewList(c.Items(c.Self)...) }),
		"map":        py.Def("* **", mapItems),
		"max":        py.Def("case_sensitive attribute", func(c *py.Call) py.Value { return extreme(c, ">") }),
		"min":        py.Def("case_sensitive attribute", func(c *py.Call) py.Value { return extreme(c, "<") }),
		"random":     py.Def("", random),
		"reject":     selection(false, false),
		"rejectattr": selection(false, true),
		"reverse":    py.Def("", reverse),
		"select":     selection(true, false),
		"selectattr": selection(true, true),
		"slice":      py.Def("slices fill_with", columns),
		"sort":       py.Def("reverse case_sensitive attribute", sortItems),
		"unique":     py.Def("case_sensitive attribute", unique),
	}
}

// getter returns what reads a path such as "a.0.b" from an item. No attribute means the item itself.
func getter(c *py.Call, attribute, fallback py.Value) func(py.Value) py.Value {
	var path []py.Value
	if text, ok := py.AsText(attribute); ok {
		for step := range strings.SplitSeq(text, ".") {
			path = c.Append(path, py.IndexOrName(step))
		}
	} else if attribute != nil {
		path = []py.Value{attribute}
	}
	return func(item py.Value) py.Value {
		c.Step(len(path))
		for _, key := range path {
			if item = c.Item(item, key); fallback != nil && py.IsUndefined(item) {
				item = fallback
			}
		}
		return item
	}
}

// sortKey makes get blind to case, unless told to mind it.
func sortKey(c *py.Call, get func(py.Value) py.Value, caseSensitive bool) func(py.Value) py.Value {
	return func(item py.Value) py.Value {
		key := get(item)
		if text, ok := py.AsText(key); ok && !caseSensitive {
			c.Alloc(len(text))
			return py.Lower(text)
		}
		return key
	}
}

func orDefault(c *py.Call) py.Value {
	if py.IsUndefined(c.Self) || c.Flag(1, false) && !py.Truth(c.Self) {
		return c.Or(0, "")
	}
	return c.Self
}

func firstOf(c *py.Call, items py.Value) py.Value {
	if item, ok := c.Iterate(items)(); ok {
		return item
	}
	return c.Absent(c.Name() + " was given an empty sequence")
}

func last(c *py.Call) py.Value {
	items, ok := value.Sequence(c.Self)
	if !ok {
		items = c.Items(c.Self)
	}
	return firstOf(c, value.Tuple(items[max(len(items)-1, 0):]))
}

func random(c *py.Call) py.Value {
	if size := py.Len(c.Self); size > 0 {
		return py.Defined(c.Item(c.Self, rand.IntN(size)))
	}
	return firstOf(c, c.Self)
}

func reverse(c *py.Call) py.Value {
	if _, isText := py.AsText(c.Self); isText {
		return c.Slice(c.Self, nil, nil, -1)
	}
	items := c.Items(c.Self)
	slices.Reverse(items)
	switch c.Self.(type) {
	case *py.Generator, *value.Set:
		return value.NewList(items...)
	}
	return c.Generate(py.Over(items))
}

func items(c *py.Call) py.Value {
	if py.IsUndefined(c.Self) {
		return c.Generate(py.Over(nil))
	}
	return c.Generate(py.Over(pairs(c)))
}

func pairs(c *py.Call) []py.Value {
	c.AllocEach(c.SelfDict().Len(), 4*py.ItemSize)
	return py.Pairs(c.SelfDict())
}

func join(c *py.Call) py.Value {
	items, get := c.Items(c.Self), getter(c, c.Or(1, nil), nil)
	for i, item := range items {
		items[i] = get(item)
	}
	return c.JoinValues(items, c.Or(0, ""), c.Autoescape)
}

func dictSort(c *py.Call) py.Value {
	part := slices.Index([]string{"key", "value"}, c.TextOr(1, "key"))
	if part < 0 {
		c.Refuse(1, "'key' or 'value'")
	}
	sorted := pairs(c)
	c.SortBy(sorted, c.Flag(2, false), sortKey(c, func(pair py.Value) py.Value { return pair.(value.Tuple)[part] }, c.Flag(0, false)))
	return value.NewList(sorted...)
}

func sortItems(c *py.Call) py.Value {
	attributes := []py.Value{c.Or(2, nil)}
	if text, ok := py.AsText(attributes[0]); ok {
		attributes = value.Strings(strings.Split(text, ",")).Items
	}
	keys := make([]func(py.Value) py.Value, len(attributes))
	for i, attribute := range attributes {
		keys[i] = sortKey(c, getter(c, attribute, nil), c.Flag(1, false))
	}
	sorted := c.Items(c.Self)
	c.SortBy(sorted, c.Flag(0, false), func(item py.Value) py.Value {
		var combined value.Tuple
		for _, key := range keys {
			combined = c.Append(combined, key(item))
		}
		return combined
	})
	return value.NewList(sorted...)
}

func extreme(c *py.Call, beats string) py.Value {
	key := sortKey(c, getter(c, c.Or(1, nil), nil), c.Flag(0, false))
	var best value.Tuple
	for item := range c.Each(c.Self) {
		if best == nil || c.Compare(beats, key(item), key(best[0])) {
			best = value.Tuple{item}
		}
	}
	return firstOf(c, best)
}

func groupBy(c *py.Call) py.Value {
	get := getter(c, c.Arg(0), c.Or(1, nil))
	key, sorted := sortKey(c, get, c.Flag(2, false)), c.Items(c.Self)
	c.SortBy(sorted, false, key)
	var groups []py.Value
	for len(sorted) > 0 {
		size := 1
		for size < len(sorted) && c.Equal(key(sorted[size]), key(sorted[0])) {
			size++
		}
		c.Alloc(10 * py.ItemSize)
		group := value.Tuple{get(sorted[0]), value.NewList(sorted[:size:size]...)}
		groups, sorted = append(groups, &py.NamedTuple{Tuple: group, Fields: []string{"grouper", "list"}}), sorted[size:]
	}
	return value.NewList(groups...)
}
