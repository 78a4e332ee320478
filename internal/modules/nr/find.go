package nr

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/nornir"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

// A criterion is one argument such as vlan__gt=10. Without an operator it is a glob.
type criterion struct {
	key    string
	passes func(value.Value) bool
}

func readCriteria(given *value.Dict) (criteria []criterion, err error) {
	for name, wanted := range given.All() {
		key, operator, _ := strings.Cut(value.Str(name), "__")
		passes, err := newTest(cmp.Or(operator, "glob"), wanted)
		if err != nil {
			return nil, mistake("%s: %v", value.Str(name), err)
		}
		criteria = append(criteria, criterion{key, passes})
	}
	return criteria, nil
}

func newTest(operator string, wanted value.Value) (func(value.Value) bool, error) {
	text := value.Str(wanted)
	ordered := func(accepted ...int) func(value.Value) bool {
		return func(v value.Value) bool {
			found, errFound := strconv.Atoi(value.Str(v))
			limit, errLimit := strconv.Atoi(text)
			return errFound == nil && errLimit == nil && slices.Contains(accepted, cmp.Compare(found, limit))
		}
	}
	switch operator {
	case "glob":
		return func(v value.Value) bool { return pyre.Fnmatch(text, value.Str(v)) }, nil
	case "contains":
		return func(v value.Value) bool { return strings.Contains(value.Str(v), text) }, nil
	case "re":
		pattern, err := pyre.Compile(text, 0, 0)
		return func(v value.Value) bool { match, _ := pattern.Search(value.Str(v)); return match != nil }, err
	case "in":
		var choices nornir.Words
		err := choices.UnmarshalValue(wanted)
		return func(v value.Value) bool { return slices.Contains(choices, value.Str(v)) }, err
	case "eq":
		return func(v value.Value) bool { return value.Equal(v, wanted) || ordered(0)(v) }, nil
	case "lt", "le", "gt", "ge":
		return ordered(map[string][]int{"lt": {-1}, "le": {-1, 0}, "gt": {1}, "ge": {0, 1}}[operator]...), nil
	}
	return nil, fmt.Errorf("'%s' is none of glob, re, contains, in, eq, lt, le, gt and ge", operator)
}

type criteriaArgs struct {
	All      bool        `arg:"pass_all" default:"true"`
	Strict   bool        `arg:"strict" default:"true"`
	Required bool        `arg:"checks_required" default:"true"`
	Criteria *value.Dict `arg:",extra"`
}

// newKeyFilter keeps the keys of a mapping that meet any criterion.
func newKeyFilter(a criteriaArgs) (change, error) {
	criteria, err := readCriteria(a.Criteria)
	return func(v value.Value) (value.Value, error) {
		d, ok := v.(*value.Dict)
		if !ok || len(criteria) == 0 && !a.Required {
			return v, nil
		}
		kept := &value.Dict{}
		for key, item := range d.All() {
			if slices.ContainsFunc(criteria, func(c criterion) bool { return c.passes(key) }) {
				kept.Set(key, item)
			}
		}
		return kept, nil
	}, err
}

// newRowFilter keeps the mappings of a list whose fields meet the criteria.
func newRowFilter(a criteriaArgs) (change, error) {
	criteria, err := readCriteria(a.Criteria)
	fails := func(item value.Value) bool {
		row, _ := item.(*value.Dict)
		met := 0
		for _, c := range criteria {
			if v, ok := row.Lookup(c.key); ok && c.passes(v) || !ok && !a.Strict {
				met++
			}
		}
		return met == 0 || a.All && met < len(criteria)
	}
	return func(v value.Value) (value.Value, error) {
		rows, ok := v.(*value.List)
		if !ok || len(criteria) == 0 && !a.Required {
			return v, nil
		}
		return value.NewList(slices.DeleteFunc(slices.Clone(rows.Items), fails)...), nil
	}, err
}

type pathArgs struct {
	Path value.Value `arg:"path"`
}

// newDescent follows a list of keys, or a text with dots between them and quotes around any that has one.
func newDescent(a pathArgs) (change, error) {
	keys := value.Listed(a.Path)
	if text, ok := a.Path.(string); ok {
		keys = value.Strings(regexp.MustCompile(`"[^"]*"|'[^']*'|[^.]+`).FindAllString(text, -1)).Items
	}
	return func(v value.Value) (value.Value, error) {
		for _, key := range keys {
			var found bool
			if v, found = value.Child(v, strings.Trim(value.Str(key), `"'`)); !found {
				return nil, fmt.Errorf("it has no '%s'", value.Str(key))
			}
		}
		return v, nil
	}, nil
}

type finderArgs struct {
	pathArgs
	criteriaArgs
	JMESPath bool        `arg:"use_jmespath"`
	XPath    value.Value `arg:"use_xpath,unsupported"`
	Before   int         `arg:"before"`
}

// newFinder filters rows, keys or lines, by what the path leads to.
func newFinder(a finderArgs) (change, error) {
	if a.JMESPath {
		return newSearch(searchArgs{value.Str(a.Path)})
	}
	descend, _ := newDescent(a.pathArgs)
	keys, _ := newKeyFilter(a.criteriaArgs)
	rows, err := newRowFilter(a.criteriaArgs)
	lines, notRegexp := newLineFilter(matchArgs{a.Criteria.Text("pattern"), a.Before}) // for keys it is a glob
	return func(v value.Value) (value.Value, error) {
		v, err := descend(v)
		switch _, isText := v.(string); {
		case err != nil:
			return nil, err
		case isText && notRegexp != nil:
			return nil, notRegexp
		case isText:
			return lines(v)
		}
		v, _ = keys(v)
		return rows(v)
	}, err
}
