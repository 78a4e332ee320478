package filters

import (
	"slices"

	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/value"
)

func listFilters() table {
	return table{
		"avg":               py.Def("", average),
		"compare_lists":     py.Def("new", compareLists),
		"exactly_n_true":    py.Def("amount", func(c *py.Call) py.Value { return countTrue(c) == c.IntOr(0, 1) }),
		"exactly_one_true":  py.Def("", func(c *py.Call) py.Value { return countTrue(c) == 1 }),
		"flatten":           py.Def("levels preserve_nulls", flatten),
		"is_iter":           py.Def("", func(c *py.Call) py.Value { return isCollection(c.Self) }),
		"is_list":           py.Def("", func(c *py.Call) py.Value { return value.TypeName(c.Self) == "list" }),
		"max":               py.Def("", func(c *py.Call) py.Value { return extreme(c, ">") }),
		"min":               py.Def("", func(c *py.Call) py.Value { return extreme(c, "<") }),
		"sequence":          py.Def("", asSequence),
		"sorted_ignorecase": py.Def("", sortedIgnoringCase),
		"substring_in_list": py.Def("list_to_search", substringInList),
		"unique":            py.Def("", unique),

		"difference":           setFilter((*py.Thread).Difference, func(c *py.Call, a, b py.Value) []py.Value { return pickBy(c, a, b, false) }),
		"intersect":            setFilter((*py.Thread).Intersection, func(c *py.Call, a, b py.Value) []py.Value { return pickBy(c, a, b, true) }),
		"union":                setFilter((*py.Thread).Union, func(c *py.Call, a, b py.Value) []py.Value { return c.Items(c.Binary("+", a, b)) }),
		"symmetric_difference": setFilter((*py.Thread).SymmetricDifference, eitherOnly),
	}
}

// members is a set that can also hold lists and dicts, which it searches one by one.
type members struct {
	thread   *py.Thread
	hashable value.Dict
	others   []py.Value
}

func membersOf(c *py.Call, items py.Value) *members {
	m := &members{thread: c.Thread}
	for item := range c.Each(items) {
		m.add(item)
	}
	return m
}

func (m *members) has(item py.Value) bool {
	if key, ok := m.thread.TryKey(item); ok {
		return m.hashable.Has(key)
	}
	return m.thread.Contains(value.Tuple(m.others), item)
}

func (m *members) add(item py.Value) {
	if key, ok := m.thread.TryKey(item); ok {
		m.thread.Put(&m.hashable, key, nil)
	} else {
		m.others = m.thread.Append(m.others, item)
	}
}

func distinct(c *py.Call, items []py.Value) py.Value {
	seen := membersOf(c, value.Tuple{})
	return value.NewList(slices.DeleteFunc(items, func(item py.Value) bool {
		repeated := seen.has(item)
		if !repeated {
			seen.add(item)
		}
		return repeated
	})...)
}

// unique gives a list for a list or dict, and a set for anything else.
func unique(c *py.Call) py.Value {
	if !isMutable(c.Self) {
		return c.SetOf(c.Self)
	}
	return distinct(c, c.Items(c.Self))
}

// setFilter makes a filter that, like unique, gives a set unless a list or dict takes part.
func setFilter(onSets func(t *py.Thread, a, b py.Value) *value.Set, onLists func(c *py.Call, a, b py.Value) []py.Value) *py.Builtin {
	return py.Def("lst2", func(c *py.Call) py.Value {
		if !isMutable(c.Self) && !isMutable(c.Arg(0)) {
			return onSets(c.Thread, c.Self, c.Arg(0))
		}
		return distinct(c, onLists(c, c.Self, c.Arg(0)))
	})
}

// pickBy returns the items of a that are in b, or those that are not.
func pickBy(c *py.Call, a, b py.Value, wanted bool) []py.Value {
	has := func(item py.Value) bool { return c.Contains(b, item) }
	if _, isSequence := value.Sequence(b); isSequence {
		has = membersOf(c, b).has
	}
	return slices.DeleteFunc(c.Items(a), func(item py.Value) bool { return has(item) != wanted })
}

func eitherOnly(c *py.Call, a, b py.Value) []py.Value {
	return append(pickBy(c, a, b, false), pickBy(c, b, a, false)...)
}

func compareLists(c *py.Call) py.Value {
	changes := c.NewDict(2)
	if added := pickBy(c, c.Arg(0), c.Self, false); len(added) > 0 {
		changes.Set("new", value.NewList(added...))
	}
	if removed := pickBy(c, c.Self, c.Arg(0), false); len(removed) > 0 {
		changes.Set("old", value.NewList(removed...))
	}
	return changes
}

func average(c *py.Call) py.Value {
	if f, ok := py.ToFloat(c.Self); ok {
		return f
	}
	total := py.Value(0)
	for item := range c.Each(c.Self) {
		total = c.Binary("+", total, item)
	}
	return c.Binary("/", total, py.Len(c.Self))
}

func extreme(c *py.Call, beats string) py.Value {
	items := c.Items(c.Self)
	if len(items) == 0 {
		py.Raise("%s was given an empty sequence", c.Name())
	}
	best := items[0]
	for _, item := range items[1:] {
		if c.Compare(beats, item, best) {
			best = item
		}
	}
	return best
}

func countTrue(c *py.Call) int {
	count := 0
	for item := range c.Each(c.Self) {
		if py.Truth(item) {
			count++
		}
	}
	return count
}

func isCollection(v py.Value) bool {
	_, isText := py.AsText(v)
	return !isText && py.IsIterable(v)
}

func asSequence(c *py.Call) py.Value {
	switch c.Self.(type) {
	case *value.List, value.Tuple, *value.Dict, *value.Set:
		return c.Self
	}
	return value.NewList(c.Self)
}

func flatten(c *py.Call) py.Value {
	var flat []py.Value
	var add func(items py.Value, levels int)
	add = func(items py.Value, levels int) {
		c.Enter()
		for item := range c.Each(items) {
			switch {
			case !c.Flag(1, false) && (item == nil || item == "None" || item == "null"):
			case levels > 0 && isCollection(item):
				add(item, levels-1)
			default:
				flat = c.Append(flat, item)
			}
		}
		c.Leave()
	}
	add(c.Self, c.IntOr(0, c.Limits.Nesting+1))
	return value.NewList(flat...)
}

func sortedIgnoringCase(c *py.Call) py.Value {
	items := c.Items(c.Self)
	c.SortBy(items, false, func(item py.Value) py.Value { return c.Invoke(c.StrictAttr(item, "lower"), nil, nil) })
	return value.NewList(items...)
}

func substringInList(c *py.Call) py.Value {
	return slices.ContainsFunc(c.Items(c.Arg(0)), func(item py.Value) bool { return c.Contains(item, c.Self) })
}
