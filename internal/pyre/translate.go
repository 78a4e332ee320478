package pyre

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
)

const (
	decimalDigits = "0123456789"
	asciiWord     = "0-9A-Z_a-z"
	deepestGroup  = 500
)

var errLoneBackslash = errors.New("it ends in a lone backslash")

// translator rewrites Python's syntax as regexp2's, which is .NET's. Named
// groups become numbered ones, because the two number them differently.
type translator struct {
	rest           string
	out            strings.Builder
	flags          Flags   // in force here
	outer          []Flags // in force outside each open group
	global         Flags   // set for the whole pattern by (?i) and its kin
	names          []string
	mayPreferEmpty bool
}

func translate(pattern string, flags Flags) (*translator, error) {
	t := &translator{rest: pattern, flags: flags, global: flags, names: []string{""}}
	for t.rest != "" {
		if err := t.next(); err != nil {
			return nil, err
		}
	}
	if t.global != flags { // such flags also govern what comes before them
		return translate(pattern, t.global)
	}
	if len(t.outer) > 0 {
		return nil, errors.New("a '(' is not closed")
	}
	return t, nil
}

func (t *translator) options() regexp2.RegexOptions {
	options := regexp2.None
	if t.global&IgnoreCase != 0 {
		options |= regexp2.IgnoreCase
	}
	if t.global&Multiline != 0 {
		options |= regexp2.Multiline
	}
	if t.global&DotAll != 0 {
		options |= regexp2.Singleline
	}
	return options
}

func (t *translator) next() error {
	switch r := t.takeRune(); {
	case r == '\\':
		return t.escape(false)
	case r == '[':
		return t.class()
	case r == '(':
		return t.openGroup()
	case r == ')':
		if len(t.outer) == 0 {
			return errors.New("a ')' has no '(' before it")
		}
		t.flags, t.outer = t.outer[len(t.outer)-1], t.outer[:len(t.outer)-1]
		t.out.WriteByte(')')
	case r == '{' && strings.HasPrefix(t.rest, ",") && strings.HasPrefix(strings.TrimLeft(t.rest[1:], decimalDigits), "}"):
		t.out.WriteString("{0")
	case t.flags&Verbose != 0 && r == '#':
		_, t.rest, _ = strings.Cut(t.rest, "\n")
	case t.flags&Verbose != 0 && strings.ContainsRune(" \t\n\r\v\f", r):
	default:
		t.mayPreferEmpty = t.mayPreferEmpty || r == '|' || r == '?'
		t.out.WriteRune(r)
	}
	return nil
}

func (t *translator) openGroup() error {
	switch {
	case len(t.outer) > deepestGroup:
		return fmt.Errorf("groups are nested more than %d deep", deepestGroup)
	case t.take("?#"):
		_, err := t.until(")")
		return err
	case t.take("?P="):
		return t.reference(`(?:\%d)`)
	case t.take("?("):
		t.outer = append(t.outer, t.flags)
		return t.reference("(?(%d)")
	case t.take("?P<"):
		return t.namedGroup()
	case !t.take("?"):
		t.names = append(t.names, "")
		t.open("(")
		return nil
	}
	for _, kind := range []string{":", "=", "!", "<=", "<!", ">"} {
		if t.take(kind) {
			t.open("(?" + kind)
			return nil
		}
	}
	return t.inlineFlags()
}

func (t *translator) open(opener string) {
	t.outer = append(t.outer, t.flags)
	t.out.WriteString(opener)
}

func (t *translator) namedGroup() error {
	name, err := t.until(">")
	if err != nil {
		return err
	}
	odd := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	if slices.Contains(t.names, name) || strings.ContainsFunc(name, odd) || leading(name, decimalDigits, 1) > 0 {
		return fmt.Errorf("'%s' cannot name a group, or names two", name)
	}
	t.names = append(t.names, name)
	t.open("(")
	return nil
}

func (t *translator) reference(format string) error {
	name, err := t.until(")")
	if err != nil {
		return err
	}
	n, err := groupNumber(t.names, name)
	fmt.Fprintf(&t.out, format, n)
	return err
}

// inlineFlags reads the rest of (?i) or (?i-s:.
func (t *translator) inlineFlags() error {
	letters := t.rest[:leading(t.rest, "aiLmsux-", len(t.rest))]
	t.rest = t.rest[len(letters):]
	onLetters, offLetters, _ := strings.Cut(letters, "-")
	on, off := flagsOf(onLetters), flagsOf(offLetters)
	switch {
	case on != 0 && off == 0 && t.take(")"):
		t.global |= on
		t.flags |= on
	case on|off != 0 && t.take(":"):
		t.open("(?" + engineLetters(on) + "-x" + engineLetters(off) + ":")
		t.flags = (t.flags | on) &^ off
	default:
		return errors.New("unknown kind of group after '(?'")
	}
	return nil
}

func flagsOf(letters string) (flags Flags) {
	for _, letter := range letters {
		flag, _ := FlagNamed(string(letter))
		flags |= flag
	}
	return flags
}

// engineLetters spells those flags that the translation does not apply itself.
func engineLetters(flags Flags) (letters string) {
	for _, letter := range []string{"i", "m", "s"} {
		if flags&flagsOf(letter) != 0 {
			letters += letter
		}
	}
	return letters
}

func (t *translator) class() error {
	t.out.WriteByte('[')
	if t.take("^") {
		t.out.WriteByte('^')
	}
	for first := true; t.rest != ""; first = false {
		if !first && t.take("]") {
			t.out.WriteByte(']')
			return nil
		}
		if err := t.classMember(); err != nil {
			return err
		}
		if len(t.rest) > 1 && t.rest[1] != ']' && t.take("-") {
			t.out.WriteByte('-')
			if err := t.classMember(); err != nil {
				return err
			}
		}
	}
	return errors.New("a '[' is not closed")
}

func (t *translator) classMember() error {
	if t.take(`\`) {
		return t.escape(true)
	}
	t.literal(t.takeRune())
	return nil
}

func (t *translator) escape(inClass bool) error {
	if t.rest == "" {
		return errLoneBackslash
	}
	if r, size := octalEscape(t.rest, inClass); size > 0 {
		t.rest = t.rest[size:]
		t.literal(r)
		return nil
	}
	if size := leading(t.rest, decimalDigits, 2); size > 0 && !inClass {
		n, err := groupNumber(t.names, t.rest[:size])
		t.rest = t.rest[size:]
		fmt.Fprintf(&t.out, `(?:\%d)`, n)
		return err
	}
	switch r := t.takeRune(); {
	case r >= utf8.RuneSelf || !isLetter(byte(r)):
		t.literal(r)
	case r == 'x' || r == 'u' || r == 'U':
		return t.hexEscape(r)
	case t.flags&ASCII != 0 && strings.ContainsRune("dDsSwW", r):
		t.asciiClass(r, inClass)
	case t.flags&ASCII != 0 && !inClass && (r == 'b' || r == 'B'):
		t.asciiBoundary(r == 'b')
	case r == 'Z' && !inClass:
		t.out.WriteString(`\z`)
	case strings.ContainsRune("abfnrtvdDsSwW", r), !inClass && (r == 'A' || r == 'B'):
		t.out.WriteString(`\` + string(r))
	default:
		return fmt.Errorf(`bad escape \%c`, r)
	}
	return nil
}

func (t *translator) hexEscape(letter rune) error {
	size := 2 << strings.IndexRune("xuU", letter)
	n, err := strconv.ParseUint(t.rest[:min(size, len(t.rest))], 16, 32)
	if err != nil || len(t.rest) < size || n > unicode.MaxRune {
		return fmt.Errorf(`\%c takes %d hexadecimal digits`, letter, size)
	}
	t.rest = t.rest[size:]
	t.literal(rune(n))
	return nil
}

func (t *translator) asciiClass(letter rune, inClass bool) {
	const rest = `-\x{10ffff}`
	ranges := []string{
		"0-9", `\x00-/:` + rest,
		`\t-\r\x20`, `\x00-\x08\x0e-\x1f!` + rest,
		asciiWord, "\\x00-/:-@\\[-\\^`{" + rest,
	}[strings.IndexRune("dDsSwW", letter)]
	if !inClass {
		ranges = "[" + ranges + "]"
	}
	t.out.WriteString(ranges)
}

func (t *translator) asciiBoundary(wanted bool) {
	const word = "[" + asciiWord + "]"
	const boundary = "(?<=" + word + ")(?!" + word + ")|(?<!" + word + ")(?=" + word + "))"
	if wanted {
		t.out.WriteString("(?:" + boundary)
	} else {
		t.out.WriteString("(?!" + boundary)
	}
}

func (t *translator) literal(r rune) {
	if r < utf8.RuneSelf && !isLetter(byte(r)) {
		fmt.Fprintf(&t.out, `\x%02x`, r)
	} else {
		t.out.WriteRune(r)
	}
}

func (t *translator) take(token string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, token)
	return found
}

func (t *translator) takeRune() rune {
	r, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return r
}

func (t *translator) until(closer string) (string, error) {
	text, rest, found := strings.Cut(t.rest, closer)
	if !found {
		return "", fmt.Errorf("a '%s' is missing", closer)
	}
	t.rest = rest
	return text, nil
}

// octalEscape reads the digits after a backslash, unless they name a group.
func octalEscape(text string, inClass bool) (r rune, size int) {
	size = leading(text, "01234567", 3)
	if size == 0 || size < 3 && text[0] != '0' && !inClass {
		return 0, 0
	}
	n, _ := strconv.ParseInt(text[:size], 8, 32)
	return rune(n), size
}

// leading counts the bytes from set that text starts with, up to most.
func leading(text, set string, most int) int {
	text = text[:min(most, len(text))]
	return len(text) - len(strings.TrimLeft(text, set))
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
