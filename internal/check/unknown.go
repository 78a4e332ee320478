package check

import (
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

// An unknown value is a word, so that it passes through text, YAML and merges unharmed, and is
// still to be seen in the compiled states. Each has its own number, as two need not be equal.
const (
	unknownStart = "zqunknown"
	unknownEnd   = "qz"
	// openKey, in a mapping, stands for keys that are not known.
	openKey = unknownStart + "0" + unknownEnd
)

func unknownWord(number int) string { return unknownStart + strconv.Itoa(number) + unknownEnd }

func hasUnknown(text string) bool { return strings.Contains(text, unknownStart) }

// isUnknown takes text of several lines for known even with an unknown word in it: that is a document with a gap.
func isUnknown(v value.Value) bool {
	text, ok := v.(string)
	return ok && hasUnknown(text) && !strings.Contains(strings.TrimSpace(text), "\n")
}

// holdsUnknown looks into lists and mappings, as far as depth.
func holdsUnknown(v value.Value, depth int) bool {
	if text, ok := v.(string); ok || depth == 0 {
		return hasUnknown(text)
	}
	mapping, _ := v.(*value.Dict)
	for key, item := range mapping.All() {
		if isUnknown(key) || holdsUnknown(item, depth-1) {
			return true
		}
	}
	items, _ := value.Sequence(v)
	return slices.ContainsFunc(items, func(item value.Value) bool { return holdsUnknown(item, depth-1) })
}

func leaveOpen(d *value.Dict) *value.Dict {
	d.Set(openKey, openKey)
	return d
}

// replaceUnknown puts with in the place of each unknown word.
func replaceUnknown(text, with string) string {
	parts := strings.Split(text, unknownStart)
	for i := 1; i < len(parts); i++ {
		parts[i] = strings.TrimPrefix(strings.TrimLeft(parts[i], "0123456789"), unknownEnd)
	}
	return strings.Join(parts, with)
}

// mayBe reports whether text, which has unknown words in it, could turn out to be other.
func mayBe(text, other string) bool {
	return pyre.Fnmatch(replaceUnknown(strings.ReplaceAll(text, "[", "[[]"), "*"), other)
}
