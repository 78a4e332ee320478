package packages

import (
	"cmp"
	"slices"
	"strings"
)

// apkVersion is number{.number}[letter]{_suffix[number]}[~hash][-rnumber], as apk-package(5) gives it.
type apkVersion struct {
	numbers, suffixes []string
	letter, revision  string
}

func splitAPK(text string) (v apkVersion) {
	text, v.revision, _ = strings.Cut(text, "-r")
	text, _, _ = strings.Cut(text, "~")
	parts := strings.Split(text, "_")
	numbers := strings.TrimRightFunc(parts[0], isLetter)
	v.numbers, v.letter = strings.Split(numbers, "."), parts[0][len(numbers):]
	v.suffixes = append(parts[1:], "") // the end ranks between rc and cvs
	return v
}

// CompareAPK orders two of Alpine's versions. Revisions count only when both have one.
func CompareAPK(a, b string) int {
	x, y := splitAPK(a), splitAPK(b)
	if x.revision == "" || y.revision == "" {
		x.revision, y.revision = "", ""
	}
	return cmp.Or(
		comparePart(x.numbers[0], y.numbers[0]),
		slices.CompareFunc(x.numbers[1:], y.numbers[1:], compareFractions),
		strings.Compare(x.letter, y.letter),
		slices.CompareFunc(x.suffixes, y.suffixes, compareSuffixes),
		comparePart(x.revision, y.revision),
	)
}

// compareFractions orders numbers after a dot, where a leading zero makes 1.01 older than 1.1.
func compareFractions(a, b string) int {
	if strings.HasPrefix(a, "0") || strings.HasPrefix(b, "0") {
		return strings.Compare(a, b)
	}
	return comparePart(a, b)
}

func compareSuffixes(a, b string) int {
	rank := func(suffix string) int {
		return slices.Index([]string{"alpha", "beta", "pre", "rc", "", "cvs", "svn", "git", "hg", "p"}, strings.TrimRight(suffix, "0123456789"))
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), comparePart(a, b))
}
