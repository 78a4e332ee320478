package value

import (
	"fmt"
	"math"
	"math/big"
	"strings"
)

// Hashable reports whether Python allows v as a dict key or in a set.
func Hashable(v Value) bool {
	switch v := v.(type) {
	case *List, *Dict, *Set:
		return false
	case Tuple:
		for _, item := range v {
			if !Hashable(item) {
				return false
			}
		}
	}
	return true
}

// spelled stands in a Go map for a key that Go cannot compare as Python does.
type spelled string

// hashKey maps keys that are equal in Python, such as 1, 1.0 and True, to one comparable Go value.
func hashKey(v Value) any {
	switch n := v.(type) {
	case bool:
		return boolToInt(n)
	case float64:
		if n == math.Trunc(n) && !math.IsInf(n, 0) {
			whole, _ := big.NewFloat(n).Int(nil)
			return hashKey(Int(whole))
		}
	case Tuple:
		var b strings.Builder
		for _, item := range n {
			key := hashKey(item)
			text := fmt.Sprint(key)
			fmt.Fprintf(&b, "(%T %d %s)", key, len(text), text)
		}
		return spelled(b.String())
	case *big.Int, *List, *Dict, *Set, DateTime:
		return spelled(Repr(v))
	}
	return v
}

func boolToInt(b bool) int {
	if b {
		return 1
	}
	return 0
}
