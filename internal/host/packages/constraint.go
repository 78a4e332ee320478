package packages

import (
	"path"
	"slices"
	"strings"
)

// Constraint says which versions will do: "1.2-3", a glob such as "1.*", or
// comparisons between commas, such as ">=1.2,<2". The zero Constraint takes any.
type Constraint struct {
	Text        string
	OrNewer     bool  // a bare version is a minimum
	IgnoreEpoch *bool // by default, when the constraint names none
}

// Exact returns the one version that c names, if it names just one.
func (c Constraint) Exact() (string, bool) {
	version := strings.TrimLeft(c.Text, "= ")
	return version, version != "" && !strings.ContainsAny(version, "<>!*?[") && len(c.clauses()) == 1
}

// clauses cuts the text at its commas, but not at one that is followed at once by a bare word or number.
// That is a part of a version, as in FreeBSD's 1.24.0,3.
func (c Constraint) clauses() (clauses []string) {
	for part := range strings.SplitSeq(c.Text, ",") {
		if last := len(clauses) - 1; last >= 0 && part != "" && !strings.ContainsAny(part, "<>=!*?[ ") {
			clauses[last] += "," + part
		} else {
			clauses = append(clauses, part)
		}
	}
	return clauses
}

// Allows reports whether version satisfies c, in the order that compare gives.
func (c Constraint) Allows(version string, compare func(a, b string) int) bool {
	for _, clause := range c.clauses() {
		clause = strings.TrimSpace(clause)
		wanted := strings.TrimLeft(clause, "<>=! ")
		if wanted != "" && !c.holds(version, strings.TrimSpace(strings.TrimSuffix(clause, wanted)), wanted, compare) {
			return false
		}
	}
	return true
}

func (c Constraint) holds(version, operator, wanted string, compare func(a, b string) int) bool {
	if c.IgnoreEpoch == nil && !strings.Contains(wanted, ":") || c.IgnoreEpoch != nil && *c.IgnoreEpoch {
		version, wanted = WithoutEpoch(version), WithoutEpoch(wanted)
	}
	order := compare(version, wanted)
	if matched, _ := path.Match(wanted, version); matched { // a malformed glob matches nothing
		order = 0
	}
	switch operator {
	case "", "=", "==":
		return order == 0 || c.OrNewer && order > 0
	case "!=":
		return order != 0
	case "<", "<<":
		return order < 0
	case "<=":
		return order <= 0
	case ">", ">>":
		return order > 0
	case ">=":
		return order >= 0
	}
	return false
}

// Best returns the version on offer to install for c, or "". With OrNewer, the
// version that is named is preferred all the same.
func (c Constraint) Best(offer Offer, compare func(a, b string) int) string {
	if c.OrNewer {
		if best := (Constraint{Text: c.Text, IgnoreEpoch: c.IgnoreEpoch}).Best(offer, compare); best != "" {
			return best
		}
	}
	allowed := slices.DeleteFunc(slices.Clone(offer.Versions), func(v string) bool { return !c.Allows(v, compare) })
	if len(allowed) == 0 {
		return ""
	}
	return slices.MaxFunc(allowed, compare)
}

// WithoutEpoch takes "2:" off the front of a version.
func WithoutEpoch(version string) string { return version[strings.IndexByte(version, ':')+1:] }
