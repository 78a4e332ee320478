package py

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/pytext"
	"github.com/brine-project/brine/internal/value"
)

func strMethods() map[string]*Builtin {
	methods := map[string]*Builtin{
		"center":       Def("width fillchar", padText),
		"count":        Def("sub start end", countText),
		"encode":       Def("encoding errors", encodeText),
		"endswith":     Def("suffix start end", func(c *Call) Value { return hasAffix(c, strings.HasSuffix) }),
		"expandtabs":   Def("tabsize", expandTabs),
		"find":         Def("sub start end", func(c *Call) Value { return findText(c, strings.Index) }),
		"format":       Def("* **", func(c *Call) Value { return formatFields(c, c.Rest, c.Extra) }),
		"format_map":   Def("mapping", formatMap),
		"index":        Def("sub start end", func(c *Call) Value { return mustFind(findText(c, strings.Index)) }),
		"join":         Def("iterable", joinText),
		"ljust":        Def("width fillchar", padText),
		"lstrip":       Def("chars", func(c *Call) Value { return strings.TrimLeftFunc(c.SelfText(), c.Stripped(0)) }),
		"maketrans":    Def("x y z", makeTranslation),
		"partition":    Def("sep", partitionText),
		"removeprefix": Def("prefix", func(c *Call) Value { return strings.TrimPrefix(c.SelfText(), c.Text(0)) }),
		"removesuffix": Def("suffix", func(c *Call) Value { return strings.TrimSuffix(c.SelfText(), c.Text(0)) }),
		"replace":      Def("old new count", func(c *Call) Value { return c.Replace(c.SelfText(), c.Text(0), c.Text(1), c.IntOr(2, -1)) }),
		"rfind":        Def("sub start end", func(c *Call) Value { return findText(c, strings.LastIndex) }),
		"rindex":       Def("sub start end", func(c *Call) Value { return mustFind(findText(c, strings.LastIndex)) }),
		"rjust":        Def("width fillchar", padText),
		"rpartition":   Def("sep", partitionText),
		"rsplit":       Def("sep maxsplit", splitText),
		"rstrip":       Def("chars", func(c *Call) Value { return strings.TrimRightFunc(c.SelfText(), c.Stripped(0)) }),
		"split":        Def("sep maxsplit", splitText),
		"splitlines":   Def("keepends", func(c *Call) Value { return value.Strings(c.SplitLines(c.SelfText(), c.Flag(0, false))) }),
		"startswith":   Def("prefix start end", func(c *Call) Value { return hasAffix(c, strings.HasPrefix) }),
		"strip":        Def("chars", func(c *Call) Value { return strings.TrimFunc(c.SelfText(), c.Stripped(0)) }),
		"translate":    Def("table", translateText),
		"zfill":        Def("width", zeroFill),
	}
	maps.Copy(methods, caseMethods())
	return Table(methods)
}

// Stripped returns the test for the characters that argument i names, which are whitespace by default.
func (c *Call) Stripped(i int) func(rune) bool {
	if c.Or(i, nil) == nil {
		return pytext.IsSpace
	}
	chars := c.Text(i)
	return func(r rune) bool {
		c.Step(len(chars) / bytesPerStep)
		return strings.ContainsRune(chars, r)
	}
}

// window returns the part of the receiver between the arguments start and end, and where it starts.
// It reports false when start lies beyond end.
func window(c *Call) (part string, start int, ok bool) {
	text := c.SelfText()
	if !c.Given(1) && !c.Given(2) {
		return text, 0, true
	}
	size := utf8.RuneCountInString(text)
	places := sliceRange(size, c.Or(1, nil), c.Or(2, nil), nil)
	return Substring(text, places.Start, places.Stop), places.Start, places.Start <= places.Stop && c.IntOr(1, 0) <= size
}

func countText(c *Call) Value {
	if part, _, ok := window(c); ok {
		return strings.Count(part, c.Text(0))
	}
	return 0
}

func findText(c *Call, index func(text, sub string) int) int {
	part, start, ok := window(c)
	if at := index(part, c.Text(0)); ok && at >= 0 {
		return start + utf8.RuneCountInString(part[:at])
	}
	return -1
}

func mustFind(at int) int {
	if at < 0 {
		Throw(Errorf("the substring is not in the string").WithHint("test for it with 'in' first, or use find"))
	}
	return at
}

func hasAffix(c *Call, has func(text, affix string) bool) bool {
	part, _, ok := window(c)
	affixes, isTuple := c.Arg(0).(value.Tuple)
	if !isTuple {
		affixes = value.Tuple{c.Arg(0)}
	}
	return slices.ContainsFunc(affixes, func(each Value) bool {
		affix, isText := AsText(each)
		if !isText {
			c.Refuse(0, "a string or a tuple of strings")
		}
		c.Scan(len(affix))
		return ok && has(part, affix)
	})
}

// Replace is Python's text.replace(old, replacement, count).
func (t *Thread) Replace(text, old, replacement string, count int) string {
	if len(replacement) > len(old) {
		t.AllocEach(strings.Count(text, old), len(replacement))
	}
	return strings.Replace(text, old, replacement, count)
}

func joinText(c *Call) Value {
	items := c.Items(c.Arg(0))
	parts := make([]string, len(items))
	for i, item := range items {
		var ok bool
		if parts[i], ok = AsText(item); !ok {
			Throw(Errorf("join needs strings, but item %d is of type '%s'", i, value.TypeName(Defined(item))).
				WithHint("the filter '| join(separator)' takes any values"))
		}
	}
	return c.Join(parts, c.SelfText())
}

func separator(c *Call) string {
	if c.Text(0) == "" {
		Raise("%s needs a separator that is not empty", c.Name())
	}
	return c.Text(0)
}

func partitionText(c *Call) Value {
	text, sep := c.SelfText(), separator(c)
	at, whole := strings.Index(text, sep), value.Tuple{text, "", ""}
	if c.Name() == "rpartition" {
		at, whole = strings.LastIndex(text, sep), value.Tuple{"", "", text}
	}
	if at < 0 {
		return whole
	}
	return value.Tuple{text[:at], sep, text[at+len(sep):]}
}

// cutter takes one part off an end of text, and reports whether it met a separator.
type cutter func(text string) (part, rest string, found bool)

func splitText(c *Call) Value {
	text, limit, fromRight := c.SelfText(), c.IntOr(1, -1), c.Name() == "rsplit"
	var cut cutter
	onSpace := c.Or(0, nil) == nil
	switch {
	case !onSpace:
		cut = separatorCutter(separator(c), fromRight)
	case fromRight:
		text, cut = strings.TrimRightFunc(text, pytext.IsSpace), cutLastWord
	default:
		text, cut = strings.TrimLeftFunc(text, pytext.IsSpace), cutFirstWord
	}
	var parts []Value
	for ; limit != 0; limit-- {
		part, rest, found := cut(text)
		if !found {
			break
		}
		parts, text = c.Append(parts, part), rest
	}
	if text != "" || !onSpace {
		parts = append(parts, text)
	}
	if fromRight {
		slices.Reverse(parts)
	}
	return value.NewList(parts...)
}

func separatorCutter(sep string, fromRight bool) cutter {
	return func(text string) (string, string, bool) {
		if !fromRight {
			return strings.Cut(text, sep)
		}
		at := strings.LastIndex(text, sep)
		if at < 0 {
			return "", "", false
		}
		return text[at+len(sep):], text[:at], true
	}
}

func isNotSpace(r rune) bool { return !pytext.IsSpace(r) }

func cutFirstWord(text string) (word, rest string, found bool) {
	rest = strings.TrimLeftFunc(text, isNotSpace)
	return text[:len(text)-len(rest)], strings.TrimLeftFunc(rest, pytext.IsSpace), rest != ""
}

func cutLastWord(text string) (word, rest string, found bool) {
	rest = strings.TrimRightFunc(text, isNotSpace)
	return text[len(rest):], strings.TrimRightFunc(rest, pytext.IsSpace), rest != ""
}

// SplitLines is Python's text.splitlines(keepEnds).
func (t *Thread) SplitLines(text string, keepEnds bool) []string {
	var lines []string
	for line := range pytext.Lines(text, keepEnds) {
		t.Alloc(4 * ItemSize)
		lines = append(lines, line)
	}
	return lines
}

func padText(c *Call) Value {
	fill := c.TextOr(1, " ")
	if utf8.RuneCountInString(fill) != 1 {
		c.Refuse(1, "exactly one character")
	}
	switch c.Name() {
	case "ljust":
		return c.pad(c.SelfText(), c.Int(0), fill, '<')
	case "rjust":
		return c.pad(c.SelfText(), c.Int(0), fill, '>')
	}
	return c.Center(c.SelfText(), c.Int(0), fill)
}

// pad fills text to width, keeping it on the left (<), on the right (>) or in the middle (^).
func (t *Thread) pad(text string, width int, fill string, align byte) string {
	gap := width - utf8.RuneCountInString(text)
	switch align {
	case '<':
		return text + t.Repeat(fill, gap)
	case '^':
		return t.Repeat(fill, gap/2) + text + t.Repeat(fill, gap-gap/2)
	}
	return t.Repeat(fill, gap) + text
}

// Center is Python's text.center(width, fill), which puts an odd gap on the left when width is odd.
func (t *Thread) Center(text string, width int, fill string) string {
	if gap := width - utf8.RuneCountInString(text); gap > 0 && gap&width&1 == 1 {
		text = fill + text
	}
	return t.pad(text, width, fill, '^')
}

func zeroFill(c *Call) Value {
	sign, text := "", c.SelfText()
	if strings.HasPrefix(text, "-") || strings.HasPrefix(text, "+") {
		sign, text = text[:1], text[1:]
	}
	return sign + c.pad(text, c.Int(0)-len(sign), "0", '>')
}

func expandTabs(c *Call) Value {
	var b strings.Builder
	size, column := c.IntOr(0, 8), 0
	for _, r := range c.SelfText() {
		if r != '\t' {
			b.WriteRune(r)
			if column++; r == '\n' || r == '\r' {
				column = 0
			}
		} else if size > 0 {
			b.WriteString(c.Repeat(" ", size-column%size))
			column = 0
		}
	}
	return b.String()
}

func makeTranslation(c *Call) Value {
	table := &value.Dict{}
	if mapping, ok := c.Arg(0).(*value.Dict); ok && !c.Given(1) {
		for key, replacement := range mapping.All() {
			if char, ok := AsText(key); ok && utf8.RuneCountInString(char) == 1 {
				key = int([]rune(char)[0])
			} else if _, ok := key.(int); !ok {
				Raise("maketrans needs single characters or their codes as keys")
			}
			c.Put(table, key, replacement)
		}
		return table
	}
	from, to := []rune(c.Text(0)), []rune(c.Text(1))
	if len(from) != len(to) {
		Raise("maketrans needs two strings of the same length")
	}
	for i := range from {
		c.Put(table, int(from[i]), int(to[i]))
	}
	for _, r := range c.TextOr(2, "") {
		c.Put(table, int(r), nil)
	}
	return table
}

func translateText(c *Call) Value {
	var b strings.Builder
	for _, r := range c.SelfText() {
		c.Step(1)
		replacement, found := c.lookup(c.Arg(0), int(r))
		switch replacement := plain(replacement).(type) {
		case nil:
			if !found {
				b.WriteRune(r)
			}
		case int:
			b.WriteRune(rune(replacement))
		case string:
			c.Alloc(2 * len(replacement))
			b.WriteString(replacement)
		default:
			Raise("translate needs a table of character codes, strings or None")
		}
	}
	return b.String()
}
