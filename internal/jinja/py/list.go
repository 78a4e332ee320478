package py

import (
	"maps"
	"slices"

	"github.com/brine-project/brine/internal/value"
)

// sequenceMethods are those that lists share with tuples and ranges.
func sequenceMethods() map[string]*Builtin {
	return Table(map[string]*Builtin{
		"count": Def("value", countItem),
		"index": Def("value start stop", func(c *Call) Value { return indexOfItem(c) }),
	})
}

func listMethods() map[string]*Builtin {
	methods := Table(map[string]*Builtin{
		"append":  changeList("object", func(c *Call, items []Value) []Value { return c.Append(items, c.Arg(0)) }),
		"clear":   changeList("", func(*Call, []Value) []Value { return nil }),
		"copy":    Def("", func(c *Call) Value { return value.NewList(c.Items(c.Self)...) }),
		"extend":  changeList("iterable", extendList),
		"insert":  changeList("index object", insertItem),
		"pop":     Def("index", popItem),
		"remove":  changeList("value", removeItem),
		"reverse": changeList("", reverseList),
		"sort":    changeList("key reverse", sortList),
	})
	maps.Copy(methods, sequenceMethods())
	return methods
}

// changeList declares a method that gives its list new items and returns None.
func changeList(params string, change func(c *Call, items []Value) []Value) *Builtin {
	return Def(params, func(c *Call) Value {
		list := c.Self.(*value.List)
		list.Items = change(c, list.Items)
		return nil
	})
}

func countItem(c *Call) Value {
	count := 0
	for item := range c.Each(c.Self) {
		if c.Equal(item, c.Arg(0)) {
			count++
		}
	}
	return count
}

func indexOfItem(c *Call) int {
	places, i := sliceRange(Len(c.Self), c.Or(1, nil), c.Or(2, nil), nil), 0
	for item := range c.Each(c.Self) {
		if i >= places.Start && i < places.Stop && c.Equal(item, c.Arg(0)) {
			return i
		}
		i++
	}
	panic(Exception{Errorf("%s: the value is not in the %s", c.Name(), value.TypeName(c.Self)).WithHint("test for it with 'in' first")})
}

func extendList(c *Call, items []Value) []Value {
	more := c.Items(c.Arg(0))
	if size := len(items) + len(more); size > cap(items) {
		c.AllocEach(size+size/2, ItemSize)
	}
	c.Step(len(more))
	return append(items, more...)
}

func insertItem(c *Call, items []Value) []Value {
	at := sliceRange(len(items), c.Int(0), nil, nil).Start
	c.Scan((len(items) - at) * ItemSize)
	items = c.Append(items, nil)
	copy(items[at+1:], items[at:])
	items[at] = c.Arg(1)
	return items
}

func removeItem(c *Call, items []Value) []Value {
	at := indexOfItem(c)
	c.Scan(len(items) * ItemSize)
	return slices.Delete(items, at, at+1)
}

func popItem(c *Call) Value {
	list, at := c.Self.(*value.List), c.IntOr(0, -1)
	if at < 0 {
		at += len(list.Items)
	}
	if at < 0 || at >= len(list.Items) {
		Raise("pop: a list of %d items has no index %d", len(list.Items), c.IntOr(0, -1))
	}
	item := list.Items[at]
	c.Scan((len(list.Items) - at) * ItemSize)
	list.Items = slices.Delete(list.Items, at, at+1)
	return item
}

func reverseList(c *Call, items []Value) []Value {
	c.Scan(len(items) * ItemSize)
	slices.Reverse(items)
	return items
}

func sortList(c *Call, items []Value) []Value {
	c.SortBy(items, c.Flag(1, false), func(item Value) Value {
		if key := c.Or(0, nil); key != nil {
			return c.Invoke(key, []Value{item}, nil)
		}
		return item
	})
	return items
}
