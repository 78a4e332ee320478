package value

import "sync"

// Copy returns a copy of v that shares nothing mutable with it. Places are
// kept, and lazy values stay lazy. As with Python's deepcopy, what stands twice
// in v is one thing in the copy too, so a merge into it shows at each YAML alias.
func Copy(v Value) Value {
	var c copier
	return c.value(v)
}

// Copy returns a deep copy; of nil, a new empty dict.
func (d *Dict) Copy() *Dict {
	var c copier
	return c.dict(d)
}

// copier remembers each container's copy, which also ends any cycle.
type copier struct{ copies map[Value]Value }

func (c *copier) value(v Value) Value {
	switch v := v.(type) {
	case *Dict:
		return c.dict(v)
	case *List:
		if done, ok := c.copies[v].(*List); ok {
			return done
		}
		list := &List{places: v.places}
		c.remember(v, list)
		list.Items = c.items(v.Items)
		return list
	case Tuple:
		return Tuple(c.items(v))
	case *Set:
		return NewSet(v.Items()...)
	case deferred:
		return deferred(sync.OnceValue(func() Value { return Copy(v()) }))
	}
	return v
}

func (c *copier) dict(d *Dict) *Dict {
	if done, ok := c.copies[d].(*Dict); ok {
		return done
	}
	clone := d.Clone()
	c.remember(d, clone)
	for i := range clone.entries {
		clone.entries[i].Value = c.value(clone.entries[i].Value)
	}
	return clone
}

func (c *copier) items(items []Value) []Value {
	copies := make([]Value, len(items))
	for i, item := range items {
		copies[i] = c.value(item)
	}
	return copies
}

func (c *copier) remember(original, clone Value) {
	if c.copies == nil {
		c.copies = map[Value]Value{}
	}
	c.copies[original] = clone
}
