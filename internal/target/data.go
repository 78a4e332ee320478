package target

import (
	"slices"
	"strings"
	"sync"

	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

// dataTest matches "path:pattern" against grains or pillar. Any delimiter may be
// the one between path and pattern, so each is tried. Values match in any case.
type dataTest struct {
	delimiter string
	fits      func(pattern, text string) bool
}

func (c *compiler) compileData(kind, expression, delimiter string) test {
	source, style, _ := strings.Cut(kind, "_")
	d := dataTest{delimiter: delimiter, fits: pyre.Fnmatch}
	isPattern := strings.ContainsAny(expression, "*?[")
	switch {
	case style == "exact" || source == "pillar" && c.exactPillar:
		d.fits, isPattern = func(pattern, text string) bool { return pattern == text }, false
	case style == "pcre":
		d.fits, isPattern = c.regexFits(), true
	}
	if source == "grain" {
		c.matcher.ReadsGrains = true
		return func(m Minion) bool { return d.matches(m.Grains, expression) }
	}
	c.matcher.ReadsPillar, c.matcher.ProbesPillar = true, c.matcher.ProbesPillar || isPattern
	return func(m Minion) bool { return d.matches(m.Pillar, expression) }
}

// regexFits compiles each pattern once. Some splits of a sound expression are no pattern, and fit nothing.
func (c *compiler) regexFits() func(pattern, text string) bool {
	var compiled sync.Map
	return func(pattern, text string) bool {
		known, ok := compiled.Load(pattern)
		if !ok {
			known, _ = pyre.Compile(pattern, 0, c.RegexTimeout)
			compiled.Store(pattern, known)
		}
		re, _ := known.(*pyre.Regexp)
		return re != nil && c.matchesStart(re, text)
	}
}

// matches takes one key at a time; what follows it is a pattern for the value there, or leads further in.
func (d dataTest) matches(data value.Value, expression string) bool {
	key, rest, ok := strings.Cut(expression, d.delimiter)
	if !ok {
		return false
	}
	if dict, isDict := data.(*value.Dict); isDict && key == "*" {
		return d.anyKeyMatches(dict, rest)
	}
	found, ok := value.Child(data, key)
	return ok && d.valueMatches(found, rest)
}

func (d dataTest) valueMatches(v value.Value, pattern string) bool {
	if dict, ok := v.(*value.Dict); ok {
		return dict.Len() > 0 && (pattern == "*" || dict.Has(pattern) || d.matches(dict, pattern))
	}
	items, isList := value.Sequence(v)
	if !isList {
		return d.textMatches(v, pattern)
	}
	index, rest, _ := strings.Cut(pattern, d.delimiter)
	for i, item := range items {
		_, isDict := item.(*value.Dict)
		if d.textMatches(item, pattern) || isDict && d.valueMatches(item, pattern) ||
			rest != "" && index == value.Str(i) && d.valueMatches(item, rest) {
			return true
		}
	}
	return false
}

func (d dataTest) anyKeyMatches(dict *value.Dict, pattern string) bool {
	return d.valueMatches(dict, pattern) || slices.ContainsFunc(dict.Keys(), func(key value.Value) bool {
		v, _ := dict.Lookup(key)
		return d.valueMatches(v, pattern)
	})
}

func (d dataTest) textMatches(v value.Value, pattern string) bool {
	return d.fits(strings.ToLower(pattern), strings.ToLower(value.Str(v)))
}
