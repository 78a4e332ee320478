package filters

import (
	"slices"

	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/value"
)

// productFilters are those that Salt takes from Python's itertools. All are lazy.
func productFilters() table {
	return table{
		"combinations":                  py.Def("r", func(c *py.Call) py.Value { return choices(c, c.Int(0), ascending) }),
		"combinations_with_replacement": py.Def("r", func(c *py.Call) py.Value { return choices(c, c.Int(0), notDescending) }),
		"permutations":                  py.Def("r", func(c *py.Call) py.Value { return choices(c, c.IntOr(0, -1), unused) }),

		"compress":    py.Def("selectors", compress),
		"product":     py.Def("* **", product),
		"zip":         py.Def("*", func(c *py.Call) py.Value { return zip(c, false, nil) }),
		"zip_longest": py.Def("* **", func(c *py.Call) py.Value { return zip(c, true, onlyKeyword(c, "fillvalue", nil)) }),
	}
}

// onlyKeyword returns the one named argument that a filter takes after its others.
func onlyKeyword(c *py.Call, name string, fallback py.Value) py.Value {
	for given, v := range c.Extra.All() {
		if given != name {
			py.Throw(py.Errorf("%s has no argument '%s'", c.Name(), given).WithHint("it takes %s", name))
		}
		fallback = v
	}
	return fallback
}

func zip(c *py.Call, longest bool, fill py.Value) py.Value {
	sources := []py.Iterator{c.Iterate(c.Self)}
	for _, other := range c.Rest {
		sources = append(sources, c.Iterate(other))
	}
	return c.Generate(func() (py.Value, bool) {
		var row value.Tuple
		live := false
		for _, next := range sources {
			item, ok := next()
			if live = live || ok; !ok && !longest {
				return nil, false
			} else if !ok {
				item = fill
			}
			row = c.Append(row, item)
		}
		return row, live
	})
}

func compress(c *py.Call) py.Value {
	next, selector := c.Iterate(c.Self), c.Iterate(c.Arg(0))
	return c.Generate(func() (py.Value, bool) {
		for {
			c.Step(1)
			item, more := next()
			if keep, ok := selector(); !more || !ok || py.Truth(keep) {
				return item, more && ok
			}
		}
	})
}

// A rule says whether an index may follow those already chosen.
type rule func(chosen []int, next int) bool

func ascending(chosen []int, next int) bool { return len(chosen) == 0 || next > chosen[len(chosen)-1] }
func notDescending(chosen []int, next int) bool {
	return len(chosen) == 0 || next >= chosen[len(chosen)-1]
}
func unused(chosen []int, next int) bool { return !slices.Contains(chosen, next) }
func anyIndex([]int, int) bool           { return true }

// choices draws size items from the input; a size that is not given means all of them.
func choices(c *py.Call, size int, allowed rule) py.Value {
	items := c.Items(c.Self)
	if c.Or(0, nil) == nil {
		size = len(items)
	} else if size < 0 {
		c.Refuse(0, "a number that is not negative")
	}
	return draws(c, [][]py.Value{items}, size, allowed)
}

func product(c *py.Call) py.Value {
	repeat, ok := py.AsIndex(onlyKeyword(c, "repeat", 1))
	if !ok || repeat < 0 {
		py.Raise("product needs a number that is not negative for 'repeat'")
	}
	pools := [][]py.Value{c.Items(c.Self)}
	for _, other := range c.Rest {
		pools = append(pools, c.Items(other))
	}
	return draws(c, pools, repeat, anyIndex)
}

// draws generates, in order, every way to take one item from each pool that the rule allows.
func draws(c *py.Call, pools [][]py.Value, repeat int, allowed rule) py.Value {
	c.AllocEach(repeat, len(pools)*2*py.ItemSize)
	pools = slices.Repeat(pools, repeat)
	var chosen []int
	candidate, started := 0, false
	retreat := func() bool {
		if len(chosen) == 0 {
			return false
		}
		candidate, chosen = chosen[len(chosen)-1]+1, chosen[:len(chosen)-1]
		return true
	}
	return c.Generate(func() (py.Value, bool) {
		if started && !retreat() {
			return nil, false
		}
		for started = true; len(chosen) < len(pools); c.Scan(len(chosen)) {
			switch {
			case candidate >= len(pools[len(chosen)]):
				if !retreat() {
					return nil, false
				}
			case allowed(chosen, candidate):
				chosen, candidate = append(chosen, candidate), 0
			default:
				candidate++
			}
		}
		row := value.Tuple{}
		for i, index := range chosen {
			row = c.Append(row, pools[i][index])
		}
		return row, true
	})
}
