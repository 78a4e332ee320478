package napalm

import (
	"cmp"
	stdjson "encoding/json"
	"fmt"
	"maps"
	"strings"

	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

// rowsOfJSON makes a row of each thing that one of the probe's paths leads to.
func (p probe) rowsOfJSON(answer string) ([]row, error) {
	start := strings.IndexAny(answer, "{[")
	if strings.TrimSpace(answer) == "" { // NX-OS says nothing for an empty table
		return nil, nil
	}
	var text stdjson.RawMessage // a warning may come before it, and a status line after
	if err := stdjson.NewDecoder(strings.NewReader(answer[max(start, 0):])).Decode(&text); err != nil {
		return nil, fmt.Errorf("it is not JSON: %w", err)
	}
	data, err := json.Load(string(text), nil)
	if err != nil {
		return nil, err
	}
	var rows []row
	paths := p.Each
	if len(paths) == 0 {
		paths = []string{""}
	}
	for _, path := range paths {
		walk(data, path, row{}, nil, func(keys row, nest []*value.Dict) { rows = append(rows, p.take(keys, nest)) })
	}
	return rows, nil
}

// walk follows a path such as "vrfs/$vrf/neighbors". It visits every item of a list, and at a step $column every key of a
// mapping, which fills that column. nest holds the mappings on the way, outermost first.
func walk(data value.Value, path string, keys row, nest []*value.Dict, visit func(keys row, nest []*value.Dict)) {
	if items, ok := value.Sequence(data); ok {
		for _, item := range items {
			walk(item, path, keys, nest, visit)
		}
	}
	here, ok := data.(*value.Dict)
	if !ok {
		return
	}
	nest = append(nest, here)
	step, rest, _ := strings.Cut(path, "/")
	switch column, anyKey := strings.CutPrefix(step, "$"); {
	case path == "":
		visit(keys, nest)
	case anyKey:
		for key, child := range here.All() {
			keys[column] = value.Str(key)
			walk(child, rest, keys, nest, visit)
		}
	default:
		walk(here.Get(step), rest, keys, nest, visit)
	}
}

// take fills each column from the first of its paths that the innermost mapping has, or else one further out.
// A path that begins with ./ holds only for the innermost.
func (p probe) take(keys row, nest []*value.Dict) row {
	r := maps.Clone(keys)
	for column, paths := range p.Take.All() {
		name := value.Str(column)
		for i := len(nest) - 1; i >= 0 && r[name] == ""; i-- {
			for _, path := range value.Listed(paths) {
				if path, own := strings.CutPrefix(value.Str(path), "./"); !own || i == len(nest)-1 {
					r[name] = cmp.Or(r[name], textAt(nest[i], path))
				}
			}
		}
	}
	return r
}

// textAt takes the first item of any list on the way, as Junos puts everything in one.
// A path that ends in =word gives that word for a flag that is there.
func textAt(data value.Value, path string) string {
	path, word, isFlag := strings.Cut(path, "=")
	for step := range strings.SplitSeq(path, "/") {
		if items, ok := value.Sequence(data); ok && len(items) > 0 {
			data = items[0]
		}
		here, _ := data.(*value.Dict)
		data = here.Get(step)
	}
	if isFlag && data != nil {
		return word
	}
	switch data.(type) {
	case nil, *value.Dict, *value.List:
		return ""
	}
	return strings.TrimSpace(value.Str(data))
}
