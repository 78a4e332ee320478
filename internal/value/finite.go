package value

import (
	"fmt"
	"slices"
)

// CheckFinite refuses data that contains itself, as a template can build. It
// must come before a walk that has no limit of its own.
func CheckFinite(v Value) error {
	const limit = 1000
	if nestedBeyond(v, limit) {
		return fmt.Errorf("the data contains itself, or is nested more than %d deep", limit)
	}
	return nil
}

func nestedBeyond(v Value, depth int) bool {
	if depth < 0 {
		return true
	}
	if d, ok := v.(*Dict); ok {
		for _, inner := range d.All() {
			if nestedBeyond(inner, depth-1) {
				return true
			}
		}
	}
	items, _ := Sequence(v)
	return slices.ContainsFunc(items, func(item Value) bool { return nestedBeyond(item, depth-1) })
}
