package files

import (
	"path/filepath"
	"slices"
	"strings"
)

// Glob lists the paths on disk that match, as Python's glob does: "[!a]" negates,
// and a name that begins with a dot is matched only by a pattern that does.
func Glob(pattern string) ([]string, error) {
	matches, err := filepath.Glob(strings.ReplaceAll(pattern, "[!", "[^"))
	return slices.DeleteFunc(matches, func(match string) bool { return unmasksHidden(filepath.Clean(pattern), filepath.Clean(match)) }), err
}

func unmasksHidden(pattern, match string) bool {
	for ; pattern != filepath.Dir(pattern); pattern, match = filepath.Dir(pattern), filepath.Dir(match) {
		if strings.HasPrefix(filepath.Base(match), ".") && !strings.HasPrefix(filepath.Base(pattern), ".") {
			return true
		}
	}
	return false
}
