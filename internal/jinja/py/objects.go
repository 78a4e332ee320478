package py

import (
	"fmt"
	"slices"

	"github.com/brine-project/brine/internal/value"
)

// Range is Python's range. Step is not zero.
type Range struct{ Start, Stop, Step int }

// TypeName implements value.Object.
func (r Range) TypeName() string { return "range" }

// Repr implements value.Object.
func (r Range) Repr() string {
	if r.Step == 1 {
		return fmt.Sprintf("range(%d, %d)", r.Start, r.Stop)
	}
	return fmt.Sprintf("range(%d, %d, %d)", r.Start, r.Stop, r.Step)
}

// Len implements Sized.
func (r Range) Len() int {
	switch {
	case r.Step > 0 && r.Start < r.Stop:
		return (r.Stop-r.Start-1)/r.Step + 1
	case r.Step < 0 && r.Start > r.Stop:
		return (r.Start-r.Stop-1)/-r.Step + 1
	}
	return 0
}

func (r Range) at(i int) int { return r.Start + i*r.Step }

// Truthy is Python's bool(r).
func (r Range) Truthy() bool { return r.Len() > 0 }

// Equal reports whether other is a range of the same numbers.
func (r Range) Equal(other Value) bool {
	s, ok := other.(Range)
	size := r.Len()
	return ok && size == s.Len() && (size == 0 || r.Start == s.Start && (size == 1 || r.Step == s.Step))
}

// Iterate implements Iterable.
func (r Range) Iterate(*Thread) Iterator {
	i, size := 0, r.Len()
	return func() (Value, bool) {
		i++
		return r.at(i - 1), i <= size
	}
}

// Contains implements Container.
func (r Range) Contains(_ *Thread, item Value) bool {
	n, ok := AsIndex(item)
	if f, isFloat := item.(float64); isFloat {
		n, ok = int(f), float64(int(f)) == f
	}
	i := (n - r.Start) / r.Step
	return ok && i >= 0 && i < r.Len() && r.at(i) == n
}

// Attr implements HasAttrs.
func (r Range) Attr(_ *Thread, name string) (Value, bool) {
	return (&NamedTuple{value.Tuple{r.Start, r.Stop, r.Step}, []string{"start", "stop", "step"}}).Attr(nil, name)
}

// NamedTuple is a tuple whose items are also attributes.
type NamedTuple struct {
	Tuple  value.Tuple
	Fields []string
}

// TypeName implements value.Object.
func (n *NamedTuple) TypeName() string { return "tuple" }

// Repr implements value.Object.
func (n *NamedTuple) Repr() string { return value.Repr(n.Tuple) }

// Held implements Holder.
func (n *NamedTuple) Held() Value { return n.Tuple }

// Len implements Sized.
func (n *NamedTuple) Len() int { return len(n.Tuple) }

// Iterate implements Iterable.
func (n *NamedTuple) Iterate(*Thread) Iterator { return Over(n.Tuple) }

// Names lists the attributes.
func (n *NamedTuple) Names() []string { return slices.Clone(n.Fields) }

// Attr implements HasAttrs.
func (n *NamedTuple) Attr(_ *Thread, name string) (Value, bool) {
	if i := slices.Index(n.Fields, name); i >= 0 {
		return n.Tuple[i], true
	}
	return nil, false
}

// View is what a dict's keys, values and items methods return. It follows the dict's changes.
type View struct {
	dict *value.Dict
	part string // the name of the method
}

// TypeName implements value.Object.
func (v *View) TypeName() string { return "dict_" + v.part }

// Repr implements value.Object.
func (v *View) Repr() string {
	return v.TypeName() + "(" + value.Repr(value.NewList(v.items()...)) + ")"
}

// Held implements Holder.
func (v *View) Held() Value { return v.dict }

// Len implements Sized.
func (v *View) Len() int { return v.dict.Len() }

// Truthy is Python's bool(v).
func (v *View) Truthy() bool { return v.dict.Len() > 0 }

// Iterate implements Iterable.
func (v *View) Iterate(t *Thread) Iterator {
	t.AllocEach(v.Len(), 4*ItemSize)
	return Over(v.items())
}

func (v *View) items() []Value {
	switch v.part {
	case "keys":
		return v.dict.Keys()
	case "items":
		return Pairs(v.dict)
	}
	values := make([]Value, 0, v.Len())
	for _, item := range v.dict.All() {
		values = append(values, item)
	}
	return values
}

// Pairs returns d's keys and values as tuples.
func Pairs(d *value.Dict) []Value {
	pairs, cells := make([]Value, 0, d.Len()), make(value.Tuple, 0, 2*d.Len())
	for key, item := range d.All() {
		cells = append(cells, key, item)
		pairs = append(pairs, slices.Clip(cells[len(cells)-2:]))
	}
	return pairs
}

// Contains implements Container.
func (v *View) Contains(t *Thread, item Value) bool {
	if v.part == "keys" {
		return v.dict.Has(t.Key(item))
	}
	return slices.ContainsFunc(t.Items(v), func(each Value) bool { return t.Equal(each, item) })
}
