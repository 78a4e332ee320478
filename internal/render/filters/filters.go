// Package filters holds what Salt adds to Jinja: filters, tests, global functions and tags.
package filters

import (
	"fmt"
	"log/slog"
	"maps"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/jinja"
	"github.com/brine-project/brine/internal/jinja/library"
	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/jinja/syntax"
	"github.com/brine-project/brine/internal/value"
)

// Host is what the jinja.Host of a render must also be, for the filters that need options or functions.
type Host interface{ Job() *fn.Job }

func jobOf(c *py.Call) *fn.Job { return c.Host.(Host).Job() }

type table = map[string]*py.Builtin

// Language returns Jinja as Salt extends it. Salt's max, min, tojson and unique replace Jinja's.
func Language() *jinja.Language {
	lib := library.New()
	for _, group := range []table{
		serialFilters(), textFilters(), regexFilters(), listFilters(), productFilters(), dictFilters(),
		digestFilters(), randomFilters(), hostFilters(), networkFilters(),
	} {
		maps.Copy(lib.Filters, py.Table(group))
	}
	lib.Tests["list"] = lib.Filters["is_list"]
	lib.Tests["match"] = py.Named("match", "rgx ignorecase multiline", func(c *py.Call) py.Value { return matchGroups(c) != nil })
	lib.Globals["odict"] = library.DictType("odict", true)
	lib.Globals["raise"] = py.Named("raise", "msg", raise)
	lib.Globals["show_full_context"] = py.Named("show_full_context", "", showFullContext)
	return &jinja.Language{Library: lib, Tags: tags(lib), Finalize: finalize}
}

// finalize prints a dict as Salt does: values other than strings are shown as they
// would be alone, so a date is readable, and an undefined value is an error.
func finalize(t *py.Thread, v py.Value) py.Value {
	d, ok := v.(*value.Dict)
	if !ok {
		return v
	}
	t.Measure(d)
	return showDict(t, d)
}

func showDict(t *py.Thread, d *value.Dict) string {
	parts := make([]string, 0, d.Len())
	for key, item := range d.All() {
		var shown string
		switch item := item.(type) {
		case *value.Dict:
			shown = showDict(t, item)
		case string, py.Markup:
			shown = value.Repr(item)
		default:
			shown = t.Str(item)
		}
		parts = append(parts, value.Repr(key)+": "+shown)
	}
	return "{" + t.Join(parts, ", ") + "}"
}

func tags(lib *py.Library) map[string]jinja.Tag {
	all := map[string]jinja.Tag{
		"profile": {Tag: syntax.Tag{Form: syntax.LabelForm, End: "endprofile"}, Run: py.Named("profile", "seconds", logProfile)},
	}
	for _, format := range []string{"yaml", "json", "text"} {
		load := lib.Filters["load_"+format]
		all["load_"+format] = jinja.Tag{Tag: syntax.Tag{Form: syntax.CaptureForm, End: "endload"}, Run: load}
		all["import_"+format] = jinja.Tag{Tag: syntax.Tag{Form: syntax.ImportForm}, Run: load}
	}
	return all
}

func logProfile(c *py.Call) py.Value {
	const levelProfile = slog.LevelInfo - 2 // between debug and info, as in Salt
	jobOf(c).Log.Log(c.Context, levelProfile, fmt.Sprintf("The profile block '%s' took %.6f seconds to render", c.Str(c.Self), c.Arg(0)))
	return nil
}

func raise(c *py.Call) py.Value {
	panic(py.Exception{Err: py.Errorf("%s", c.Str(c.Arg(0)))})
}

func showFullContext(c *py.Call) py.Value {
	visible := c.Scope.Visible()
	for e := range visible.Entries() {
		if object, ok := e.Value.(value.Object); ok {
			visible.Set(e.Key, c.Repr(object))
		}
	}
	return visible
}
