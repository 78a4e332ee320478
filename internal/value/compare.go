package value

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"
)

// deepest stops a walk over data that contains itself, as a template can
// build, well before Go's stack overflows, which no program survives.
const deepest = 10_000

// Equal is Python's a == b.
func Equal(a, b Value) bool { return equal(a, b, 0) }

// Contains is Python's item in items.
func Contains(items []Value, item Value) bool {
	return slices.ContainsFunc(items, func(each Value) bool { return Equal(each, item) })
}

func equal(a, b Value, depth int) bool {
	if depth > deepest {
		return false
	}
	if x, ok := a.(string); ok {
		if y, ok := b.(string); ok {
			return x == y
		}
	}
	if x, ok := a.(interface{ Equal(Value) bool }); ok {
		return x.Equal(b)
	}
	if y, ok := b.(interface{ Equal(Value) bool }); ok {
		return y.Equal(a)
	}
	switch x := a.(type) {
	case bool, int, float64, *big.Int:
		order, ok := compareNumbers(a, b)
		return ok && order == 0 && !isNaN(a)
	case *List:
		y, ok := b.(*List)
		return ok && (x == y || equalItems(x.Items, y.Items, depth))
	case Tuple:
		y, ok := b.(Tuple)
		return ok && equalItems(x, y, depth)
	case *Dict:
		y, ok := b.(*Dict)
		return ok && (x == y || equalDicts(x, y, depth))
	case *Set:
		y, ok := b.(*Set)
		return ok && equalDicts(&x.members, &y.members, depth)
	}
	return a == b
}

func equalItems(a, b []Value, depth int) bool {
	return slices.EqualFunc(a, b, func(x, y Value) bool { return equal(x, y, depth+1) })
}

func equalDicts(a, b *Dict, depth int) bool {
	if a.Len() != b.Len() {
		return false
	}
	for key, x := range a.All() {
		if y, ok := b.Lookup(key); !ok || !equal(x, y, depth+1) {
			return false
		}
	}
	return true
}

// Compare orders a and b as Python's sorted does, or says that it cannot.
// NaN sorts before every other number.
func Compare(a, b Value) (int, error) { return compare(a, b, 0) }

func compare(a, b Value, depth int) (int, error) {
	switch x := a.(type) {
	case bool, int, float64, *big.Int:
		if order, ok := compareNumbers(a, b); ok {
			return order, nil
		}
	case string:
		if y, ok := b.(string); ok {
			return cmp.Compare(x, y), nil
		}
	case Bytes:
		if y, ok := b.(Bytes); ok {
			return cmp.Compare(x, y), nil
		}
	case DateTime:
		if y, ok := b.(DateTime); ok {
			return x.Time.Compare(y.Time), nil
		}
	case *List:
		if y, ok := b.(*List); ok && depth < deepest {
			return compareItems(x.Items, y.Items, depth)
		}
	case Tuple:
		if y, ok := b.(Tuple); ok && depth < deepest {
			return compareItems(x, y, depth)
		}
	}
	return 0, fmt.Errorf("cannot order '%s' and '%s'", TypeName(a), TypeName(b))
}

func compareItems(a, b []Value, depth int) (int, error) {
	for i := range min(len(a), len(b)) {
		if !equal(a[i], b[i], depth+1) {
			return compare(a[i], b[i], depth+1)
		}
	}
	return cmp.Compare(len(a), len(b)), nil
}

func compareNumbers(a, b Value) (order int, ok bool) {
	if x, ok := a.(int); ok {
		if y, ok := b.(int); ok {
			return cmp.Compare(x, y), true
		}
	}
	switch b.(type) {
	case bool, int, float64, *big.Int:
	default:
		return 0, false
	}
	if isNaN(a) || isNaN(b) {
		return boolToInt(isNaN(b)) - boolToInt(isNaN(a)), true
	}
	return exactly(a).Cmp(exactly(b)), true
}

// exactly converts a number without rounding: 2**53+1 is not equal to the float beside it.
func exactly(number Value) *big.Float {
	exact := new(big.Float)
	switch n := number.(type) {
	case bool:
		exact.SetInt64(int64(boolToInt(n)))
	case int:
		exact.SetInt64(int64(n))
	case *big.Int:
		exact.SetInt(n)
	case float64:
		exact.SetFloat64(n)
	}
	return exact
}

func isNaN(v Value) bool {
	f, ok := v.(float64)
	return ok && math.IsNaN(f)
}
