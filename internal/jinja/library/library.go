// Package library holds Jinja's own filters, tests and global functions.
package library

import (
	"maps"

	"github.com/brine-project/brine/internal/jinja/py"
)

// New returns Jinja's library, to which the caller may add before it is used.
func New() *py.Library {
	const room = 192 // for the caller's filters too
	filters := make(map[string]*py.Builtin, room)
	for _, group := range []map[string]*py.Builtin{textFilters(), htmlFilters(), numberFilters(), sequenceFilters()} {
		maps.Copy(filters, py.Table(group))
	}
	return &py.Library{Filters: filters, Tests: py.Table(tests()), Globals: globals()}
}

// find returns the filter or test that a template names at run time.
func find(c *py.Call, kind string, table map[string]*py.Builtin, name py.Value) *py.Builtin {
	text := c.Str(name)
	builtin := table[text]
	if builtin == nil {
		py.Throw(py.UnknownBuiltin(kind, text, table))
	}
	return builtin
}
