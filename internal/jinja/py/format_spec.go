package py

import (
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/value"
)

// spec says how to lay out one value. Both % and str.format are read into it.
type spec struct {
	fill             string
	align            byte // one of < > ^ =, or 0
	sign             byte // + or space, to show on numbers that are not negative; or 0
	alternate        bool
	zeroPad          bool
	width, precision int // precision is -1 when not given
	grouping         byte
	verb             byte
	leastDigits      int
}

// scanner reads a format from left to right.
type scanner string

// take consumes the next byte if it is one of set, or returns 0.
func (s *scanner) take(set string) byte {
	if *s == "" || strings.IndexByte(set, (*s)[0]) < 0 {
		return 0
	}
	taken := (*s)[0]
	*s = (*s)[1:]
	return taken
}

// count consumes a run of digits, or returns fallback.
func (s *scanner) count(fallback int) int {
	rest := strings.TrimLeft(string(*s), "0123456789")
	digits := string(*s)[:len(*s)-len(rest)]
	if *s = scanner(rest); digits == "" {
		return fallback
	}
	n, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		Raise("the width or precision %s is too large", digits)
	}
	return int(n)
}

func parseSpec(text string) spec {
	const alignments = "<>^="
	in, s := scanner(text), spec{precision: -1}
	if _, size := utf8.DecodeRuneInString(text); len(text) > size && strings.IndexByte(alignments, text[size]) >= 0 {
		s.fill, in = text[:size], in[size:]
	}
	s.align, s.sign = in.take(alignments), in.take("+- ")
	s.alternate, s.zeroPad = in.take("#") != 0, in.take("0") != 0
	s.width, s.grouping = in.count(0), in.take(",_")
	hasPrecision := in.take(".") != 0
	if hasPrecision {
		s.precision = in.count(-1)
	}
	s.verb = in.take("bcdeEfFgGnosxX%")
	if in != "" || hasPrecision && s.precision < 0 {
		Raise("'%s' is not a format specification", text)
	}
	return s
}

// Format is Python's format(v, text).
func (t *Thread) Format(v Value, text string) string {
	if text == "" {
		return t.Str(v)
	}
	if date, ok := v.(value.DateTime); ok {
		return t.Strftime(date.Time, text)
	}
	s := parseSpec(text)
	allows := func(verbs string) bool { return s.verb == 0 || strings.IndexByte(verbs, s.verb) >= 0 }
	if str, ok := AsText(v); ok && allows("s") && s.sign == 0 && s.grouping == 0 && s.align != '=' && !s.alternate {
		return t.formatText(str, s)
	}
	if n, ok := AsBig(v); ok && allows("bcdnoxX") && s.precision < 0 {
		return t.formatInteger(n, s)
	}
	if f, ok := AsFloat(v); ok && allows("eEfFgGn%") && (s.verb != 0 || value.TypeName(v) == "float") {
		return t.formatFloat(f, s)
	}
	panic(Exception{Errorf("the format '%s' does not suit a value of type '%s'", text, value.TypeName(Defined(v))).
		WithHint("convert the value with '| int', '| float' or '| string'")})
}

// filler returns the padding character and side, where natural is the side that the value's type takes.
func (s spec) filler(natural byte) (fill string, align byte) {
	fill, align = s.fill, s.align
	if fill == "" {
		if fill = " "; s.zeroPad {
			fill = "0"
		}
	}
	if align == 0 {
		if align = natural; s.zeroPad && natural == '>' {
			align = '='
		}
	}
	return fill, align
}

func (t *Thread) formatText(text string, s spec) string {
	if s.precision >= 0 {
		text = Substring(text, 0, s.precision)
	}
	fill, align := s.filler('<')
	return t.pad(text, s.width, fill, align)
}

func (t *Thread) formatInteger(n *big.Int, s spec) string {
	t.Measure(n)
	base, prefix, group := 10, "", 3
	switch s.verb {
	case 'c':
		if n.Sign() < 0 || n.Cmp(big.NewInt(unicode.MaxRune)) > 0 {
			Raise("no character has that code")
		}
		fill, align := s.filler('>')
		return t.pad(string(rune(n.Int64())), s.width, fill, align)
	case 'b', 'o', 'x', 'X':
		base, group = []int{2, 8, 16, 16}[strings.IndexByte("boxX", s.verb)], 4
		if s.alternate {
			prefix = "0" + string(rune(s.verb))
		}
	}
	digits := t.pad(new(big.Int).Abs(n).Text(base), s.leastDigits, "0", '>')
	if s.verb == 'X' {
		digits = strings.ToUpper(digits)
	}
	return t.layOutNumber(s, s.signOf(n.Sign() < 0)+prefix, digits, "", group)
}

func (s spec) signOf(negative bool) string {
	switch {
	case negative:
		return "-"
	case s.sign == '+' || s.sign == ' ':
		return string(rune(s.sign))
	}
	return ""
}

func (t *Thread) formatFloat(f float64, s spec) string {
	t.AllocEach(s.precision, 4)
	text := floatDigits(math.Abs(f), s)
	if s.verb == 'E' || s.verb == 'F' || s.verb == 'G' {
		text = strings.ToUpper(text)
	}
	tail := strings.TrimLeft(text, "0123456789")
	return t.layOutNumber(s, s.signOf(math.Signbit(f) && !math.IsNaN(f)), text[:len(text)-len(tail)], tail, 3)
}

func floatDigits(f float64, s spec) string {
	const usualPrecision = 6
	suffix, precision := "", s.precision
	if s.verb == '%' {
		f, suffix, s.verb = f*100, "%", 'f'
	}
	if math.IsInf(f, 0) || math.IsNaN(f) || s.verb == 0 && precision < 0 {
		return value.FormatFloat(f) + suffix
	}
	if precision < 0 {
		precision = usualPrecision
	}
	verb := s.verb | 0x20
	if verb != 'e' && verb != 'f' {
		return generalDigits(f, max(precision, 1), s)
	}
	return withPoint(strconv.FormatFloat(f, verb, precision, 64), s.alternate) + suffix
}

// withPoint makes sure of a decimal point, if it is wanted.
func withPoint(text string, wanted bool) string {
	if !wanted || strings.Contains(text, ".") {
		return text
	}
	if mantissa, exponent, ok := strings.Cut(text, "e"); ok {
		return mantissa + ".e" + exponent
	}
	return text + "."
}

// generalDigits is the verb g, and with no verb its variant that always shows a fraction.
func generalDigits(f float64, precision int, s spec) string {
	const smallestFixed = -4
	mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'e', precision-1, 64), "e")
	power, _ := strconv.Atoi(exponent)
	exponent = "e" + exponent
	if power >= smallestFixed && (power < precision-1 || power < precision && s.verb != 0) {
		mantissa, exponent = strconv.FormatFloat(f, 'f', precision-1-power, 64), ""
	}
	if !s.alternate && strings.Contains(mantissa, ".") {
		mantissa = strings.TrimSuffix(strings.TrimRight(mantissa, "0"), ".")
	}
	if s.verb == 0 && exponent == "" && !strings.Contains(mantissa, ".") {
		return mantissa + ".0"
	}
	return withPoint(mantissa+exponent, s.alternate)
}

// layOutNumber groups the digits and pads the whole. Zeros that pad are grouped too.
func (t *Thread) layOutNumber(s spec, head, digits, tail string, group int) string {
	fill, align := s.filler('>')
	if s.grouping != 0 && digits != "" {
		if room := s.width - len(head) - len(tail); fill == "0" && align == '=' {
			digits = t.pad(digits, room-(room-1)/(group+1), "0", '>')
		}
		digits = grouped(digits, s.grouping, group)
	}
	if align == '=' {
		return head + t.pad(digits+tail, s.width-len(head), fill, '>')
	}
	return t.pad(head+digits+tail, s.width, fill, align)
}

func grouped(digits string, separator byte, size int) string {
	var b strings.Builder
	for i := range len(digits) {
		if i > 0 && (len(digits)-i)%size == 0 {
			b.WriteByte(separator)
		}
		b.WriteByte(digits[i])
	}
	return b.String()
}
