package value

// Merge lays over on top of d, in place: dicts under the same key are merged
// and anything else is replaced. With mergeLists, a list gains the items that
// it lacks instead. Values are shared with over, not copied.
func (d *Dict) Merge(over *Dict, mergeLists bool) { d.merge(over, mergeLists, 0) }

func (d *Dict) merge(over *Dict, mergeLists bool, depth int) {
	if d == over || depth > deepest {
		return
	}
	for e := range over.Entries() {
		old, _ := d.Lookup(e.Key)
		switch old := old.(type) {
		case *Dict:
			if inner, ok := e.Value.(*Dict); ok {
				old.merge(inner, mergeLists, depth+1)
				continue
			}
		case *List:
			if more, ok := e.Value.(*List); ok && mergeLists {
				e.Value = NewList(AppendMissing(old.Items, more.Items)...)
			}
		}
		d.Put(e)
	}
}

// AppendMissing returns a new slice of items, followed by those of more that items lacks.
func AppendMissing(items, more []Value) []Value {
	var containers []Value
	scalars := NewSet()
	for _, item := range items {
		if Hashable(item) {
			scalars.Add(item)
		} else {
			containers = append(containers, item)
		}
	}
	merged := append(make([]Value, 0, len(items)+len(more)), items...)
	for _, item := range more {
		if Hashable(item) && !scalars.Has(item) || !Hashable(item) && !Contains(containers, item) {
			merged = append(merged, item)
		}
	}
	return merged
}
