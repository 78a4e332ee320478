// Package diag describes problems in what users wrote: where they are, what is
// wrong and what to try. An error stays data until it is shown.
package diag

import (
	"strconv"
	"strings"
)

// Source is a text that positions point into. It must not change once shared.
type Source struct {
	Name string // as the user knows it, such as "web/init.sls" or "/etc/salt/minion"
	Text string
}

// Line returns the text of line n, counted from 1, or "" when there is none.
func (s *Source) Line(n int) string {
	for line := range strings.Lines(s.Text) {
		if n--; n == 0 {
			return strings.TrimRight(line, "\r\n")
		}
	}
	return ""
}

// Locate makes a Source its own Locator.
func (s *Source) Locate(line, column int) Pos {
	return Pos{Source: s, Line: int32(line), Column: int32(column)}
}

// A Locator maps a place in a text, which a template may have produced, to the
// place that the user wrote. Lines and columns count from 1.
type Locator interface {
	Locate(line, column int) Pos
}

// Pos is a place in a Source. The zero Pos is unknown, and so is a zero Line or Column.
type Pos struct {
	Source       *Source
	Line, Column int32
}

// Known reports whether p names at least a file.
func (p Pos) Known() bool { return p.Source != nil }

// Or returns p when it is known, and otherwise fallback.
func (p Pos) Or(fallback Pos) Pos {
	if p.Known() {
		return p
	}
	return fallback
}

// String gives "file:line:column", without the parts that are unknown.
func (p Pos) String() string {
	if !p.Known() {
		return ""
	}
	s := p.Source.Name
	if p.Line > 0 {
		s += ":" + strconv.Itoa(int(p.Line))
		if p.Column > 0 {
			s += ":" + strconv.Itoa(int(p.Column))
		}
	}
	return s
}

// Excerpt returns the line that p points at, trimmed and cut to a readable length.
func (p Pos) Excerpt() string {
	if !p.Known() {
		return ""
	}
	const longest = 200
	text := strings.TrimSpace(p.Source.Line(int(p.Line)))
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "..."
	}
	return text
}

// Unquoted returns p without an Excerpt, for a line that may hold a secret.
func (p Pos) Unquoted() Pos {
	if p.Known() {
		p.Source = &Source{Name: p.Source.Name}
	}
	return p
}
