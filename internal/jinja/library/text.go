package library

import (
	"strings"

	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/pytext"
	"github.com/brine-project/brine/internal/value"
)

func textFilters() map[string]*py.Builtin {
	convert := func(params string, f func(c *py.Call, text string) string) *py.Builtin {
		return py.Def(params, func(c *py.Call) py.Value { return py.Like(c.Self, f(c, c.Str(c.Self))) })
	}
	plain := func(f func(string) string) *py.Builtin {
		return convert("", func(_ *py.Call, text string) string { return f(text) })
	}
	return map[string]*py.Builtin{
		"capitalize": plain(py.Capitalize),
		"center":     convert("width", func(c *py.Call, text string) string { return c.Center(text, c.IntOr(0, 80), " ") }),
		"format":     py.Def("* **", format),
		"indent":     py.Def("width first blank", indent),
		"lower":      plain(py.Lower),
		"pprint":     py.Def("", func(c *py.Call) py.Value { return Pretty(c.Thread, c.Self) }),
		"replace":    py.Def("old new count", replace),
		"string":     plain(func(text string) string { return text }),
		"title":      py.Def("", title),
		"trim":       convert("chars", func(c *py.Call, text string) string { return strings.TrimFunc(text, c.Stripped(0)) }),
		"truncate":   py.Def("length killwords end leeway", truncate),
		"upper":      plain(py.Upper),
		"wordcount":  py.Def("", wordCount),
		"wordwrap":   py.Def("width break_long_words wrapstring break_on_hyphens", wordWrap),
	}
}

func format(c *py.Call) py.Value {
	pattern := py.Like(c.Self, c.Str(c.Self))
	if c.Extra == nil {
		return c.Binary("%", pattern, value.Tuple(c.Rest))
	}
	if len(c.Rest) > 0 {
		py.Raise("format takes arguments with names or without, but not both")
	}
	return c.Binary("%", pattern, c.Extra)
}

func indent(c *py.Call) py.Value {
	margin, isText := py.AsText(c.Or(0, nil))
	if !isText {
		margin = c.Repeat(" ", c.IntOr(0, 4))
	}
	if _, ok := py.AsText(py.Defined(c.Self)); !ok {
		py.Throw(py.Errorf("indent needs a string, not '%s'", value.TypeName(c.Self)).
			WithHint("make text of the value first, for example with '| string'"))
	}
	lines, first, blank := c.SplitLines(c.SelfText()+"\n", false), c.Flag(1, false), c.Flag(2, false)
	c.AllocEach(len(lines), len(margin))
	for i, line := range lines {
		if i == 0 && first || i > 0 && (blank || line != "") {
			lines[i] = margin + line
		}
	}
	return py.Like(c.Self, strings.Join(lines, "\n"))
}

func replace(c *py.Call) py.Value {
	old, replacement, count := c.Arg(0), c.Arg(1), c.IntOr(2, -1)
	if c.Autoescape && (py.IsMarkup(c.Self) || py.IsMarkup(old) || py.IsMarkup(replacement)) {
		return py.Markup(c.Replace(string(c.Escape(c.Self)), c.Str(old), string(c.Escape(replacement)), count))
	}
	return c.Replace(c.Str(c.Self), c.Str(old), c.Str(replacement), count)
}

// title differs from the method: only spaces, hyphens and opening brackets start a word.
func title(c *py.Call) py.Value {
	inWord := func(r rune) bool { return !pytext.IsSpace(r) && !strings.ContainsRune("-({[<", r) }
	return py.MapWords(c.Str(c.Self), inWord, func(word string) string {
		first := py.Substring(word, 0, 1)
		return py.Upper(first) + py.Lower(word[len(first):])
	})
}

func truncate(c *py.Call) py.Value {
	length, end, leeway := c.IntOr(0, 255), c.TextOr(2, "..."), c.IntOr(3, 5)
	if length < py.Len(end) || leeway < 0 {
		py.Raise("truncate needs a length of at least %d, and a leeway that is not negative", py.Len(end))
	}
	if py.Len(c.Self) <= length+leeway {
		return c.Self
	}
	kept := py.Substring(c.SelfText(), 0, length-py.Len(end))
	if lastSpace := strings.LastIndexByte(kept, ' '); lastSpace >= 0 && !c.Flag(1, false) {
		kept = kept[:lastSpace]
	}
	return c.Binary("+", py.Like(c.Self, kept), end)
}

func wordCount(c *py.Call) py.Value {
	count := 0
	for range strings.FieldsFuncSeq(c.Str(c.Self), func(r rune) bool { return !py.IsWordChar(r) }) {
		count++
	}
	return count
}

// Pretty is Python's pprint.pformat(v).
func Pretty(t *py.Thread, v py.Value) string {
	t.Measure(v)
	return pytext.Pretty{Indent: 1, Spend: t.Alloc}.Format(v)
}
