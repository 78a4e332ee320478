package diag

import "strings"

// MostSuggestions is how many mistakes of one kind are worth a search among all of a tree's
// names. One missing file can cause thousands, and the cost would grow with their square.
const MostSuggestions = 20

// Nearest returns the candidate that name is most likely a slip for, or "".
// A name may be one edit away, or two when it is long; case is free.
func Nearest(name string, candidates []string) string {
	const longName, longestCompared = 8, 100
	if len(name) > longestCompared {
		return ""
	}
	allowed := 1
	if len(name) >= longName {
		allowed = 2
	}
	folded, best := strings.ToLower(name), ""
	for _, candidate := range candidates {
		if gap := len(candidate) - len(name); candidate == name || gap > allowed || -gap > allowed {
			continue
		}
		if d := editDistance(folded, strings.ToLower(candidate)); d <= allowed && d < len(name) {
			best, allowed = candidate, d-1
		}
	}
	return best
}

// editDistance counts insertions, deletions, substitutions and swaps of neighbours.
func editDistance(a, b string) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		older, previous, row = previous, row, older
		row[0] = i + 1
		for j := range len(b) {
			substitute := previous[j]
			if a[i] != b[j] {
				substitute++
			}
			row[j+1] = min(substitute, previous[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
