package json

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/value"
)

// Style holds the arguments of Python's json.dumps.
type Style struct {
	Indent   *int // nil writes one line; 0 breaks lines without indenting
	SortKeys bool
	ASCII    bool // escape everything else

	ItemSeparator string // by default ", " on one line, and "," otherwise
	KeySeparator  string // by default ": "

	// Fallback gives the text for a value that JSON cannot hold; without it that is an error.
	Fallback func(value.Value) string
}

// Dump writes v, without a final newline. Data that contains itself is refused.
func Dump(v value.Value, style Style) (string, error) {
	if style.Indent == nil {
		style.ItemSeparator = cmp.Or(style.ItemSeparator, ", ")
	}
	style.ItemSeparator = cmp.Or(style.ItemSeparator, ",")
	style.KeySeparator = cmp.Or(style.KeySeparator, ": ")
	w := writer{Style: style}
	if err := w.value(v, 0); err != nil {
		return "", err
	}
	return w.String(), nil
}

type writer struct {
	Style
	bytes.Buffer // it doubles, where a strings.Builder grows by a quarter
}

func (w *writer) value(v value.Value, depth int) error {
	if depth > deepest {
		return fmt.Errorf("cannot write JSON for data that contains itself, or is nested more than %d deep", deepest)
	}
	switch v := v.(type) {
	case string:
		w.quote(v)
	case *value.Dict:
		return w.object(v, depth)
	case *value.List:
		return w.array(v.Items, depth)
	case value.Tuple:
		return w.array(v, depth)
	default:
		if text, ok := literal(v); ok {
			w.WriteString(text)
		} else if w.Fallback != nil {
			w.quote(w.Fallback(v))
		} else {
			return fmt.Errorf("JSON cannot hold a value of type %s", value.TypeName(v))
		}
	}
	return nil
}

func literal(v value.Value) (string, bool) {
	switch v := v.(type) {
	case nil:
		return "null", true
	case bool:
		return strconv.FormatBool(v), true
	case int, *big.Int:
		return value.Str(v), true
	case float64:
		if math.IsNaN(v) {
			return "NaN", true
		}
		return strings.Replace(value.FormatFloat(v), "inf", "Infinity", 1), true
	}
	return "", false
}

func (w *writer) array(items []value.Value, depth int) error {
	w.WriteByte('[')
	for i, item := range items {
		w.separate(i, depth+1)
		if err := w.value(item, depth+1); err != nil {
			return err
		}
	}
	w.closeWith(']', len(items), depth)
	return nil
}

func (w *writer) object(d *value.Dict, depth int) (err error) {
	if w.SortKeys {
		if d, err = sortedByKey(d); err != nil {
			return fmt.Errorf("sorting keys for JSON: %w", err)
		}
	}
	w.WriteByte('{')
	count := 0
	for e := range d.Entries() {
		key, ok := e.Key.(string)
		if !ok {
			if key, ok = literal(e.Key); !ok {
				return fmt.Errorf("JSON cannot hold a key of type %s", value.TypeName(e.Key))
			}
		}
		w.separate(count, depth+1)
		w.quote(key)
		w.WriteString(w.KeySeparator)
		if err := w.value(e.Value, depth+1); err != nil {
			return err
		}
		count++
	}
	w.closeWith('}', count, depth)
	return nil
}

func sortedByKey(d *value.Dict) (_ *value.Dict, err error) {
	sorted := value.NewDict(d.Len())
	for _, e := range slices.SortedFunc(d.Entries(), func(a, b value.Entry) int {
		order, unordered := value.Compare(a.Key, b.Key)
		err = cmp.Or(err, unordered)
		return order
	}) {
		sorted.Put(e)
	}
	return sorted, err
}

func (w *writer) separate(index, depth int) {
	if index > 0 {
		w.WriteString(w.ItemSeparator)
	}
	w.newLine(depth)
}

func (w *writer) closeWith(bracket byte, members, depth int) {
	if members > 0 {
		w.newLine(depth)
	}
	w.WriteByte(bracket)
}

func (w *writer) newLine(depth int) {
	if w.Indent == nil {
		return
	}
	w.WriteByte('\n')
	w.WriteString(strings.Repeat(" ", max(0, depth**w.Indent)))
}

// quote writes a string; a byte that is not UTF-8 becomes U+FFFD.
func (w *writer) quote(text string) {
	w.WriteByte('"')
	start := 0
	for i := 0; i < len(text); {
		if c := text[i]; c >= ' ' && c < 0x7f && c != '"' && c != '\\' {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		w.WriteString(text[start:i])
		w.special(r)
		i += size
		start = i
	}
	w.WriteString(text[start:])
	w.WriteByte('"')
}

func (w *writer) special(r rune) {
	if i := strings.IndexRune("\"\\\b\f\n\r\t", r); i >= 0 {
		w.WriteByte('\\')
		w.WriteByte(`"\bfnrt`[i])
	} else if r >= ' ' && !w.ASCII {
		w.WriteRune(r)
	} else {
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(w, `\u%04x`, unit)
		}
	}
}
