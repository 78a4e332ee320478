package sqlsource

import (
	"testing"

	"github.com/brine-project/brine/internal/value"
)

func TestRowsBecomeATree(t *testing.T) {
	rows := table{[]string{"a", "b", "c", "d"}, [][]value.Value{{1, 2, 3, 4}, {1, 2, 3, 5}, {1, 6, 7, nil}}}
	for want, q := range map[string]query{
		"{1: {2: {3: 5}, 6: {7: None}}}":                               {},
		"{1: {2: {3: 5}, 6: {}}}":                                      {IgnoreNull: true},
		"{1: {2: {3: [4, 5]}, 6: {7: None}}}":                          {AsList: true},
		"{1: {'b': 6, 'c': 7, 'd': 5}}":                                {Depth: 1, IgnoreNull: true},
		"{1: {2: {'c': [3, 3], 'd': [4, 5]}, 6: {'c': 7, 'd': None}}}": {Depth: 2, AsList: true},
		"{1: [{3: [4, 5]}, {7: [None]}]}":                              {WithLists: columns{1, 3}},
		"{1: [[3, 5], [7, None]]}":                                     {Depth: 2, WithLists: columns{1, 2}},
		"{1: {'b': [[2, 2, 6]], 'c': [3, 3, 7], 'd': [4, 5, None]}}":   {Depth: 1, AsList: true, WithLists: columns{2}},
	} {
		tree := &value.Dict{}
		if err := q.grow(tree, rows); err != nil || value.Repr(tree) != want {
			t.Errorf("%+v\ngot  %s, %v\nwant %s", q, value.Repr(tree), err, want)
		}
	}
}
