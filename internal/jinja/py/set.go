package py

import (
	"github.com/brine-project/brine/internal/value"
)

func setMethods() map[string]*Builtin {
	self := func(c *Call) *value.Set { return c.Self.(*value.Set) }
	return Table(map[string]*Builtin{
		"add":     Def("element", func(c *Call) Value { c.addAll(self(c), value.Tuple{c.Arg(0)}); return nil }),
		"clear":   Def("", func(c *Call) Value { self(c).Clear(); return nil }),
		"copy":    Def("", func(c *Call) Value { return c.SetOf(c.Self) }),
		"discard": Def("element", func(c *Call) Value { self(c).Remove(c.Key(c.Arg(0))); return nil }),
		"pop":     Def("", popMember),
		"remove":  Def("element", removeMember),

		"isdisjoint": Def("other", func(c *Call) Value { return c.Intersection(c.Self, c.Arg(0)).Len() == 0 }),
		"issubset":   Def("other", func(c *Call) Value { return c.isSubset(c.Self, c.SetOf(c.Arg(0))) }),
		"issuperset": Def("other", func(c *Call) Value { return c.isSubset(c.Arg(0), c.Self) }),

		"union":                       setOperation((*Thread).Union, false),
		"update":                      setOperation((*Thread).Union, true),
		"intersection":                setOperation((*Thread).Intersection, false),
		"intersection_update":         setOperation((*Thread).Intersection, true),
		"difference":                  setOperation((*Thread).Difference, false),
		"difference_update":           setOperation((*Thread).Difference, true),
		"symmetric_difference":        setOperation((*Thread).SymmetricDifference, false),
		"symmetric_difference_update": setOperation((*Thread).SymmetricDifference, true),
	})
}

func setOperation(apply func(t *Thread, a, b Value) *value.Set, inPlace bool) *Builtin {
	return Def("*", func(c *Call) Value {
		result := c.SetOf(c.Self)
		for _, other := range c.Rest {
			result = apply(c.Thread, result, other)
		}
		if !inPlace {
			return result
		}
		*c.Self.(*value.Set) = *result
		return nil
	})
}

func popMember(c *Call) Value {
	for member := range c.Each(c.Self) {
		c.Self.(*value.Set).Remove(member)
		return member
	}
	panic(Exception{Errorf("pop: the set is empty")})
}

func removeMember(c *Call) Value {
	if !c.Self.(*value.Set).Remove(c.Key(c.Arg(0))) {
		Throw(Errorf("remove: the set has no member %s", c.Repr(c.Arg(0))).WithHint("discard accepts one that is missing"))
	}
	return nil
}

// isSetLike reports whether v takes part in comparisons of sets.
func isSetLike(v Value) bool {
	switch v := v.(type) {
	case *value.Set:
		return true
	case *View:
		return v.part != "values"
	}
	return false
}

func (t *Thread) isSubset(a, b Value) bool {
	for item := range t.Each(a) {
		if !t.Contains(b, item) {
			return false
		}
	}
	return true
}

func (t *Thread) addAll(set *value.Set, items Value) *value.Set {
	for item := range t.Each(items) {
		t.allocEntries(1)
		set.Add(t.Key(item))
	}
	return set
}

// SetOf is Python's set(items).
func (t *Thread) SetOf(items Value) *value.Set { return t.addAll(value.NewSet(), items) }

// Union is set(a) | set(b).
func (t *Thread) Union(a, b Value) *value.Set { return t.addAll(t.SetOf(a), b) }

// Intersection is set(a) & set(b).
func (t *Thread) Intersection(a, b Value) *value.Set {
	members := t.SetOf(a)
	return t.Difference(members, t.Difference(members, b))
}

// Difference is set(a) - set(b).
func (t *Thread) Difference(a, b Value) *value.Set {
	result := t.SetOf(a)
	for item := range t.Each(b) {
		result.Remove(t.Key(item))
	}
	return result
}

// SymmetricDifference is set(a) ^ set(b).
func (t *Thread) SymmetricDifference(a, b Value) *value.Set {
	x, y := t.SetOf(a), t.SetOf(b)
	return t.addAll(t.Difference(x, y), t.Difference(y, x))
}
