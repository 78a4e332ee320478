package py

import (
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/pytext"
	"github.com/brine-project/brine/internal/value"
)

// Str is Python's str(v).
func (t *Thread) Str(v Value) string {
	switch v := v.(type) {
	case string:
		return v
	case int:
		return strconv.Itoa(v)
	case *Undefined:
		v.use()
		return ""
	case interface{ String() string }:
		if _, isNumber := v.(*big.Int); !isNumber {
			return v.String()
		}
	}
	return t.Repr(v)
}

// Repr is Python's repr(v).
func (t *Thread) Repr(v Value) string {
	t.Measure(v)
	return value.Repr(v)
}

// Holder is an object that shows other values in its Repr.
type Holder interface{ Held() Value }

// Measure charges for writing v out in full. It must come before any walk that
// knows no limits, because v may contain itself, or share parts exponentially.
func (t *Thread) Measure(v Value) { t.walk(v, false) }

// Export measures v, and gives it the form that code outside templates knows:
// safe text becomes a string, and a lazy sequence a list. Lists and dicts are
// converted in place, so that a function can change the caller's own.
func (t *Thread) Export(v Value) Value {
	exported, _ := t.walk(v, true)
	return exported
}

func (t *Thread) walk(v Value, export bool) (result Value, changed bool) {
	const growth = 2 // quoting, and the slack of a growing buffer
	t.Alloc(2*ItemSize + growth*weight(v) + t.Depth)
	switch x := v.(type) {
	case *big.Int:
		t.stepProduct(len(x.Bits()), 4*len(x.Bits()))
	case *value.List:
		t.walkItems(x.Items, export, func(i int, item Value) { x.Items[i] = item })
	case value.Tuple:
		t.walkItems(x, export, func(i int, item Value) {
			if !changed {
				v, changed = value.Tuple(t.concatItems(x, nil)), true
			}
			v.(value.Tuple)[i] = item
		})
	case *value.Set:
		t.walkItems(x.Items(), false, nil)
	case *value.Dict:
		t.walkDict(x, export)
	case value.Object:
		return t.walkObject(x, export)
	}
	return v, changed
}

func (t *Thread) walkItems(items []Value, export bool, replace func(int, Value)) {
	t.Enter()
	for i, item := range items {
		if converted, changed := t.walk(item, export); changed {
			replace(i, converted)
		}
	}
	t.Leave()
}

func (t *Thread) walkDict(d *value.Dict, export bool) {
	t.Enter()
	for e := range d.Entries() {
		t.walk(e.Key, false)
		var changed bool
		if e.Value, changed = t.walk(e.Value, export); changed {
			d.Put(e)
		}
	}
	t.Leave()
}

func (t *Thread) walkObject(object value.Object, export bool) (Value, bool) {
	if export {
		switch object.(type) {
		case Markup, *NamedTuple:
			return t.Export(plain(object)), true
		case *Generator, *View, Range:
			return t.Export(value.NewList(t.Items(object)...)), true
		}
	}
	if holder, ok := object.(Holder); ok {
		t.walk(holder.Held(), false)
	}
	return object, false
}

// weight is the size in bytes of a scalar that can be large.
func weight(v Value) int {
	switch v := v.(type) {
	case string:
		return len(v)
	case Markup:
		return len(v)
	case value.Bytes:
		return len(v)
	case *big.Int:
		return v.BitLen() / 8
	}
	return 0
}

// Join is separator.join(parts), charged for.
func (t *Thread) Join(parts []string, separator string) string {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	t.AllocEach(len(parts), len(separator))
	t.Alloc(size + ItemSize*len(parts))
	return strings.Join(parts, separator)
}

// Repeat is text * count.
func (t *Thread) Repeat(text string, count int) string {
	if count <= 0 || text == "" {
		return ""
	}
	t.AllocEach(count, len(text))
	return strings.Repeat(text, count)
}

// mostDigits is where Python, too, stops reading an integer: the time grows with their square.
const mostDigits = 4300

// ParseInt is Python's int(text, base).
func ParseInt(text string, base int) (Value, bool) {
	text = strings.ToLower(strings.TrimFunc(text, pytext.IsSpace))
	sign := ""
	if text != "" && (text[0] == '-' || text[0] == '+') {
		sign, text = text[:1], text[1:]
	}
	if len(text) > 2 && text[0] == '0' {
		if i := strings.IndexByte("box", text[1]); i >= 0 && (base == 0 || base == []int{2, 8, 16}[i]) {
			base, text = []int{2, 8, 16}[i], strings.TrimPrefix(text[2:], "_")
		}
	}
	if base == 0 && (!strings.HasPrefix(text, "0") || strings.Trim(text, "0_") == "") {
		base = 10
	}
	text, ok := withoutUnderscores(text, "0123456789abcdefghijklmnopqrstuvwxyz")
	if !ok || base < 2 || base > 36 || len(text) > mostDigits || strings.ContainsAny(text, "+-") {
		return nil, false
	}
	if n, err := strconv.ParseInt(sign+text, base, 0); err == nil {
		return int(n), true
	}
	n, ok := new(big.Int).SetString(sign+text, base)
	if !ok {
		return nil, false
	}
	return value.Int(n), true
}

// ParseFloat is Python's float(text).
func ParseFloat(text string) (float64, bool) {
	text, ok := withoutUnderscores(strings.ToLower(strings.TrimFunc(text, pytext.IsSpace)), "0123456789")
	if text == "+nan" || text == "-nan" {
		return math.NaN(), true
	}
	f, err := strconv.ParseFloat(text, 64)
	return f, ok && !strings.Contains(text, "x") && (err == nil || errors.Is(err, strconv.ErrRange))
}

// withoutUnderscores removes underscores, each of which must stand between two digits.
func withoutUnderscores(text, digits string) (string, bool) {
	isDigit := func(i int) bool { return i >= 0 && i < len(text) && strings.IndexByte(digits, text[i]) >= 0 }
	for i := range len(text) {
		if text[i] == '_' && (!isDigit(i-1) || !isDigit(i+1)) {
			return "", false
		}
	}
	return strings.ReplaceAll(text, "_", ""), true
}

// AsFloat returns a number as a float.
func AsFloat(v Value) (float64, bool) {
	switch v := number(v).(type) {
	case float64:
		return v, true
	case int:
		return float64(v), true
	case *big.Int:
		f, _ := v.Float64()
		if math.IsInf(f, 0) {
			Raise("the integer is too large to become a float")
		}
		return f, true
	}
	return 0, false
}

// ToFloat is Python's float(v).
func ToFloat(v Value) (float64, bool) {
	if data, ok := v.(value.Bytes); ok {
		v = string(data)
	}
	if text, ok := AsText(v); ok {
		return ParseFloat(text)
	}
	return AsFloat(Defined(v))
}

// Truncate is Python's int(f).
func Truncate(f float64) Value {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		Raise("%s cannot become an integer", value.FormatFloat(f))
	}
	if math.Abs(f) < math.MaxInt32 {
		return int(f)
	}
	whole, _ := big.NewFloat(f).Int(nil)
	return value.Int(whole)
}

// IsNumber reports whether v is a number; in Python a boolean is one.
func IsNumber(v Value) bool {
	switch v.(type) {
	case int, float64, bool, *big.Int:
		return true
	}
	return false
}

// number turns a boolean into an int.
func number(v Value) Value {
	if _, ok := v.(bool); ok {
		n, _ := AsIndex(v)
		return n
	}
	return v
}

// AsBig returns an integer or boolean as a big.Int, which must not be changed.
func AsBig(v Value) (*big.Int, bool) {
	switch v := number(v).(type) {
	case int:
		return big.NewInt(int64(v)), true
	case *big.Int:
		return v, true
	}
	return nil, false
}
