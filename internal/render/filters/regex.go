package filters

import (
	"strings"
	"time"

	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

func regexFilters() table {
	return table{
		"check_whitelist_blacklist": py.Def("whitelist blacklist", checkLists),

		"regex_escape":  py.Def("", func(c *py.Call) py.Value { return pyre.Escape(c.SelfText()) }),
		"regex_match":   py.Def("rgx ignorecase multiline", matchGroups),
		"regex_replace": py.Def("rgx val ignorecase multiline", regexReplace),
		"regex_search":  py.Def("rgx ignorecase multiline", searchGroups),
	}
}

// compile charges for using pattern on the input.
func compile(c *py.Call, pattern string, flags pyre.Flags) (*pyre.Regexp, error) {
	const stepsPerByte, bytesPerRune = 10, 8
	c.Step(stepsPerByte * (len(pattern) + 1))
	c.AllocEach(len(c.SelfText()), bytesPerRune)
	c.Step(len(c.SelfText()) / 4)
	return pyre.Compile(pattern, flags, pyre.TimeoutFrom(jobOf(c).Opts()))
}

// pattern compiles argument 0, with ignorecase and multiline in the arguments from firstFlag on.
func pattern(c *py.Call, firstFlag int) *pyre.Regexp {
	var flags pyre.Flags
	if c.Flag(firstFlag, false) {
		flags |= pyre.IgnoreCase
	}
	if c.Flag(firstFlag+1, false) {
		flags |= pyre.Multiline
	}
	return py.Must(compile(c, c.Text(0), flags))
}

// chargeTime turns the time of a slow search into steps. Otherwise a loop could
// repeat, without end, one that stays just within regex_timeout.
func chargeTime(c *py.Call, started time.Time) {
	const slow, perStep = 10 * time.Millisecond, time.Microsecond
	if took := time.Since(started); took > slow {
		c.Step(int(took / perStep))
	}
}

func groups(c *py.Call, find func(string) (*pyre.Match, error)) py.Value {
	started := time.Now()
	match := py.Must(find(c.SelfText()))
	if chargeTime(c, started); match == nil {
		return nil
	}
	return match.Groups()
}

func matchGroups(c *py.Call) py.Value  { return groups(c, pattern(c, 1).Match) }
func searchGroups(c *py.Call) py.Value { return groups(c, pattern(c, 1).Search) }

func regexReplace(c *py.Call) py.Value {
	const harmless = 1 << 20
	re, text, replacement := pattern(c, 2), c.SelfText(), c.Text(1)
	if (len(text)+1)*(len(replacement)+1) > harmless { // a dry pass finds what the result will take
		references := strings.Count(replacement, `\`)
		_, _, err := re.SubFunc(text, 0, func(m *pyre.Match) string {
			c.Alloc(16*py.ItemSize + 2*(len(replacement)+references*len(m.Group(0))))
			return ""
		})
		if err != nil {
			py.Throw(err)
		}
	}
	started := time.Now()
	result, _, err := re.Sub(replacement, text, 0)
	chargeTime(c, started)
	return py.Must(result, err)
}

func checkLists(c *py.Call) py.Value {
	matches := func(list py.Value) bool {
		if _, isText := py.AsText(list); isText {
			list = value.Tuple{list}
		}
		for item := range c.Each(list) {
			if matchesExpression(c, c.Str(item)) {
				return true
			}
		}
		return false
	}
	allowed, denied := c.Or(0, nil), c.Or(1, nil)
	return (!py.Truth(allowed) || matches(allowed)) && (!py.Truth(denied) || !matches(denied))
}

// matchesExpression tries the input against a glob, and then against the same text as a regular expression.
func matchesExpression(c *py.Call, expression string) bool {
	re, err := compile(c, `\A`+expression+`\Z`, 0)
	return pyre.Fnmatch(expression, c.SelfText()) || err == nil && groups(c, re.Match) != nil
}
