package pyre

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// Sub is re.subn: it replaces the first limit matches, or all if that is 0, and
// counts them. The replacement may hold \1, \g<name> and escapes such as \n.
func (re *Regexp) Sub(replacement, text string, limit int) (string, int, error) {
	pieces, err := re.parseReplacement(replacement)
	if err != nil {
		return "", 0, diag.Errorf(diag.Argument, diag.Pos{}, "invalid replacement %s: %w", value.Repr(replacement), err).
			WithHint("double a backslash that is meant literally")
	}
	return re.SubFunc(text, limit, func(m *Match) string {
		var b strings.Builder
		for _, p := range pieces {
			if b.WriteString(p.text); p.group >= 0 {
				b.WriteString(m.Group(p.group))
			}
		}
		return b.String()
	})
}

// SubFunc is Sub with a function that gives each replacement.
func (re *Regexp) SubFunc(text string, limit int, replace func(*Match) string) (string, int, error) {
	matches, err := re.All(text, limit)
	if err != nil || len(matches) == 0 {
		return text, 0, err
	}
	var b strings.Builder
	done := 0
	for _, m := range matches {
		start, end := m.Span(0)
		b.WriteString(text[done:start])
		b.WriteString(replace(m))
		done = end
	}
	b.WriteString(text[done:])
	return b.String(), len(matches), nil
}

// piece is literal text, then a group unless that is negative.
type piece struct {
	text  string
	group int
}

func (re *Regexp) parseReplacement(rest string) ([]piece, error) {
	var pieces []piece
	for {
		before, after, found := strings.Cut(rest, `\`)
		if !found {
			return append(pieces, piece{before, -1}), nil
		}
		p, size, err := re.replacementEscape(after)
		if err != nil {
			return nil, err
		}
		pieces, rest = append(pieces, piece{before + p.text, p.group}), after[size:]
	}
}

// replacementEscape reads what follows a backslash, and returns how much of it was used.
func (re *Regexp) replacementEscape(rest string) (piece, int, error) {
	if rest == "" {
		return piece{}, 0, errLoneBackslash
	}
	if r, size := octalEscape(rest, false); size > 0 {
		return piece{string(r), -1}, size, nil
	}
	if i := strings.IndexByte(`abfnrtv\`, rest[0]); i >= 0 {
		return piece{"\a\b\f\n\r\t\v\\"[i : i+1], -1}, 1, nil
	}
	if name, _, closed := strings.Cut(rest, ">"); closed && strings.HasPrefix(name, "g<") {
		group, err := groupNumber(re.names, name[2:])
		return piece{"", group}, len(name) + 1, err
	}
	if size := leading(rest, decimalDigits, 2); size > 0 {
		group, err := groupNumber(re.names, rest[:size])
		return piece{"", group}, size, err
	}
	if isLetter(rest[0]) {
		return piece{}, 0, fmt.Errorf(`bad escape \%c`, rest[0])
	}
	return piece{`\`, -1}, 0, nil
}

func groupNumber(names []string, reference string) (int, error) {
	n, err := strconv.Atoi(reference)
	if err != nil {
		n = slices.Index(names, reference)
	}
	if reference == "" || n < 0 || n >= len(names) {
		return 0, fmt.Errorf("there is no group %s", reference)
	}
	return n, nil
}
