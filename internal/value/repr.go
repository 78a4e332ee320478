package value

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Str is Python's str(v).
func Str(v Value) string {
	switch v := v.(type) {
	case string:
		return v
	case int:
		return strconv.Itoa(v)
	case fmt.Stringer:
		return v.String()
	}
	return Repr(v)
}

// Repr is Python's repr(v). An OrderedDict shows as a dict, as Salt's templates print it.
func Repr(v Value) string {
	var p printer
	p.value(v)
	return p.String()
}

// FormatFloat is Python's repr(f).
func FormatFloat(f float64) string {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	case size != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.FormatFloat(f, 'e', -1, 64)
	case f == math.Trunc(f):
		return strconv.FormatFloat(f, 'f', -1, 64) + ".0"
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}

type printer struct {
	strings.Builder
	open []Value // the containers being printed, to notice one inside itself
}

func (p *printer) value(v Value) {
	switch v := v.(type) {
	case nil:
		p.WriteString("None")
	case bool:
		p.WriteString([]string{"False", "True"}[boolToInt(v)])
	case int:
		p.WriteString(strconv.Itoa(v))
	case *big.Int:
		p.WriteString(v.String())
	case float64:
		p.WriteString(FormatFloat(v))
	case string:
		p.quoted(v, false)
	case Bytes:
		p.WriteByte('b')
		p.quoted(string(v), true)
	case *List:
		p.container(v, "[", "]", func() { p.items(v.Items) })
	case Tuple:
		closer := ")"
		if len(v) == 1 {
			closer = ",)"
		}
		p.container(nil, "(", closer, func() { p.items(v) })
	case *Dict:
		p.container(v, "{", "}", func() { p.entries(v) })
	case *Set:
		if v.Len() == 0 {
			p.WriteString("set()")
			return
		}
		p.container(v, "{", "}", func() { p.items(v.Items()) })
	case Object:
		p.WriteString(v.Repr())
	default:
		fmt.Fprintf(p, "<%T>", v)
	}
}

func (p *printer) container(self Value, opener, closer string, inside func()) {
	p.WriteString(opener)
	if len(p.open) > deepest || self != nil && slices.Contains(p.open, self) {
		p.WriteString("...")
	} else {
		p.open = append(p.open, self)
		inside()
		p.open = p.open[:len(p.open)-1]
	}
	p.WriteString(closer)
}

func (p *printer) items(items []Value) {
	for i, item := range items {
		if i > 0 {
			p.WriteString(", ")
		}
		p.value(item)
	}
}

func (p *printer) entries(d *Dict) {
	separator := ""
	for key, v := range d.All() {
		p.WriteString(separator)
		p.value(key)
		p.WriteString(": ")
		p.value(v)
		separator = ", "
	}
}

func (p *printer) quoted(s string, binary bool) {
	quote := '\''
	if strings.Contains(s, "'") && !strings.Contains(s, `"`) {
		quote = '"'
	}
	p.WriteRune(quote)
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		if s[0] >= utf8.RuneSelf && (binary || size == 1) {
			fmt.Fprintf(p, `\x%02x`, s[0])
			size = 1
		} else {
			p.escaped(r, quote)
		}
		s = s[size:]
	}
	p.WriteRune(quote)
}

func (p *printer) escaped(r, quote rune) {
	switch {
	case r == quote || r == '\\':
		p.WriteByte('\\')
		p.WriteRune(r)
	case r == '\n':
		p.WriteString(`\n`)
	case r == '\r':
		p.WriteString(`\r`)
	case r == '\t':
		p.WriteString(`\t`)
	case unicode.IsPrint(r):
		p.WriteRune(r)
	case r <= 0xff:
		fmt.Fprintf(p, `\x%02x`, r)
	case r <= 0xffff:
		fmt.Fprintf(p, `\u%04x`, r)
	default:
		fmt.Fprintf(p, `\U%08x`, r)
	}
}
