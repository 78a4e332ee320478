package py

import (
	"math/big"
	"sync"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/value"
)

// HasAttrs is an object with attributes. For hints it may also have the method
// Names() []string, or Missing(key Value) *diag.Error.
type HasAttrs interface {
	Attr(t *Thread, name string) (Value, bool)
}

// methodTable holds the methods of one type. It is built when a template first needs it.
type methodTable struct {
	once    sync.Once
	methods map[string]*Builtin
}

func (m *methodTable) get(build func() map[string]*Builtin) map[string]*Builtin {
	m.once.Do(func() { m.methods = build() })
	return m.methods
}

type methodTables struct {
	dict, str, list, sequence, set, markup, bytes, integer, float, date methodTable
}

func (t *Thread) methodsOf(v Value) map[string]*Builtin {
	switch tables := &t.Library.methods; v.(type) {
	case *value.Dict:
		return tables.dict.get(dictMethods)
	case string:
		return tables.str.get(strMethods)
	case *value.List:
		return tables.list.get(listMethods)
	case value.Tuple, *NamedTuple, Range:
		return tables.sequence.get(sequenceMethods)
	case *value.Set:
		return tables.set.get(setMethods)
	case Markup:
		return tables.markup.get(markupMethods)
	case value.Bytes:
		return tables.bytes.get(bytesMethods)
	case int, bool, *big.Int:
		return tables.integer.get(intMethods)
	case float64:
		return tables.float.get(floatMethods)
	case value.DateTime:
		return tables.date.get(dateMethods)
	}
	return nil
}

// Method returns v's built-in method of that name, or nil.
func (t *Thread) Method(v Value, name string) *Builtin { return t.methodsOf(v)[name] }

// OwnAttr is Python's getattr(v, name), which does not look at keys.
func (t *Thread) OwnAttr(v Value, name string) (Value, bool) {
	if method := t.Method(v, name); method != nil {
		t.Alloc(objectSize)
		return Bind(method, v), true
	}
	switch x := v.(type) {
	case HasAttrs:
		return x.Attr(t, name)
	case *Undefined:
		Defined(v)
	case value.DateTime:
		return dateAttr(x, name)
	case int, bool, float64, *big.Int:
		return numberAttr(number(v), name)
	}
	return nil, false
}

// StrictAttr is OwnAttr, with an undefined value for what is missing.
func (t *Thread) StrictAttr(v Value, name string) Value {
	if found, ok := t.OwnAttr(v, name); ok {
		return found
	}
	return t.missing(v, name)
}

// Attr is Jinja's v.name: an attribute, or else a key. Key is name as a Value, which callers have at hand.
func (t *Thread) Attr(v Value, name string, key Value) Value {
	if found, ok := t.OwnAttr(v, name); ok {
		return found
	}
	if d, ok := v.(*value.Dict); ok {
		if found, ok := d.Lookup(key); ok {
			return found
		}
	}
	return t.missing(v, key)
}

// Item is Jinja's v[key]: a key or index, or else an attribute.
func (t *Thread) Item(v, key Value) Value {
	if found, ok := t.lookup(v, key); ok {
		return found
	}
	if name, ok := AsText(key); ok {
		if found, ok := t.OwnAttr(v, name); ok {
			return found
		}
	}
	Defined(v)
	if u, ok := key.(*Undefined); ok {
		return u
	}
	return t.missing(v, key)
}

// lookup is Python's v[key].
func (t *Thread) lookup(v, key Value) (Value, bool) {
	if d, ok := v.(*value.Dict); ok {
		if key, ok := t.TryKey(key); ok {
			return d.Lookup(key)
		}
		return nil, false
	}
	i, ok := AsIndex(key)
	if !ok || !isSequence(v) {
		return nil, false
	}
	t.Scan(weight(v))
	size := Len(v)
	if i < 0 {
		i += size
	}
	if i < 0 || i >= size {
		return nil, false
	}
	switch x := plain(v).(type) {
	case string:
		return Like(v, Substring(x, i, i+1)), true
	case value.Bytes:
		return int(x[i]), true
	case Range:
		return x.at(i), true
	default:
		items, _ := value.Sequence(x)
		return items[i], true
	}
}

// isSequence reports whether v has items at the positions 0, 1, 2...
func isSequence(v Value) bool {
	switch v.(type) {
	case *value.List, value.Tuple, string, Markup, value.Bytes, Range, *NamedTuple:
		return true
	}
	return false
}

// IsSubscriptable reports whether v has a length and takes an index or key.
func IsSubscriptable(v Value) bool {
	if u, ok := v.(*Undefined); ok {
		return u.lenient
	}
	_, isDict := v.(*value.Dict)
	return isDict || isSequence(v)
}

// Substring returns the characters of text from start up to stop, neither of which is negative.
func Substring(text string, start, stop int) string {
	text = text[runeOffset(text, start):]
	return text[:runeOffset(text, stop-start)]
}

func runeOffset(text string, count int) int {
	for offset := range text {
		if count--; count < 0 {
			return offset
		}
	}
	return len(text)
}

// Slice is Python's v[start:stop:step], with None for a part left out.
func (t *Thread) Slice(v, start, stop, step Value) Value {
	if !isSequence(v) {
		Raise("a value of type '%s' cannot be sliced", value.TypeName(Defined(v)))
	}
	places := sliceRange(Len(v), start, stop, step)
	t.Alloc(objectSize + weight(v))
	switch x := plain(v).(type) {
	case string:
		if places.Step == 1 {
			return Like(v, Substring(x, places.Start, places.Stop))
		}
		t.AllocEach(len(x), 2*utf8.UTFMax)
		return Like(v, string(pick([]rune(x), places)))
	case value.Bytes:
		return value.Bytes(pick([]byte(x), places))
	case Range:
		return Range{x.at(places.Start), x.at(places.Stop), x.Step * places.Step}
	default:
		items, _ := value.Sequence(x)
		t.AllocEach(places.Len(), ItemSize)
		return sameKind(x, pick(items, places))
	}
}

func pick[T any](items []T, places Range) []T {
	picked := make([]T, places.Len())
	for i := range picked {
		picked[i] = items[places.at(i)]
	}
	return picked
}

// sliceRange returns the positions that a slice selects among size items.
func sliceRange(size int, start, stop, step Value) Range {
	index := func(v Value) int {
		i, ok := AsIndex(v)
		if !ok {
			Throw(Errorf("a slice needs integers, not '%s'", value.TypeName(Defined(v))).WithHint("convert it with '| int'"))
		}
		return i
	}
	places, low, high := Range{0, size, 1}, 0, size
	if step != nil {
		places.Step = max(min(index(step), size+1), -size-1)
	}
	if places.Step == 0 {
		Raise("a slice's step cannot be zero")
	} else if places.Step < 0 {
		places.Start, places.Stop, low, high = size-1, -1, -1, size-1
	}
	bound := func(v Value, fallback int) int {
		if v == nil {
			return fallback
		}
		i := index(v)
		if i < 0 {
			i += size
		}
		return max(low, min(i, high))
	}
	return Range{bound(start, places.Start), bound(stop, places.Stop), places.Step}
}
