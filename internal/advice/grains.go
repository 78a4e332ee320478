package advice

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/brine-project/brine/internal/history"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
)

// A Split is the grain that best tells the minions on which a state last failed from those on which it last passed.
type Split struct {
	history.State
	Grain string   // as salt -G takes it
	Alike []string // some other grains that the very same minions have
	// Of so many minions that fail and that pass, so many have the grain.
	Failing, FailingWith, Passing, PassingWith int
	// Chance bounds the probability that some grain would split them so well by luck: it is
	// the p of Fisher's exact test, times the number of ways in which the grains split the minions.
	Chance float64
}

const (
	mostAlike  = 5
	grainDepth = 3
)

// splits looks into the states that fail on most minions.
func (ts tallies) splits(ctx context.Context, db history.Store, top int) ([]Split, error) {
	var mixed []Split
	for state, t := range ts {
		s := Split{State: state}
		for _, minion := range t.minions {
			if minion.failing {
				s.Failing++
			}
		}
		if s.Passing = len(t.minions) - s.Failing; s.Failing > 1 && s.Passing > 0 { // one minion differs from the rest in many ways
			mixed = append(mixed, s)
		}
	}
	slices.SortFunc(mixed, func(a, b Split) int { return cmp.Or(b.Failing-a.Failing, a.Compare(b.State)) })
	grains := map[string][]string{}
	var found []Split
	for _, s := range first(top, mixed) {
		minions := ts[s.State].minions
		for id := range minions {
			if _, read := grains[id]; read {
				continue
			}
			data, err := db.MinionData(ctx, id)
			if err != nil && !errors.Is(err, store.ErrNotFound) {
				return nil, err
			}
			grains[id] = slices.Compact(slices.Sorted(slices.Values(flatten("", data.Grains, grainDepth))))
		}
		if s = bestSplit(s.State, minions, grains); s.Grain != "" {
			found = append(found, s)
		}
	}
	return found, nil
}

// flatten lists grains as NAME:VALUE, with one entry for each item of a list.
func flatten(prefix string, v value.Value, depth int) (flat []string) {
	switch v := v.(type) {
	case *value.Dict:
		for name, inner := range v.All() {
			if depth > 0 {
				flat = append(flat, flatten(prefix+value.Str(name)+":", inner, depth-1)...)
			}
		}
	case *value.List:
		for _, item := range v.Items {
			flat = append(flat, flatten(prefix, item, 0)...)
		}
	default:
		flat = append(flat, history.Clip(prefix+value.Str(v)))
	}
	return flat
}

func bestSplit(state history.State, minions map[string]standing, grains map[string][]string) Split {
	whole, holders := Split{State: state}, map[string][]string{}
	for _, id := range slices.Sorted(maps.Keys(minions)) {
		switch {
		case len(grains[id]) == 0: // unknown, which is not the same as lacking a grain
		case minions[id].failing:
			whole.Failing++
		default:
			whole.Passing++
		}
		for _, grain := range grains[id] {
			holders[grain] = append(holders[grain], id)
		}
	}
	best, ways := Split{Chance: 1}, map[string]bool{}
	for _, grain := range slices.Sorted(maps.Keys(holders)) {
		ids := holders[grain]
		if len(ids) == 1 || len(ids) == whole.Failing+whole.Passing { // it names a minion, or tells none apart
			continue
		}
		ways[value.Repr(value.Strings(ids))] = true
		s := whole
		for _, id := range ids {
			if minions[id].failing {
				s.FailingWith++
			}
		}
		s.Grain, s.PassingWith = grain, len(ids)-s.FailingWith
		switch s.Chance = s.fisher(); {
		case slices.Equal(ids, holders[best.Grain]):
			best.Alike = first(mostAlike, append(best.Alike, grain))
		case s.better(best):
			best = s
		}
	}
	best.Chance = min(1, best.Chance*float64(len(ways)))
	return best
}

// better prefers, of two splits that are as sharp, the grain that the failing minions have to the one that they lack.
func (s Split) better(other Split) bool {
	if math.Abs(s.Chance-other.Chance) <= other.Chance*rounding {
		return other.Grain != "" && s.FailingWith > other.FailingWith
	}
	return s.Chance < other.Chance
}

// rounding is the relative error up to which two probabilities count as equal.
const rounding = 1e-7

// fisher returns the two-sided p: the probability of all draws of the grain's holders that are no likelier than this one.
func (s Split) fisher() (p float64) {
	holders := s.FailingWith + s.PassingWith
	draws := logChoose(s.Failing+s.Passing, holders)
	probability := func(failing int) float64 {
		return math.Exp(logChoose(s.Failing, failing) + logChoose(s.Passing, holders-failing) - draws)
	}
	seen := probability(s.FailingWith)
	for failing := max(0, holders-s.Passing); failing <= min(holders, s.Failing); failing++ {
		if other := probability(failing); other <= seen*(1+rounding) {
			p += other
		}
	}
	return p
}

func logChoose(n, k int) float64 {
	logFactorial := func(n int) float64 {
		log, _ := math.Lgamma(float64(n + 1))
		return log
	}
	return logFactorial(n) - logFactorial(k) - logFactorial(n-k)
}
