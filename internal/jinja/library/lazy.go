package library

import (
	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/value"
)

// The filters in this file give generators, which do their work as they are read.

// input iterates over the filter's input. Anything false counts as empty, so that None may be filtered.
func input(c *py.Call) py.Iterator {
	var next py.Iterator
	return func() (py.Value, bool) {
		if next == nil {
			if next = py.Over(nil); py.Truth(c.Self) {
				next = c.Iterate(c.Self)
			}
		}
		return next()
	}
}

func keeping(c *py.Call, keep func(py.Value) bool) py.Value {
	next := input(c)
	return c.Generate(func() (py.Value, bool) {
		for item, ok := next(); ok; item, ok = next() {
			if c.Step(1); keep(item) {
				return item, true
			}
		}
		return nil, false
	})
}

func selection(wanted, byAttribute bool) *py.Builtin {
	return py.Def("* **", func(c *py.Call) py.Value {
		args, get := c.Rest, getter(c, nil, nil)
		if byAttribute {
			if len(args) == 0 {
				py.Raise("%s needs the name of an attribute", c.Name())
			}
			args, get = args[1:], getter(c, args[0], nil)
		}
		return keeping(c, func(item py.Value) bool {
			outcome := get(item)
			if len(args) > 0 {
				outcome = find(c, "test", c.Library.Tests, args[0]).Apply(c.Thread, outcome, args[1:], c.Extra)
			}
			return py.Truth(outcome) == wanted
		})
	})
}

func unique(c *py.Call) py.Value {
	key, seen := sortKey(c, getter(c, c.Or(1, nil), nil), c.Flag(0, false)), &value.Dict{}
	return keeping(c, func(item py.Value) bool {
		before := seen.Len()
		c.Put(seen, key(item), nil)
		return seen.Len() > before
	})
}

func mapItems(c *py.Call) py.Value {
	next, convert := input(c), mapping(c)
	return c.Generate(func() (py.Value, bool) {
		item, ok := next()
		if ok {
			item = convert(item)
		}
		return item, ok
	})
}

func mapping(c *py.Call) func(py.Value) py.Value {
	if len(c.Rest) > 0 {
		return func(item py.Value) py.Value {
			return find(c, "filter", c.Library.Filters, c.Rest[0]).Apply(c.Thread, item, c.Rest[1:], c.Extra)
		}
	}
	for _, name := range c.Extra.Names() {
		if name != "attribute" && name != "default" {
			py.Throw(py.Errorf("map has no argument '%s'", name).Suggest(name, []string{"attribute", "default"}))
		}
	}
	if !c.Extra.Has("attribute") {
		py.Raise("map needs the name of a filter, or attribute=")
	}
	return getter(c, c.Extra.Get("attribute"), c.Extra.Get("default"))
}

func batch(c *py.Call) py.Value {
	next, size, fill := c.Iterate(c.Self), c.Int(0), c.Or(1, nil)
	return c.Generate(func() (py.Value, bool) {
		var row []py.Value
		for size <= 0 || len(row) < size {
			item, ok := next()
			if !ok {
				break
			}
			row = c.Append(row, item)
		}
		for fill != nil && len(row) > 0 && len(row) < size {
			row = c.Append(row, fill)
		}
		return value.NewList(row...), len(row) > 0
	})
}

// columns is the filter slice: it deals the items into so many lists, the longer ones first.
func columns(c *py.Call) py.Value {
	items, count, fill := c.Items(c.Self), c.Int(0), c.Or(1, nil)
	if count == 0 {
		c.Refuse(0, "a number above zero")
	}
	shortest, longer, made := len(items)/count, len(items)%count, 0
	return c.Generate(func() (py.Value, bool) {
		if made++; made > count {
			return nil, false
		}
		size := shortest
		if made <= longer {
			size++
		}
		column := items[:size:size]
		if items = items[size:]; fill != nil && made > longer {
			column = c.Append(column, fill)
		}
		c.Alloc(4 * py.ItemSize)
		return value.NewList(column...), true
	})
}
