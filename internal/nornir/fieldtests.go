package nornir

import (
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// A fieldTest is one key of Nornir's filter object, such as site__country__in: a path, and perhaps an operator at its end.
type fieldTest struct {
	path   []string
	wanted value.Value
}

// objectTest passes a host that meets all the tests of any one object.
func objectTest(objects []*value.Dict) (func(Host) bool, error) {
	alternatives := make([][]fieldTest, len(objects))
	for i, object := range objects {
		for e := range object.Entries() {
			test := fieldTest{strings.Split(value.Str(e.Key), "__"), e.Value}
			_, listed := value.Sequence(e.Value)
			if last := test.path[len(test.path)-1]; len(test.path) > 1 && (last == "any" || last == "all") && !listed {
				return nil, diag.Errorf(diag.Argument, e.Pos, "FO: %s needs a list, not %s", value.Str(e.Key), value.Describe(e.Value))
			}
			alternatives[i] = append(alternatives[i], test)
		}
	}
	return func(h Host) bool {
		return slices.ContainsFunc(alternatives, func(tests []fieldTest) bool {
			return !slices.ContainsFunc(tests, func(t fieldTest) bool { return !t.passes(h) })
		})
	}, nil
}

func (t fieldTest) passes(h Host) bool {
	if t.path[0] == "has_parent_group" {
		return h.InGroup(value.Str(t.wanted))
	}
	found, _ := h.Get(t.path[0])
	for i, step := range t.path[1:] {
		if i == len(t.path)-2 {
			if passed, isOperator := compare(found, step, t.wanted); isOperator {
				return passed
			}
		}
		inner, _ := found.(*value.Dict)
		found = inner.Get(step)
	}
	return value.Equal(found, t.wanted)
}

func compare(found value.Value, operator string, wanted value.Value) (passed, isOperator bool) {
	text, isText := found.(string)
	items, isList := value.Sequence(found)
	order, err := value.Compare(found, wanted)
	switch operator {
	case "eq", "ne":
		return value.Equal(found, wanted) == (operator == "eq"), true
	case "lt", "le", "gt", "ge":
		return err == nil && map[string]bool{"lt": order < 0, "le": order <= 0, "gt": order > 0, "ge": order >= 0}[operator], true
	case "startswith":
		return isText && strings.HasPrefix(text, value.Str(wanted)), true
	case "endswith":
		return isText && strings.HasSuffix(text, value.Str(wanted)), true
	case "contains":
		return holds(found, wanted), true
	case "in":
		return holds(wanted, found), true
	case "any":
		return slices.ContainsFunc(value.Listed(wanted), func(one value.Value) bool { return value.Contains(items, one) || value.Equal(found, one) }), true
	case "all":
		return isList && !slices.ContainsFunc(value.Listed(wanted), func(one value.Value) bool { return !value.Contains(items, one) }), true
	}
	return false, false
}

// holds is Python's `item in container`, and false where that would raise.
func holds(container, item value.Value) bool {
	switch container := container.(type) {
	case string:
		part, ok := item.(string)
		return ok && strings.Contains(container, part)
	case *value.Dict:
		return container.Has(item)
	}
	items, _ := value.Sequence(container)
	return value.Contains(items, item)
}
