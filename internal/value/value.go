// Package value is the one data model behind Jinja, YAML, pillar, grains,
// arguments, results and msgpack. It is Python's, because Salt trees rely on
// Python's behaviour: containers are shared by reference and keep their order.
package value

import (
	"fmt"
	"math/big"
)

// Value holds exactly one of:
//
//	nil        None           *List     list
//	bool       bool           Tuple     tuple
//	int        int            *Dict     dict, OrderedDict
//	*big.Int   int, when it   *Set      set
//	           overflows int  DateTime  datetime, date
//	float64    float          Object    anything that lives only inside a template
//	string     str
//	Bytes      bytes
//
// A container is never a nil pointer. From converts other Go types.
type Value = any

// Bytes is binary data, which Python keeps apart from text.
type Bytes string

// Tuple is an immutable sequence.
type Tuple []Value

// Object is a value that another package defines, such as a macro. It is true,
// is shown by its Repr and equals only itself, unless it also has the method
// Truthy() bool, String() string or Equal(Value) bool. It must be comparable.
type Object interface {
	TypeName() string
	Repr() string
}

// Int returns n as an int when it fits, so that each integer has one form.
func Int(n *big.Int) Value {
	if n.IsInt64() && int64(int(n.Int64())) == n.Int64() {
		return int(n.Int64())
	}
	return n
}

// TypeName returns Python's name for v's type.
func TypeName(v Value) string {
	switch v := v.(type) {
	case nil:
		return "NoneType"
	case bool:
		return "bool"
	case int, *big.Int:
		return "int"
	case float64:
		return "float"
	case string:
		return "str"
	case Bytes:
		return "bytes"
	case *List:
		return "list"
	case Tuple:
		return "tuple"
	case *Dict:
		return "dict"
	case *Set:
		return "set"
	case Object:
		return v.TypeName()
	}
	return fmt.Sprintf("%T", v)
}

// Describe names v's type for someone who writes YAML, with its article.
func Describe(v Value) string {
	switch v.(type) {
	case nil:
		return "nothing"
	case bool:
		return "a boolean"
	case int, *big.Int, float64:
		return "a number"
	case string:
		return "a string"
	case Bytes:
		return "binary data"
	case *List, Tuple:
		return "a list"
	case *Dict:
		return "a mapping"
	}
	return "a " + TypeName(v)
}

// Truthy is Python's bool(v).
func Truthy(v Value) bool {
	switch v := v.(type) {
	case nil:
		return false
	case bool:
		return v
	case int:
		return v != 0
	case float64:
		return v != 0
	case string:
		return v != ""
	case Bytes:
		return v != ""
	case *List:
		return len(v.Items) > 0
	case Tuple:
		return len(v) > 0
	case *Dict:
		return v.Len() > 0
	case *Set:
		return v.Len() > 0
	case interface{ Truthy() bool }:
		return v.Truthy()
	}
	return true
}

// Sequence returns the items of a list or tuple, uncopied.
func Sequence(v Value) ([]Value, bool) {
	switch v := v.(type) {
	case *List:
		return v.Items, true
	case Tuple:
		return v, true
	}
	return nil, false
}

// Listed reads an "item or list of items": a sequence gives its items, None
// gives none, and anything else gives itself.
func Listed(v Value) []Value {
	if items, ok := Sequence(v); ok || v == nil {
		return items
	}
	return []Value{v}
}
