package vault

import (
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/value"
)

// mostExpansions bounds what a minion's lists of grains can multiply to.
const mostExpansions = 1000

// Expand fills in {minion}, {grains[a][b]} and {pillar[a][b]}. A list gives a
// result for each item, and a key that is missing gives none. Values are never read as patterns.
func Expand(pattern string, m Minion) ([]string, error) {
	before, rest, found := strings.Cut(pattern, "{")
	if !found {
		return []string{pattern}, nil
	}
	field, after, closed := strings.Cut(rest, "}")
	keys := strings.Split(strings.ReplaceAll(field, "]", ""), "[")
	v, known := value.DictOf("minion", m.ID, "grains", m.Grains.Clone(), "pillar", m.Pillar.Clone()).Lookup(keys[0])
	if !closed || !known {
		return nil, fmt.Errorf("'{%s' in a pattern for Vault must be {minion}, {grains[KEY]} or {pillar[KEY]}", rest)
	}
	for _, key := range keys[1:] {
		v, _ = value.Child(v, key)
	}
	tails, err := Expand(after, m)
	items := value.Listed(v)
	if len(items)*len(tails) > mostExpansions {
		return nil, fmt.Errorf("the pattern '%s' for Vault gives more than %d names", pattern, mostExpansions)
	}
	var all []string
	for _, item := range items {
		for _, tail := range tails {
			all = append(all, before+value.Str(item)+tail)
		}
	}
	return all, err
}
