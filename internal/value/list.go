package value

import (
	"iter"

	"github.com/brine-project/brine/internal/diag"
)

// List is a mutable sequence.
type List struct {
	Items []Value

	places []diag.Pos
}

// NewList makes a list that owns items.
func NewList(items ...Value) *List { return &List{Items: items} }

// ListAt makes a list whose items were written at the given places.
func ListAt(items []Value, places []diag.Pos) *List { return &List{Items: items, places: places} }

// Strings makes a list of texts.
func Strings(texts []string) *List {
	items := make([]Value, len(texts))
	for i, text := range texts {
		items[i] = text
	}
	return &List{Items: items}
}

// Append adds items at the end.
func (l *List) Append(items ...Value) { l.Items = append(l.Items, items...) }

// Pos returns where item i was written. It is unknown once the list's length has changed.
func (l *List) Pos(i int) diag.Pos {
	if len(l.places) != len(l.Items) {
		return diag.Pos{}
	}
	return l.places[i]
}

// Placed yields what Listed returns, each item with its place, or fallback where that is unknown.
func Placed(v Value, fallback diag.Pos) iter.Seq2[Value, diag.Pos] {
	return func(yield func(Value, diag.Pos) bool) {
		list, isList := v.(*List)
		for i, item := range Listed(v) {
			pos := fallback
			if isList {
				pos = list.Pos(i).Or(fallback)
			}
			if !yield(item, pos) {
				return
			}
		}
	}
}
