package bind

import (
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// Unmarshaler is a field type that decodes itself, such as a file mode. It is
// not called for None. Its error reads on from the argument's name: "must be...".
type Unmarshaler interface {
	UnmarshalValue(v value.Value) error
}

// Given is a field that tells an explicit None from an argument left out, and knows its place.
type Given struct {
	Value value.Value
	Set   bool
	Pos   diag.Pos
}

func assignAt(field reflect.Value, v value.Value, pos diag.Pos) error {
	if given, ok := field.Addr().Interface().(*Given); ok {
		*given = Given{Value: v, Set: true, Pos: pos}
		return nil
	}
	return assign(field, v)
}

func assign(field reflect.Value, v value.Value) error {
	switch dst := field.Addr().Interface().(type) {
	case *value.Value:
		*dst = v
		return nil
	case *Given:
		dst.Value = v
		return nil
	case **value.Dict:
		d, ok := v.(*value.Dict)
		if !ok && v != nil {
			return mustBe("a mapping", v)
		}
		*dst = d
		return nil
	case *time.Duration:
		if v == nil {
			return nil
		}
		seconds, err := toFloat(v)
		*dst = time.Duration(min(seconds, math.MaxInt32) * float64(time.Second))
		return err
	case Unmarshaler:
		if v == nil {
			return nil
		}
		return dst.UnmarshalValue(v)
	}
	return assignByKind(field, v)
}

func assignByKind(field reflect.Value, v value.Value) error {
	switch kind := field.Kind(); {
	case kind == reflect.Bool:
		field.SetBool(value.Truthy(v))
	case v == nil:
		if kind == reflect.Pointer || kind == reflect.Slice {
			field.SetZero()
		}
	case kind == reflect.String:
		text, err := toText(v)
		field.SetString(text)
		return err
	case field.CanInt():
		n, err := toInt(v)
		field.SetInt(int64(n))
		return err
	case field.CanFloat():
		f, err := toFloat(v)
		field.SetFloat(f)
		return err
	case kind == reflect.Pointer:
		field.Set(reflect.New(field.Type().Elem()))
		return assign(field.Elem(), v)
	case kind == reflect.Slice:
		items := value.Listed(v)
		field.Set(reflect.MakeSlice(field.Type(), len(items), len(items)))
		for i, item := range items {
			if err := assign(field.Index(i), item); err != nil {
				return fmt.Errorf("has an item (number %d) that %w", i+1, err)
			}
		}
	default:
		panic(fmt.Sprintf("bind: cannot fill a field of type %s", field.Type()))
	}
	return nil
}

// toText takes any scalar, since YAML types what users meant as text: `name: 8080`.
func toText(v value.Value) (string, error) {
	switch v := v.(type) {
	case string:
		return v, nil
	case value.Bytes:
		return string(v), nil
	case bool, int, *big.Int, float64, fmt.Stringer:
		return value.Str(v), nil
	}
	return "", mustBe("a string", v)
}

func toInt(v value.Value) (int, error) {
	switch v := v.(type) {
	case int:
		return v, nil
	case bool:
		if v {
			return 1, nil
		}
		return 0, nil
	case float64:
		if v == math.Trunc(v) && math.Abs(v) < 1<<53 {
			return int(v), nil
		}
	case string:
		if n, err := strconv.Atoi(strings.TrimSpace(v)); err == nil {
			return n, nil
		}
	}
	return 0, mustBe("a whole number", v)
}

func toFloat(v value.Value) (float64, error) {
	switch v := v.(type) {
	case float64:
		return v, nil
	case int, bool:
		n, err := toInt(v)
		return float64(n), err
	case string:
		if f, err := strconv.ParseFloat(strings.TrimSpace(v), 64); err == nil {
			return f, nil
		}
	}
	return 0, mustBe("a number", v)
}

// mustBe names the type that was given and never the value, which may be a secret.
func mustBe(wanted string, got value.Value) error {
	err := diag.Errorf(diag.Argument, diag.Pos{}, "must be %s, not %s", wanted, value.Describe(got))
	if _, mapping := got.(*value.Dict); mapping && wanted == "a string" {
		err.Hint = "YAML reads text with ': ' in it as a mapping; put the text in quotes"
	}
	return err
}
