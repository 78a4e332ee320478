package py

import (
	"html"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/pytext"
	"github.com/brine-project/brine/internal/value"
)

// Markup is text that is safe in HTML. Text that is added to it gets escaped.
type Markup string

// TypeName implements value.Object.
func (m Markup) TypeName() string { return "Markup" }

// Repr implements value.Object.
func (m Markup) Repr() string { return "Markup(" + value.Repr(string(m)) + ")" }

func (m Markup) String() string { return string(m) }

// Truthy is Python's bool(m).
func (m Markup) Truthy() bool { return m != "" }

// Equal is Python's m == other.
func (m Markup) Equal(other Value) bool {
	text, ok := AsText(other)
	return ok && text == string(m)
}

// IsMarkup reports whether v is marked safe.
func IsMarkup(v Value) bool {
	_, ok := v.(Markup)
	return ok
}

// Like returns text marked safe if model is.
func Like(model Value, text string) Value {
	if IsMarkup(model) {
		return Markup(text)
	}
	return text
}

// Escape makes v safe in HTML, unless it is already.
func (t *Thread) Escape(v Value) Markup {
	if safe, ok := v.(Markup); ok {
		return safe
	}
	text := t.Str(v)
	t.AllocEach(len(text), len("&amp;"))
	return Markup(html.EscapeString(text))
}

// StripTags removes HTML comments and tags, collapses whitespace and resolves entities.
func StripTags(text string) string {
	text = removeBetween(removeBetween(text, "<!--", "-->"), "<", ">")
	return html.UnescapeString(strings.Join(strings.FieldsFunc(text, pytext.IsSpace), " "))
}

func removeBetween(text, opener, closer string) string {
	var kept strings.Builder
	for {
		before, rest, opened := strings.Cut(text, opener)
		_, after, closed := strings.Cut(rest, closer)
		if !opened || !closed {
			return kept.String() + text
		}
		kept.WriteString(before)
		text = after
	}
}

// markupMethods are those of str, which escape what they insert and give safe results.
func markupMethods() map[string]*Builtin {
	methods := map[string]*Builtin{
		"striptags": Def("", func(c *Call) Value { return StripTags(c.SelfText()) }),
		"unescape":  Def("", func(c *Call) Value { return html.UnescapeString(c.SelfText()) }),
	}
	for name, method := range strMethods() {
		safe := *method
		safe.run = func(c *Call) Value {
			switch name {
			case "replace":
				c.args = []Value{c.Arg(0), c.Escape(c.Arg(1)), c.Or(2, -1)}
			case "join":
				c.args = []Value{mapItems(value.Tuple(c.Items(c.Arg(0))), func(v Value) Value { return c.Escape(v) })}
			}
			return mapItems(method.run(c), func(v Value) Value {
				if text, ok := v.(string); ok {
					return Markup(text)
				}
				return v
			})
		}
		methods[name] = &safe
	}
	return Table(methods)
}

// mapItems converts each item of a list or tuple into a new one, and any other value itself.
func mapItems(v Value, convert func(Value) Value) Value {
	items, ok := value.Sequence(v)
	if !ok {
		return convert(v)
	}
	converted := make([]Value, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return sameKind(v, converted)
}

// sameKind returns items as a tuple if model is one, and otherwise as a list.
func sameKind(model Value, items []Value) Value {
	if _, isTuple := model.(value.Tuple); isTuple {
		return value.Tuple(items)
	}
	return value.NewList(items...)
}

// JoinValues joins any values as text. With escaping, if one is safe, the others are escaped and the result is safe.
func (t *Thread) JoinValues(items []Value, separator Value, escaping bool) Value {
	safe := escaping && (IsMarkup(separator) || slices.ContainsFunc(items, IsMarkup))
	text := t.Str
	if safe {
		text = func(v Value) string { return string(t.Escape(v)) }
	}
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = text(item)
	}
	if safe {
		return Markup(t.Join(parts, text(separator)))
	}
	return t.Join(parts, text(separator))
}
