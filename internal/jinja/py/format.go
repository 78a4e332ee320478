package py

import (
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/value"
)

// formatter is one call of str.format.
type formatter struct {
	*Thread
	args      []Value
	kwargs    *value.Dict
	escape    bool
	automatic int // how many {} there have been
	numbered  bool
}

func formatFields(c *Call, args []Value, kwargs *value.Dict) Value {
	f := formatter{Thread: c.Thread, args: args, kwargs: kwargs, escape: IsMarkup(c.Self)}
	return f.expand(c.SelfText())
}

func formatMap(c *Call) Value {
	mapping, ok := c.Arg(0).(*value.Dict)
	if !ok {
		c.Refuse(0, "a dict")
	}
	return formatFields(c, nil, mapping)
}

func (f *formatter) expand(format string) string {
	f.Enter()
	defer f.Leave()
	var b strings.Builder
	for {
		at := strings.IndexAny(format, "{}")
		if at < 0 {
			return b.String() + format
		}
		b.WriteString(format[:at])
		if format = format[at:]; len(format) > 1 && format[1] == format[0] {
			b.WriteByte(format[0])
			format = format[2:]
			continue
		}
		end := closing(format, '{', '}')
		if end < 0 {
			Throw(Errorf("the format string has an unmatched '%c'", format[0]).WithHint("double a brace to print it"))
		}
		text := f.field(format[1:end])
		f.Alloc(2 * len(text))
		b.WriteString(text)
		format = format[end+1:]
	}
}

// closing returns the offset of the bracket that closes the one with which text starts, or -1.
func closing(text string, opener, closer byte) int {
	depth := 0
	for i := 0; i < len(text) && text[0] == opener; i++ {
		switch text[i] {
		case opener:
			depth++
		case closer:
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}

// field formats what stands between braces: name.attribute[key]!conversion:spec.
func (f *formatter) field(text string) string {
	name, rest := cutBefore(text, ".[!:")
	v, rest := f.follow(f.argument(name), rest)
	if len(rest) >= 2 && rest[0] == '!' {
		v, rest = f.convert(v, rest[1]), rest[2:]
	}
	layout, ok := strings.CutPrefix(rest, ":")
	if !ok && rest != "" {
		Raise("'{%s}' is not a format field", text)
	}
	formatted := f.Format(v, f.expand(layout))
	if f.escape && !IsMarkup(v) {
		return string(f.Escape(formatted))
	}
	return formatted
}

func cutBefore(text, stops string) (before, rest string) {
	if at := strings.IndexAny(text, stops); at >= 0 {
		return text[:at], text[at:]
	}
	return text, ""
}

func (f *formatter) argument(name string) Value {
	index, err := strconv.ParseUint(name, 10, 31)
	switch {
	case name == "":
		index = uint64(f.automatic)
		f.automatic++
	case err == nil:
		f.numbered = true
	default:
		v, ok := f.kwargs.Lookup(name)
		if !ok {
			Throw(Errorf("format was not given '%s'", name).WithHint("double a brace to print it").Suggest(name, f.kwargs.Names()))
		}
		return v
	}
	if f.numbered && f.automatic > 0 {
		Raise("the format string mixes {} with numbered fields")
	}
	if int(index) >= len(f.args) {
		Raise("the format string needs at least %d arguments, but was given %d", index+1, len(f.args))
	}
	return f.args[index]
}

// follow applies the attributes and keys with which path starts.
func (f *formatter) follow(v Value, path string) (Value, string) {
	for {
		var step string
		switch {
		case strings.HasPrefix(path, "."):
			step, path = cutBefore(path[1:], ".[!:")
			v = f.Attr(v, step, step)
		case strings.HasPrefix(path, "[") && strings.Contains(path, "]"):
			step, path, _ = strings.Cut(path[1:], "]")
			v = f.Item(v, IndexOrName(step))
		default:
			return v, path
		}
	}
}

// IndexOrName reads a step of a path: digits are an index.
func IndexOrName(step string) Value {
	if index, err := strconv.ParseUint(step, 10, strconv.IntSize-1); err == nil {
		return int(index)
	}
	return step
}

// convert applies str, repr or ascii, named by its first letter.
func (t *Thread) convert(v Value, conversion byte) string {
	switch conversion {
	case 's':
		return t.Str(v)
	case 'r':
		return t.Repr(v)
	case 'a':
		return escapeNonASCII(t.Repr(v))
	}
	panic(Exception{Errorf("unknown conversion '!%c'", conversion).WithHint("use !s, !r or !a")})
}
