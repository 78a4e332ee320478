package git

import (
	"slices"
)

// Named returns the remotes that have one of some names or URLs, or all if none is given.
func Named(remotes []*Remote, names []string) []*Remote {
	return slices.DeleteFunc(slices.Clone(remotes), func(r *Remote) bool {
		return len(names) > 0 && !slices.Contains(names, r.Label()) && !slices.Contains(names, r.URL)
	})
}
