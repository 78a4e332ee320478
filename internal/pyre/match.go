package pyre

import (
	"slices"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"

	"github.com/brine-project/brine/internal/value"
)

// Match is one match. Group 0 is the whole of it.
type Match struct {
	re    *Regexp
	text  string
	spans []int // start and end of each group, in bytes; -1 for a group that took no part
}

// Span returns the byte offsets of group n, or -1, -1 if it took no part.
func (m *Match) Span(n int) (start, end int) { return m.spans[2*n], m.spans[2*n+1] }

// Group returns the text of group n, or "" if it took no part.
func (m *Match) Group(n int) string {
	start, end := m.Span(n)
	if start < 0 {
		return ""
	}
	return m.text[start:end]
}

// Groups is Python's m.groups(): the text of each group from 1, or None.
func (m *Match) Groups() value.Tuple {
	groups := make(value.Tuple, m.re.NumGroups())
	for i := range groups {
		if start, _ := m.Span(i + 1); start >= 0 {
			groups[i] = m.Group(i + 1)
		}
	}
	return groups
}

// GroupDict is Python's m.groupdict().
func (m *Match) GroupDict() *value.Dict {
	named := &value.Dict{}
	for i, group := range m.Groups() {
		if name := m.re.names[i+1]; name != "" {
			named.Set(name, group)
		}
	}
	return named
}

// Match matches at the start of text. Without a match the result is nil.
func (re *Regexp) Match(text string) (*Match, error) {
	return re.first(re.atStart, newSubject(text), 0)
}

// FullMatch matches the whole of text.
func (re *Regexp) FullMatch(text string) (*Match, error) {
	return re.first(re.whole, newSubject(text), 0)
}

// Search finds the first match anywhere in text.
func (re *Regexp) Search(text string) (*Match, error) {
	return re.first(re.anywhere, newSubject(text), 0)
}

// All returns the matches in order; at most limit of them, unless that is 0.
func (re *Regexp) All(text string, limit int) ([]*Match, error) {
	var matches []*Match
	s, from := newSubject(text), 0
	for from <= len(s.runes) && (limit == 0 || len(matches) < limit) {
		m, err := re.first(re.anywhere, s, from)
		if m == nil {
			return matches, err
		}
		matches = append(matches, m)
		start, end := m.Span(0)
		from = s.runeIndex(end)
		if start < end {
			continue
		}
		// After an empty match Python tries for a longer one at the same place.
		var longer *Match
		if re.mayPreferEmpty && len(matches) != limit {
			if longer, err = re.first(re.notEmpty, s, from); err != nil {
				return nil, err
			}
		}
		from++
		if longer != nil {
			matches, from = append(matches, longer), s.runeIndex(longer.spans[1])
		}
	}
	return matches, nil
}

// FindAll is re.findall: each item is the match, its only group, or a tuple of its groups.
func (re *Regexp) FindAll(text string) ([]value.Value, error) {
	matches, err := re.All(text, 0)
	found := make([]value.Value, len(matches))
	for i, m := range matches {
		if re.NumGroups() <= 1 {
			found[i] = m.Group(re.NumGroups())
			continue
		}
		groups := make(value.Tuple, re.NumGroups())
		for n := range groups {
			groups[n] = m.Group(n + 1)
		}
		found[i] = groups
	}
	return found, err
}

// Split is re.split: the text between matches, with each match's groups. A limit of 0 means none.
func (re *Regexp) Split(text string, limit int) ([]value.Value, error) {
	matches, err := re.All(text, limit)
	var parts []value.Value
	done := 0
	for _, m := range matches {
		start, end := m.Span(0)
		parts = append(append(parts, text[done:start]), m.Groups()...)
		done = end
	}
	return append(parts, text[done:]), err
}

func (re *Regexp) first(form engine, s *subject, from int) (*Match, error) {
	compiled, err := form()
	if err != nil {
		return nil, err
	}
	var m *Match
	err = compiled.FindRunesMatches(s.runes, from, func(view regexp2.MatchView) bool {
		m = &Match{re: re, text: s.text, spans: make([]int, 0, 2*len(re.names))}
		for n := range re.names {
			if index, length, ok := view.GroupRange(n); ok {
				m.spans = append(m.spans, s.byteIndex(index), s.byteIndex(index+length))
			} else {
				m.spans = append(m.spans, -1, -1)
			}
		}
		return false
	})
	if err != nil {
		return nil, re.gaveUp(err)
	}
	return m, nil
}

// subject is a text as the engine sees it. Results are cut from the original,
// so bytes that are not UTF-8 survive a substitution.
type subject struct {
	text    string
	runes   []rune
	offsets []int // of each rune and of the end; nil when each rune is one byte
}

func newSubject(text string) *subject {
	s := &subject{text: text, runes: []rune(text)}
	if len(s.runes) < len(text) {
		s.offsets = make([]int, 0, utf8.RuneCountInString(text)+1)
		for offset := range text {
			s.offsets = append(s.offsets, offset)
		}
		s.offsets = append(s.offsets, len(text))
	}
	return s
}

func (s *subject) byteIndex(runeIndex int) int {
	if s.offsets == nil {
		return runeIndex
	}
	return s.offsets[runeIndex]
}

func (s *subject) runeIndex(byteIndex int) int {
	if s.offsets == nil {
		return byteIndex
	}
	i, _ := slices.BinarySearch(s.offsets, byteIndex)
	return i
}
