package top

import (
	"cmp"
	"errors"
	"slices"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/target"
)

// Merged joins sections with the same environment. A repeated expression
// replaces the earlier one or, with combine, adds its files to it.
func (f File) Merged(combine bool) File {
	var merged File
	places := map[[2]string]int{}
	for _, section := range f {
		n := slices.IndexFunc(merged, func(s Section) bool { return s.Env == section.Env })
		if n < 0 {
			n, merged = len(merged), append(merged, Section{Env: section.Env})
		}
		for _, t := range section.Targets {
			targets, key := merged[n].Targets, [2]string{section.Env, t.Expression}
			i, repeated := places[key]
			switch {
			case !repeated:
				places[key], merged[n].Targets = len(targets), append(targets, t)
			case combine:
				t.Kind, t.SLS = cmp.Or(t.Kind, targets[i].Kind), Unique(slices.Concat(targets[i].SLS, t.SLS))
				fallthrough
			default:
				targets[i] = t
			}
		}
	}
	return merged
}

// Match returns the files for a minion, with each environment's together and in the order listed.
func (f File) Match(minion target.Minion, options target.Options) ([]Ref, error) {
	var refs []Ref
	var errs []error
	var visit func([]Target)
	visit = func(targets []Target) {
		for _, t := range targets {
			matcher, err := target.Compile(cmp.Or(t.Kind, "compound"), t.Expression, options)
			if err != nil {
				errs = append(errs, diag.At(diag.Compile, t.Pos, err))
			} else if matcher.Matches(minion) {
				refs = append(refs, t.SLS...)
				visit(t.Subfilters)
			}
		}
	}
	for _, section := range f {
		visit(section.Targets)
	}
	return Grouped(refs), errors.Join(errs...)
}

// Grouped brings each environment's refs together, where its first one stands.
func Grouped(refs []Ref) []Ref {
	rank := map[string]int{}
	for _, ref := range refs {
		if _, seen := rank[ref.Env]; !seen {
			rank[ref.Env] = len(rank)
		}
	}
	slices.SortStableFunc(refs, func(a, b Ref) int { return rank[a.Env] - rank[b.Env] })
	return refs
}

// Unique drops each ref that repeats an earlier one.
func Unique(refs []Ref) []Ref {
	seen := map[[2]string]bool{}
	return slices.DeleteFunc(refs, func(ref Ref) bool {
		key := [2]string{ref.Env, ref.Name}
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}
