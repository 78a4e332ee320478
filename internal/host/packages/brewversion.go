package packages

import (
	"cmp"
	"strings"
)

// CompareBrew orders two of Homebrew's versions, VERSION[_REVISION]. A build of HEAD is newer than any release.
func CompareBrew(a, b string) int {
	aVersion, aRevision := splitBrew(a)
	bVersion, bRevision := splitBrew(b)
	head := func(version string) int { return strings.Count(version, "HEAD") }
	return cmp.Or(cmp.Compare(head(a), head(b)), compareSegments(aVersion, bVersion), comparePart(aRevision, bRevision))
}

// splitBrew marks the words that come before a release, as rpm does with a tilde.
func splitBrew(text string) (version, revision string) {
	version = text
	if cut := strings.LastIndexByte(text, '_'); cut >= 0 && strings.Trim(text[cut+1:], "0123456789") == "" {
		version, revision = text[:cut], text[cut+1:]
	}
	return strings.NewReplacer("alpha", "~a", "beta", "~b", "pre", "~p", "rc", "~r").Replace(strings.ToLower(version)), revision
}
