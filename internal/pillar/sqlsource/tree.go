package sqlsource

import (
	"errors"
	"fmt"
	"slices"

	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

// A slot is a key of one mapping in the tree.
type slot struct {
	parent *value.Dict
	key    string // its Repr
}

// grower turns one query's rows into nested mappings. The first columns of a
// row, as many as the depth, are keys. One column that is left over is the value;
// several are a mapping by their names.
type grower struct {
	query
	marked  map[slot]bool
	listify []func()
}

func (q query) grow(root *value.Dict, t table) error {
	if q.AsJSON && len(t.columns) == 1 {
		return mergeDocuments(root, t.rows, q.AsList)
	}
	if len(t.columns) < 2 {
		return errors.New("it must select a key and a value, or else JSON with as_json")
	}
	if q.Depth <= 0 || q.Depth >= len(t.columns) {
		q.Depth = len(t.columns) - 1
	}
	g := &grower{query: q, marked: map[slot]bool{}}
	for _, row := range t.rows {
		g.add(root, t.columns, row)
	}
	for _, convert := range slices.Backward(g.listify) { // the deepest first
		convert()
	}
	return nil
}

func mergeDocuments(root *value.Dict, rows [][]value.Value, mergeLists bool) (err error) {
	for _, row := range rows {
		document := row[0]
		if text, ok := document.(string); ok {
			if document, err = json.Load(text, nil); err != nil {
				return err
			}
		}
		mapping, ok := document.(*value.Dict)
		if !ok && document != nil {
			return fmt.Errorf("as_json needs objects, not %s", value.TypeName(document))
		}
		root.Merge(mapping, mergeLists)
	}
	return nil
}

func (g *grower) add(node *value.Dict, names []string, row []value.Value) {
	keys, rest := row[:g.Depth], row[g.Depth:]
	if len(rest) == 1 {
		keys = keys[:g.Depth-1]
	}
	for i, key := range keys {
		g.mark(node, key, i+1)
		node = g.enter(node, key)
	}
	if len(rest) == 1 {
		g.put(node, row[g.Depth-1], rest[0], slices.Contains(g.WithLists, g.Depth))
		return
	}
	for i := g.Depth; i < len(row); i++ {
		g.mark(node, names[i], i+1)
		g.put(node, names[i], row[i], false)
	}
}

// enter returns the mapping under a key, making one if an earlier query left something else there.
func (g *grower) enter(node *value.Dict, key value.Value) *value.Dict {
	old, _ := node.Lookup(key)
	child, ok := old.(*value.Dict)
	if !ok {
		child = &value.Dict{}
		_, isList := old.(*value.List)
		g.put(node, key, child, isList)
	}
	return child
}

// put replaces a key's value, or with as_list or gather collects the values in a list.
func (g *grower) put(node *value.Dict, key, v value.Value, gather bool) {
	old, taken := node.Lookup(key)
	list, isList := old.(*value.List)
	switch {
	case !gather && (!taken || !g.AsList):
		if v != nil || !g.IgnoreNull {
			node.Set(key, v)
		}
	case isList:
		list.Items = append(list.Items, v)
	case taken:
		node.Set(key, value.NewList(old, v))
	default:
		node.Set(key, value.NewList(v))
	}
}

// mark notes that with_lists wants what ends up under a key as a list, without the keys of the next column.
func (g *grower) mark(node *value.Dict, key value.Value, column int) {
	at := slot{node, value.Repr(key)}
	if !slices.Contains(g.WithLists, column) || g.marked[at] {
		return
	}
	g.marked[at] = true
	g.listify = append(g.listify, func() {
		switch under, _ := node.Lookup(key); under := under.(type) {
		case *value.Dict:
			list := value.NewList()
			for _, item := range under.All() {
				list.Items = append(list.Items, item)
			}
			node.Set(key, list)
		case *value.List:
			node.Set(key, value.NewList(under))
		}
	})
}
