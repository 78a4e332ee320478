package py

import (
	"github.com/brine-project/brine/internal/value"
)

func dictMethods() map[string]*Builtin {
	view := func(c *Call) Value { return &View{c.SelfDict(), c.Name()} }
	return Table(map[string]*Builtin{
		"clear":       Def("", func(c *Call) Value { c.SelfDict().Clear(); return nil }),
		"copy":        Def("", copyDict),
		"fromkeys":    Def("iterable value", fromKeys),
		"get":         Def("key default", getKey),
		"items":       Def("", view),
		"keys":        Def("", view),
		"move_to_end": Def("key last", moveToEnd),
		"pop":         Def("key default", popKey),
		"popitem":     Def("last", popPair),
		"setdefault":  Def("key default", setDefault),
		"update":      Def("* **", func(c *Call) Value { c.Fill(c.SelfDict()); return nil }),
		"values":      Def("", view),
	})
}

// Put sets a key of d, and charges for it.
func (t *Thread) Put(d *value.Dict, key, v Value) {
	t.allocEntries(1)
	t.grow(d.Len(), 1, farEntrySteps)
	d.Set(t.Key(key), v)
}

// Update is Python's d.update(from), where from is a dict or a sequence of pairs.
func (t *Thread) Update(d *value.Dict, from Value) {
	if other, ok := from.(*value.Dict); ok {
		t.allocEntries(other.Len())
		t.grow(d.Len(), other.Len(), farEntrySteps)
		d.Update(other)
		return
	}
	for item := range t.Each(from) {
		pair := t.Unpack(item, 2)
		t.Put(d, pair[0], pair[1])
	}
}

// Fill updates d from the arguments of a call like Python's dict(...), declared as "* **", and returns d.
func (c *Call) Fill(d *value.Dict) *value.Dict {
	if len(c.Rest) > 1 {
		Raise("%s takes at most 1 argument without a name, but was given %d", c.Name(), len(c.Rest))
	}
	for _, from := range c.Rest {
		c.Update(d, Defined(from))
	}
	c.Update(d, c.Extra)
	return d
}

func copyDict(c *Call) Value {
	c.AllocEach(c.SelfDict().Len(), entrySize)
	return c.SelfDict().Clone()
}

func fromKeys(c *Call) Value {
	d := &value.Dict{Ordered: c.SelfDict().Ordered}
	for key := range c.Each(c.Arg(0)) {
		c.Put(d, key, c.Or(1, nil))
	}
	return d
}

func getKey(c *Call) Value {
	if found, ok := c.SelfDict().Lookup(c.Key(c.Arg(0))); ok {
		return found
	}
	return c.Or(1, nil)
}

func setDefault(c *Call) Value {
	if d := c.SelfDict(); !d.Has(c.Key(c.Arg(0))) {
		c.Put(d, c.Arg(0), c.Or(1, nil))
	}
	return getKey(c)
}

func popKey(c *Call) Value {
	if found, ok := c.SelfDict().Delete(c.Key(c.Arg(0))); ok {
		return found
	}
	if !c.Given(1) {
		Throw(Errorf("pop: the dict has no key %s", c.Repr(c.Arg(0))).
			WithHint("give pop a default as its second argument").Suggest(c.Str(c.Arg(0)), c.SelfDict().Names()))
	}
	return c.Arg(1)
}

func popPair(c *Call) Value {
	keys := c.Items(c.Self)
	if len(keys) == 0 {
		Raise("popitem: the dict is empty")
	}
	key := keys[0]
	if c.Flag(0, true) {
		key = keys[len(keys)-1]
	}
	item, _ := c.SelfDict().Delete(key)
	return value.Tuple{key, item}
}

func moveToEnd(c *Call) Value {
	d, key := c.SelfDict(), c.Key(c.Arg(0))
	item, ok := d.Delete(key)
	if !ok {
		Raise("move_to_end: the dict has no key %s", c.Repr(key))
	}
	var after *value.Dict
	if !c.Flag(1, true) {
		after = copyDict(c).(*value.Dict)
		d.Clear()
	}
	d.Set(key, item)
	d.Update(after)
	return nil
}
