package value

import "sync"

// Copy returns a copy of v that shares nothing mutable with it. Places are
// kept, and lazy values stay lazy.
func Copy(v Value) Value {
	var c copier
	return c.value(v, 0)
}

// Copy returns a deep copy; of nil, a new empty dict.
func (d *Dict) Copy() *Dict {
	var c copier
	return c.dict(d, 0)
}

// copier remembers containers only below the depth that ordinary data reaches:
// that ends any cycle, and costs the usual copy nothing.
type copier struct{ copies map[Value]Value }

const ordinaryDepth = 12

func (c *copier) value(v Value, depth int) Value {
	switch v := v.(type) {
	case *Dict:
		return c.dict(v, depth)
	case *List:
		if done, ok := c.copies[v].(*List); ok {
			return done
		}
		list := &List{places: v.places}
		c.remember(v, list, depth)
		list.Items = c.items(v.Items, depth)
		return list
	case Tuple:
		return Tuple(c.items(v, depth))
	case *Set:
		return NewSet(v.Items()...)
	case deferred:
		return deferred(sync.OnceValue(func() Value { return Copy(v()) }))
	}
	return v
}

func (c *copier) dict(d *Dict, depth int) *Dict {
	if done, ok := c.copies[d].(*Dict); ok {
		return done
	}
	clone := d.Clone()
	c.remember(d, clone, depth)
	for i := range clone.entries {
		clone.entries[i].Value = c.value(clone.entries[i].Value, depth+1)
	}
	return clone
}

func (c *copier) items(items []Value, depth int) []Value {
	copies := make([]Value, len(items))
	for i, item := range items {
		copies[i] = c.value(item, depth+1)
	}
	return copies
}

func (c *copier) remember(original, clone Value, depth int) {
	if depth < ordinaryDepth {
		return
	}
	if c.copies == nil {
		c.copies = map[Value]Value{}
	}
	c.copies[original] = clone
}
