package py

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/value"
)

// plain sees through the objects that behave as a built-in type.
func plain(v Value) Value {
	switch v := v.(type) {
	case Markup:
		return string(v)
	case *NamedTuple:
		return v.Tuple
	}
	return v
}

// Equal is Python's a == b. Unlike value.Equal it keeps to the limits, and refuses what is undefined.
func (t *Thread) Equal(a, b Value) bool {
	t.Step(1)
	a, b = plain(a), plain(b)
	if u, ok := b.(*Undefined); ok {
		a, b = u, a
	}
	switch x := a.(type) {
	case string:
		y, ok := b.(string)
		t.Step(min(len(x), len(y)) / bytesPerStep)
		return ok && x == y
	case *Undefined:
		x.use()
		return IsUndefined(b)
	case *value.List:
		y, ok := b.(*value.List)
		return ok && (x == y || t.equalItems(x.Items, y.Items))
	case value.Tuple:
		y, ok := b.(value.Tuple)
		return ok && t.equalItems(x, y)
	case *value.Dict:
		y, ok := b.(*value.Dict)
		return ok && (x == y || t.equalDicts(x, y))
	}
	if isSetLike(a) && isSetLike(b) {
		return Len(a) == Len(b) && t.isSubset(a, b)
	}
	t.Scan(weight(a))
	return value.Equal(a, b)
}

func (t *Thread) equalItems(a, b []Value) bool {
	t.Enter()
	defer t.Leave()
	return slices.EqualFunc(a, b, t.Equal)
}

func (t *Thread) equalDicts(a, b *value.Dict) bool {
	if a.Len() != b.Len() {
		return false
	}
	t.Enter()
	defer t.Leave()
	for key, x := range a.All() {
		if y, ok := b.Lookup(t.Key(key)); !ok || !t.Equal(x, y) {
			return false
		}
	}
	return true
}

// Order returns the sign of a - b, for sorting.
func (t *Thread) Order(a, b Value) int {
	a, b = plain(a), plain(b)
	t.Scan(min(weight(a), weight(b)))
	x, isSequence := value.Sequence(a)
	if y, ok := value.Sequence(b); isSequence && ok && value.TypeName(a) == value.TypeName(b) {
		t.Enter()
		defer t.Leave()
		for i := range min(len(x), len(y)) {
			if !t.Equal(x[i], y[i]) {
				return t.Order(x[i], y[i])
			}
		}
		return cmp.Compare(len(x), len(y))
	}
	order, err := value.Compare(Defined(a), Defined(b))
	if err != nil {
		Throw(Errorf("%w", err).WithHint("convert one side with '| int', '| float' or '| string'"))
	}
	return order
}

// Compare applies one of == != < <= > >= in, or "not in".
func (t *Thread) Compare(op string, a, b Value) bool {
	switch op {
	case "==":
		return t.Equal(a, b)
	case "!=":
		return !t.Equal(a, b)
	case "in":
		return t.Contains(b, a)
	case "not in":
		return !t.Contains(b, a)
	case ">", ">=":
		a, b = b, a
	}
	orEqual := len(op) == 2
	if isSetLike(a) && isSetLike(b) {
		return (orEqual || Len(a) < Len(b)) && t.isSubset(a, b)
	}
	order := t.Order(a, b)
	return (order < 0 || orEqual && order == 0) && !isNaN(a) && !isNaN(b)
}

func isNaN(v Value) bool {
	f, ok := v.(float64)
	return ok && math.IsNaN(f)
}

// Container is an object that answers "in" itself.
type Container interface {
	Contains(t *Thread, item Value) bool
}

// Contains is Python's item in container.
func (t *Thread) Contains(container, item Value) bool {
	switch container := plain(container).(type) {
	case string:
		part, ok := AsText(item)
		if !ok {
			Throw(Errorf("only a string can be looked for in a string, not '%s'", value.TypeName(Defined(item))).
				WithHint("convert it with '| string', or look in a list"))
		}
		t.Scan(len(container))
		return strings.Contains(container, part)
	case value.Bytes:
		if part, ok := item.(value.Bytes); ok {
			t.Scan(len(container))
			return strings.Contains(string(container), string(part))
		}
	case *value.Dict:
		return container.Has(t.Key(item))
	case *value.Set:
		return container.Has(t.Key(item))
	case Container:
		return container.Contains(t, item)
	}
	for each := range t.Each(container) {
		if t.Equal(each, item) {
			return true
		}
	}
	return false
}

// Same is Python's a is b. Equal strings and integers count as one object.
func Same(a, b Value) bool {
	if x, ok := a.(value.Tuple); ok {
		y, ok := b.(value.Tuple)
		return ok && len(x) == len(y) && (len(x) == 0 || &x[0] == &y[0])
	}
	return a == b
}

// Key returns v as a dict's key or a set's member, and raises if it cannot be one.
func (t *Thread) Key(v Value) Value {
	key, ok := t.TryKey(v)
	if !ok {
		Raise("a value of type '%s' cannot be a dict's key or a set's member", value.TypeName(v))
	}
	return key
}

// TryKey is Key, but reports a value that can change instead of raising.
func (t *Thread) TryKey(v Value) (Value, bool) {
	switch key := v.(type) {
	case string:
		t.Scan(len(key))
		return v, true
	case int:
		return v, true
	case *Undefined:
		key.use()
	}
	v = plain(v)
	if _, isTuple := v.(value.Tuple); isTuple || weight(v) > 0 {
		v = t.Export(v)
	}
	return v, value.Hashable(v)
}

// SortBy sorts items in place and stably, by the keys that key gives.
func (t *Thread) SortBy(items []Value, reverse bool, key func(Value) Value) {
	type keyed struct {
		key, item Value
		place     int
	}
	t.AllocEach(len(items), 3*ItemSize)
	all := make([]keyed, len(items))
	for i, item := range items {
		all[i] = keyed{key(item), item, i}
	}
	slices.SortFunc(all, func(a, b keyed) int {
		order := t.Order(a.key, b.key)
		if reverse {
			order = -order
		}
		return cmp.Or(order, a.place-b.place)
	})
	for i := range all {
		items[i] = all[i].item
	}
}
