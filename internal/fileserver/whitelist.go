package fileserver

import (
	"slices"

	"github.com/brine-project/brine/internal/pyre"
)

// passes applies a whitelist and a blacklist, whose items are names, globs or regular expressions.
func passes(name string, whitelist, blacklist []string) bool {
	matches := func(pattern string) bool {
		if pattern == name || pyre.Fnmatch(pattern, name) {
			return true
		}
		re, err := pyre.Compile(pattern, 0, pyre.TimeoutFrom(nil))
		if err != nil {
			return false // it was meant as a glob
		}
		match, _ := re.FullMatch(name)
		return match != nil
	}
	return !slices.ContainsFunc(blacklist, matches) && (len(whitelist) == 0 || slices.ContainsFunc(whitelist, matches))
}
