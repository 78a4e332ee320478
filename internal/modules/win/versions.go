package win

import (
	"cmp"
	"strings"

	"github.com/brine-project/brine/internal/host/packages"
)

// latest is the version of a package whose definition always installs the newest.
const latest = "latest"

// CompareVersions orders versions by their numbers. Zeros at the end do not count, and a prerelease comes before its release.
func CompareVersions(a, b string) int {
	if (a == latest) != (b == latest) {
		return map[bool]int{true: 1, false: -1}[a == latest]
	}
	split := func(version string) (release, prerelease string) {
		release, prerelease, _ = strings.Cut(version, "-")
		for strings.HasSuffix(release, ".0") {
			release = strings.TrimSuffix(release, ".0")
		}
		if prerelease != "" {
			prerelease = "~" + prerelease
		}
		return release, "1" + prerelease
	}
	aRelease, aRest := split(a)
	bRelease, bRest := split(b)
	return cmp.Or(packages.CompareRPM(aRelease, bRelease), packages.CompareRPM(aRest, bRest))
}
