package value

import (
	"iter"
	"maps"
	"slices"
	"sync"

	"github.com/brine-project/brine/internal/diag"
)

// Dict is a mapping that keeps insertion order and remembers where each key
// was written. A nil *Dict reads as empty. Reads may be concurrent.
//
// Keys should be Hashable; any other key is told apart by its Repr.
type Dict struct {
	// Ordered marks Python's OrderedDict, which Salt makes of YAML mappings.
	// Writers that sort a plain dict's keys leave these in their order.
	Ordered bool

	entries []Entry
	deleted int
	// Small dicts, which most are, are searched without an index.
	byText  map[string]int
	byOther map[any]int
}

// Entry is one key of a Dict.
type Entry struct {
	Key, Value Value
	Pos        diag.Pos
}

const smallDict = 16

// tombstone is the key of a deleted entry, kept so that deletion takes constant time.
type tombstone struct{}

// deferred is a value that is worked out when first read.
type deferred func() Value

// NewDict makes a dict with room for size entries.
func NewDict(size int) *Dict { return &Dict{entries: make([]Entry, 0, size)} }

// DictOf makes a dict of alternating keys and values.
func DictOf(pairs ...Value) *Dict {
	d := NewDict(len(pairs) / 2)
	for pair := range slices.Chunk(pairs, 2) {
		d.Set(pair[0], pair[1])
	}
	return d
}

// Len returns the number of keys.
func (d *Dict) Len() int {
	if d == nil {
		return 0
	}
	return len(d.entries) - d.deleted
}

// Lookup returns the value of key, and whether it is there.
func (d *Dict) Lookup(key Value) (Value, bool) {
	if i := d.find(key); i >= 0 {
		return resolve(d.entries[i].Value), true
	}
	return nil, false
}

// Get returns the value of a text key, or None.
func (d *Dict) Get(key string) Value {
	if i := d.findText(key); i >= 0 {
		return resolve(d.entries[i].Value)
	}
	return nil
}

// Text returns the value of key if it is a string, or "".
func (d *Dict) Text(key string) string {
	text, _ := d.Get(key).(string)
	return text
}

// Dict returns the value of key if it is a dict, or nil, which reads as empty.
func (d *Dict) Dict(key string) *Dict {
	inner, _ := d.Get(key).(*Dict)
	return inner
}

// Has reports whether key is there.
func (d *Dict) Has(key Value) bool { return d.find(key) >= 0 }

// Pos returns where key was written.
func (d *Dict) Pos(key Value) diag.Pos {
	if i := d.find(key); i >= 0 {
		return d.entries[i].Pos
	}
	return diag.Pos{}
}

// Set gives key a value that has no known place.
func (d *Dict) Set(key, v Value) { d.Put(Entry{Key: key, Value: v}) }

// SetLazy gives key a value that compute works out once, when it is first read.
func (d *Dict) SetLazy(key string, compute func() Value) {
	d.Set(key, deferred(sync.OnceValue(compute)))
}

// Put sets an entry. A key that is already there keeps its turn in the order.
func (d *Dict) Put(e Entry) {
	if i := d.find(e.Key); i >= 0 {
		d.entries[i].Value, d.entries[i].Pos = e.Value, e.Pos
		return
	}
	d.entries = append(d.entries, e)
	switch {
	case d.byText != nil:
		d.index(len(d.entries) - 1)
	case len(d.entries) > smallDict:
		d.reindex()
	}
}

// Update sets every entry of other, as Python's dict.update does.
func (d *Dict) Update(other *Dict) {
	if other == nil {
		return
	}
	for _, e := range other.entries {
		if e.Key != (tombstone{}) {
			d.Put(e)
		}
	}
}

// Delete removes key, and returns the value that it had and whether it was there.
func (d *Dict) Delete(key Value) (Value, bool) {
	i := d.find(key)
	if i < 0 {
		return nil, false
	}
	old := resolve(d.entries[i].Value)
	if text, ok := key.(string); ok {
		delete(d.byText, text)
	} else {
		delete(d.byOther, hashKey(key))
	}
	d.entries[i] = Entry{Key: tombstone{}}
	if d.deleted++; d.deleted > smallDict && d.deleted > len(d.entries)/2 {
		d.entries = slices.DeleteFunc(d.entries, func(e Entry) bool { return e.Key == (tombstone{}) })
		d.deleted = 0
		d.reindex()
	}
	return old, true
}

// Clear removes every key.
func (d *Dict) Clear() { *d = Dict{Ordered: d.Ordered} }

// Entries yields the entries in order. The loop may set the values of existing
// keys; to add or delete keys, range over Keys instead.
func (d *Dict) Entries() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		if d == nil {
			return
		}
		for _, e := range d.entries {
			if _, gone := e.Key.(tombstone); gone {
				continue
			}
			e.Value = resolve(e.Value)
			if !yield(e) {
				return
			}
		}
	}
}

// All yields keys and values, as Entries does.
func (d *Dict) All() iter.Seq2[Value, Value] {
	return func(yield func(Value, Value) bool) {
		for e := range d.Entries() {
			if !yield(e.Key, e.Value) {
				return
			}
		}
	}
}

// Keys returns the keys in order, in a new slice.
func (d *Dict) Keys() []Value {
	if d == nil {
		return nil
	}
	keys := make([]Value, 0, d.Len())
	for _, e := range d.entries {
		if e.Key != (tombstone{}) {
			keys = append(keys, e.Key)
		}
	}
	return keys
}

// Names returns the keys as text, in order.
func (d *Dict) Names() []string {
	names := make([]string, 0, d.Len())
	for _, key := range d.Keys() {
		names = append(names, Str(key))
	}
	return names
}

// Sole returns the only entry of v, if v is a dict with exactly one.
func Sole(v Value) (Entry, bool) {
	if d, ok := v.(*Dict); ok && d.Len() == 1 {
		for e := range d.Entries() {
			return e, true
		}
	}
	return Entry{}, false
}

// Clone returns a shallow copy; of nil, a new empty dict.
func (d *Dict) Clone() *Dict {
	if d == nil {
		return &Dict{}
	}
	return &Dict{
		Ordered: d.Ordered, entries: slices.Clone(d.entries), deleted: d.deleted,
		byText: maps.Clone(d.byText), byOther: maps.Clone(d.byOther),
	}
}

func resolve(v Value) Value {
	if compute, ok := v.(deferred); ok {
		return compute()
	}
	return v
}

func (d *Dict) find(key Value) int {
	if text, ok := key.(string); ok {
		return d.findText(text)
	}
	if d == nil {
		return -1
	}
	hash := hashKey(key)
	if d.byText == nil {
		return slices.IndexFunc(d.entries, func(e Entry) bool { return hashKey(e.Key) == hash })
	}
	if i, ok := d.byOther[hash]; ok {
		return i
	}
	return -1
}

func (d *Dict) findText(key string) int {
	if d == nil {
		return -1
	}
	if d.byText == nil {
		for i := range d.entries {
			if text, ok := d.entries[i].Key.(string); ok && text == key {
				return i
			}
		}
	} else if i, ok := d.byText[key]; ok {
		return i
	}
	return -1
}

func (d *Dict) reindex() {
	d.byText, d.byOther = make(map[string]int, cap(d.entries)), nil
	for i := range d.entries {
		d.index(i)
	}
}

func (d *Dict) index(i int) {
	switch key := d.entries[i].Key.(type) {
	case tombstone:
	case string:
		d.byText[key] = i
	default:
		if d.byOther == nil {
			d.byOther = map[any]int{}
		}
		d.byOther[hashKey(key)] = i
	}
}
