package pyre

import (
	"time"
)

// GlobOrRegexp returns a test for the texts that a pattern matches whole, as a glob or as a regular expression.
func GlobOrRegexp(pattern string) func(text string) bool {
	re, err := Compile(pattern, 0, time.Second)
	return func(text string) bool {
		if matched := Fnmatch(pattern, text); matched || err != nil {
			return matched
		}
		match, _ := re.FullMatch(text) // one that takes too long does not match
		return match != nil
	}
}
