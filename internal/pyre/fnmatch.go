package pyre

import (
	"strings"
	"unicode/utf8"
)

// Fnmatch is Python's fnmatchcase: * and ? match any character, '/' included,
// [abc] and [!abc] match a set, and a backslash is ordinary.
func Fnmatch(pattern, name string) bool {
	// Only the latest star is ever revisited, so no pattern takes exponential time.
	var afterStar, unmatched string
	starred := false
	for name != "" {
		if strings.HasPrefix(pattern, "*") {
			pattern = pattern[1:]
			starred, afterStar, unmatched = true, pattern, name
			continue
		}
		r, size := utf8.DecodeRuneInString(name)
		if rest, ok := matchOne(pattern, r); ok {
			pattern, name = rest, name[size:]
			continue
		}
		if !starred {
			return false
		}
		_, size = utf8.DecodeRuneInString(unmatched)
		unmatched = unmatched[size:]
		pattern, name = afterStar, unmatched
	}
	return strings.Trim(pattern, "*") == ""
}

// matchOne matches r against the first element of pattern, and returns the other elements.
func matchOne(pattern string, r rune) (rest string, ok bool) {
	if set, isSet := strings.CutPrefix(pattern, "["); isSet {
		set, negated := strings.CutPrefix(set, "!")
		if end := strings.IndexByte(set[min(1, len(set)):], ']') + 1; end > 0 { // a first ']' is a member
			return set[end+1:], inSet([]rune(set[:end]), r) != negated
		}
	}
	first, size := utf8.DecodeRuneInString(pattern)
	return pattern[size:], size > 0 && (first == '?' || first == r)
}

func inSet(set []rune, r rune) bool {
	for i := 0; i < len(set); i++ {
		low, high := set[i], set[i]
		if i+2 < len(set) && set[i+1] == '-' {
			i += 2
			high = set[i]
		}
		if low <= r && r <= high {
			return true
		}
	}
	return false
}
