package value

import (
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strings"
)

// From converts a Go result to a Value: any size of number, []byte, slices,
// maps with text keys (sorted), and pointers, of which nil is None. A Value is
// returned as it is. Anything else is a programming error, and panics.
func From(v any) Value {
	switch v := v.(type) {
	case nil, bool, int, float64, string, Bytes, Tuple, *big.Int, *Set, Object:
		return v
	case *Dict:
		if v == nil {
			return nil
		}
		return v
	case *List:
		if v == nil {
			return nil
		}
		return v
	case []byte:
		return Bytes(v)
	}
	return fromReflected(reflect.ValueOf(v))
}

func fromReflected(v reflect.Value) Value {
	switch kind := v.Kind(); {
	case v.CanInt():
		return Int(big.NewInt(v.Int()))
	case v.CanUint():
		return Int(new(big.Int).SetUint64(v.Uint()))
	case v.CanFloat():
		return v.Float()
	case kind == reflect.String:
		return v.String()
	case kind == reflect.Pointer:
		if v.IsNil() {
			return nil
		}
		return From(v.Elem().Interface())
	case kind == reflect.Slice:
		items := make([]Value, v.Len())
		for i := range items {
			items[i] = From(v.Index(i).Interface())
		}
		return NewList(items...)
	case kind == reflect.Map && v.Type().Key().Kind() == reflect.String:
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		d := NewDict(len(keys))
		for _, key := range keys {
			d.Set(key.String(), From(v.MapIndex(key).Interface()))
		}
		return d
	}
	panic(fmt.Sprintf("value: no Python form for %s", v.Type()))
}
