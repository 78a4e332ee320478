package py

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/pytext"
)

// caseMethods are the methods of str that change case or classify characters.
func caseMethods() map[string]*Builtin {
	convert := func(f func(string) string) *Builtin {
		return Def("", func(c *Call) Value { return f(c.SelfText()) })
	}
	check := func(f func(string) bool) *Builtin {
		return Def("", func(c *Call) Value { return f(c.SelfText()) })
	}
	each := func(is func(rune) bool) *Builtin {
		return check(func(s string) bool { return s != "" && all(s, is) })
	}
	return map[string]*Builtin{
		"capitalize": convert(Capitalize),
		"casefold":   convert(func(s string) string { return strings.ToLower(Upper(s)) }),
		"lower":      convert(Lower),
		"swapcase":   convert(swapCase),
		"title":      convert(titleCase),
		"upper":      convert(Upper),

		"isalnum":      each(isAlphanumeric),
		"isalpha":      each(unicode.IsLetter),
		"isascii":      check(IsASCII),
		"isdecimal":    each(unicode.IsDigit),
		"isdigit":      each(isDigit),
		"isidentifier": check(isIdentifier),
		"islower":      check(IsLower),
		"isnumeric":    each(unicode.IsNumber),
		"isprintable":  check(func(s string) bool { return all(s, unicode.IsPrint) }),
		"isspace":      each(pytext.IsSpace),
		"istitle":      check(func(s string) bool { return strings.ContainsFunc(s, isCased) && titleCase(s) == s }),
		"isupper":      check(IsUpper),
	}
}

func all(s string, is func(rune) bool) bool { return strings.TrimLeftFunc(s, is) == "" }

// IsWordChar is \w of Python's regular expressions.
func IsWordChar(r rune) bool { return r == '_' || isAlphanumeric(r) }

// IsASCII is Python's s.isascii().
func IsASCII(s string) bool { return all(s, func(r rune) bool { return r < utf8.RuneSelf }) }

// IsLower is Python's s.islower().
func IsLower(s string) bool {
	return strings.ContainsFunc(s, unicode.IsLower) && !strings.ContainsFunc(s, unicode.IsUpper)
}

// IsUpper is Python's s.isupper().
func IsUpper(s string) bool {
	return strings.ContainsFunc(s, unicode.IsUpper) && !strings.ContainsFunc(s, unicode.IsLower)
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

func isCased(r rune) bool { return unicode.IsLower(r) || unicode.IsUpper(r) || unicode.IsTitle(r) }

// isDigit adds raised, lowered and circled digits to the decimal ones.
func isDigit(r rune) bool {
	return unicode.IsDigit(r) || strings.ContainsRune("²³¹⁰", r) || r >= '⁴' && r <= '⁹' || r >= '₀' && r <= '₉' || r >= '①' && r <= '⑨'
}

func isIdentifier(s string) bool {
	first, _ := utf8.DecodeRuneInString(s)
	return (first == '_' || unicode.IsLetter(first)) &&
		all(s, func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) })
}

// Upper is Python's s.upper(), in which a few letters become several.
func Upper(s string) string {
	const ligatures = "ßﬀﬁﬂﬃﬄﬅﬆ"
	if !IsASCII(s) && strings.ContainsAny(s, ligatures) {
		spelt := strings.Fields("ss ff fi fl ffi ffl st st")
		for i, ligature := range []rune(ligatures) {
			s = strings.ReplaceAll(s, string(ligature), spelt[i])
		}
	}
	return strings.ToUpper(s)
}

// Lower is Python's s.lower(), which knows the dotted I and the sigma that ends a word.
func Lower(s string) string {
	if IsASCII(s) {
		return strings.ToLower(s)
	}
	var b strings.Builder
	previous := ' '
	for i, r := range s {
		next, _ := utf8.DecodeRuneInString(s[min(len(s), i+len("Σ")):])
		switch {
		case r == 'İ':
			b.WriteString("i\u0307")
		case r == 'Σ' && isCased(previous) && !isCased(next):
			b.WriteRune('ς')
		default:
			b.WriteRune(unicode.ToLower(r))
		}
		previous = r
	}
	return b.String()
}

// Capitalize is Python's s.capitalize().
func Capitalize(s string) string {
	first, size := utf8.DecodeRuneInString(s)
	if size == 0 {
		return ""
	}
	if spelt := Upper(s[:size]); utf8.RuneCountInString(spelt) > 1 {
		return Capitalize(spelt) + Lower(s[size:])
	}
	return string(unicode.ToTitle(first)) + Lower(s[size:])
}

func titleCase(s string) string {
	return MapWords(s, isCased, Capitalize)
}

// MapWords converts each run of characters for which inWord holds.
func MapWords(s string, inWord func(rune) bool, convert func(word string) string) string {
	var b strings.Builder
	for s != "" {
		start := strings.IndexFunc(s, inWord)
		if start < 0 {
			break
		}
		rest := strings.TrimLeftFunc(s[start:], inWord)
		b.WriteString(s[:start])
		b.WriteString(convert(s[start : len(s)-len(rest)]))
		s = rest
	}
	return b.String() + s
}

func swapCase(s string) string {
	return MapWords(s, isCased, func(word string) string {
		var b strings.Builder
		for _, r := range word {
			if unicode.IsUpper(r) {
				b.WriteString(Lower(string(r)))
			} else {
				b.WriteString(Upper(string(r)))
			}
		}
		return b.String()
	})
}
