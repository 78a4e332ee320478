package pillar

import (
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// directive is the key with which a layer's dict, or the first item of its list, says how it merges.
const directive = "__"

func strategyOf(d *value.Dict) (string, error) {
	pos := d.Pos(directive)
	strategy, given := d.Delete(directive)
	if !given {
		return "merge-last", nil
	}
	known := []string{"merge-last", "merge-first", "remove", "overwrite"}
	if name := value.Str(strategy); slices.Contains(known, name) {
		return name, nil
	}
	return "", diag.Errorf(diag.Compile, pos, "'%s' is not a way to merge", value.Str(strategy)).WithHint("use one of %s", strings.Join(known, ", "))
}

func stackDicts(below, layer *value.Dict) (*value.Dict, error) {
	strategy, err := strategyOf(layer)
	if strategy == "overwrite" {
		below = &value.Dict{}
	}
	for e := range layer.Entries() {
		old, _ := below.Lookup(e.Key)
		switch {
		case err != nil:
			return nil, err
		case strategy == "remove":
			below.Delete(e.Key)
			continue
		case strategy == "merge-first" && below.Has(e.Key):
			e.Value, err = stackValues(withoutDirectives(e.Value), old)
		default:
			e.Value, err = stackValues(old, e.Value)
		}
		below.Put(e)
	}
	return below, err
}

func stackValues(below, layer value.Value) (value.Value, error) {
	switch layer := layer.(type) {
	case *value.Dict:
		if below, ok := below.(*value.Dict); ok {
			return stackDicts(below, layer)
		}
	case *value.List:
		if below, ok := below.(*value.List); ok {
			return stackLists(below.Items, layer.Items)
		}
	}
	return withoutDirectives(layer), nil
}

func stackLists(below, layer []value.Value) (value.Value, error) {
	head := listDirective(layer)
	if head != nil {
		layer = layer[1:]
	}
	strategy, err := strategyOf(head)
	switch strategy {
	case "overwrite":
		below = nil
	case "merge-first":
		below, layer = layer, below
	case "remove":
		below, layer = slices.DeleteFunc(below, func(item value.Value) bool { return value.Contains(layer, item) }), nil
	}
	return value.NewList(slices.Concat(below, layer)...), err
}

func listDirective(items []value.Value) *value.Dict {
	if len(items) > 0 {
		if head, _ := items[0].(*value.Dict); head.Has(directive) {
			return head
		}
	}
	return nil
}

func withoutDirectives(v value.Value) value.Value {
	switch v := v.(type) {
	case *value.Dict:
		v.Delete(directive)
		for e := range v.Entries() {
			e.Value = withoutDirectives(e.Value)
			v.Put(e)
		}
	case *value.List:
		if listDirective(v.Items) != nil {
			return value.NewList(v.Items[1:]...)
		}
	}
	return v
}
