package py

import (
	"iter"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/value"
)

// Iterator gives the next item, or false once there are no more.
type Iterator func() (Value, bool)

// Iterable is an object that can be looped over.
type Iterable interface{ Iterate(t *Thread) Iterator }

// Sized is an object that has a length.
type Sized interface{ Len() int }

// Generator is a lazy sequence that can be read once.
type Generator struct{ next Iterator }

// Generate makes a Generator of next, which is not called again once it has ended.
func (t *Thread) Generate(next Iterator) *Generator {
	t.Alloc(2 * objectSize)
	ended := false
	return &Generator{func() (item Value, ok bool) {
		if !ended {
			t.Step(1)
			t.Enter() // generators can be stacked without end
			item, ok = next()
			t.Leave()
			ended = !ok
		}
		return item, ok
	}}
}

// TypeName implements value.Object.
func (g *Generator) TypeName() string { return "generator" }

// Repr implements value.Object.
func (g *Generator) Repr() string { return "<generator object>" }

// Iterate implements Iterable.
func (g *Generator) Iterate(*Thread) Iterator { return g.next }

// Over iterates over items.
func Over(items []Value) Iterator {
	return func() (Value, bool) {
		if len(items) == 0 {
			return nil, false
		}
		item := items[0]
		items = items[1:]
		return item, true
	}
}

// IsIterable reports whether v can be looped over.
func IsIterable(v Value) bool {
	switch v := v.(type) {
	case string, Markup, value.Bytes, *value.List, value.Tuple, *value.Dict, *value.Set, Iterable:
		return true
	case *Undefined:
		v.use()
		return true
	}
	return false
}

// Iterate is Python's iter(v).
func (t *Thread) Iterate(v Value) Iterator {
	switch v := v.(type) {
	case *value.List:
		return overList(v)
	case value.Tuple:
		return Over(v)
	case *value.Dict:
		t.AllocEach(v.Len(), ItemSize)
		return Over(v.Keys())
	case *value.Set:
		t.AllocEach(v.Len(), ItemSize)
		return Over(v.Items())
	case string:
		return overText(v)
	case Markup:
		return overText(string(v))
	case value.Bytes:
		return overBytes(v)
	case *Undefined:
		v.use()
		return Over(nil)
	case Iterable:
		return v.Iterate(t)
	}
	panic(Exception{Errorf("a value of type '%s' cannot be looped over", value.TypeName(v)).
		WithHint("a list is needed here; for a value that may be empty, write (value or [])")})
}

// overList sees the items that are added to the list meanwhile.
func overList(list *value.List) Iterator {
	i := 0
	return func() (Value, bool) {
		if i >= len(list.Items) {
			return nil, false
		}
		i++
		return list.Items[i-1], true
	}
}

func overText(text string) Iterator {
	return func() (Value, bool) {
		_, size := utf8.DecodeRuneInString(text)
		char := text[:size]
		text = text[size:]
		return char, size > 0
	}
}

func overBytes(data value.Bytes) Iterator {
	return func() (Value, bool) {
		if data == "" {
			return nil, false
		}
		first := int(data[0])
		data = data[1:]
		return first, true
	}
}

// Each yields the items of v, charging a step for each.
func (t *Thread) Each(v Value) iter.Seq[Value] {
	return func(yield func(Value) bool) {
		next := t.Iterate(v)
		for item, ok := next(); ok && yield(item); item, ok = next() {
			t.Step(1)
		}
	}
}

// Items is Python's list(v), as a new slice.
func (t *Thread) Items(v Value) []Value {
	if items, ok := value.Sequence(v); ok {
		return t.concatItems(items, nil)
	}
	var items []Value
	if size, ok := Size(v); ok {
		t.AllocEach(size, ItemSize)
		items = make([]Value, 0, size)
	}
	for item := range t.Each(v) {
		items = t.Append(items, item)
	}
	return items
}

func (t *Thread) concatItems(a, b []Value) []Value {
	t.AllocEach(len(a)+len(b)+1, ItemSize)
	return append(append(make([]Value, 0, len(a)+len(b)), a...), b...)
}

// Unpack returns the items of v, of which there must be exactly count. They must not be changed.
func (t *Thread) Unpack(v Value, count int) []Value {
	items, ok := value.Sequence(v)
	if !ok {
		for item := range t.Each(v) {
			if items = append(items, item); len(items) > count {
				break
			}
		}
	}
	if len(items) != count {
		amount := "many"
		if len(items) < count {
			amount = "few"
		}
		Throw(Errorf("too %s values to unpack: expected %d from the %s", amount, count, value.TypeName(v)).
			WithHint("to loop over a dict's keys and values, call its .items()"))
	}
	return items
}

// Size returns the length of v, if it has one.
func Size(v Value) (int, bool) {
	switch v := v.(type) {
	case string:
		return utf8.RuneCountInString(v), true
	case Markup:
		return utf8.RuneCountInString(string(v)), true
	case value.Bytes:
		return len(v), true
	case *value.List:
		return len(v.Items), true
	case value.Tuple:
		return len(v), true
	case *Undefined:
		return 0, v.lenient
	case Sized:
		return v.Len(), true
	}
	return 0, false
}

// Len is Python's len(v).
func Len(v Value) int {
	size, ok := Size(v)
	if !ok {
		err := Errorf("a value of type '%s' has no length", value.TypeName(Defined(v)))
		if _, lazy := v.(*Generator); lazy {
			err = err.WithHint("put '| list' before it")
		}
		Throw(err)
	}
	return size
}
