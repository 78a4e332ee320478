package git

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/modules/git"
	"github.com/brine-project/brine/internal/pyre"
)

// pruneClashes deletes the copies of branches that the remote has dropped, where they are in the way of others: git cannot
// hold both a and a/b. The rest stay, as under Salt; fetch --prune would take them, and local tags too.
func (t *tracking) pruneClashes(ctx context.Context, into, glob string) {
	const from = "refs/heads/"
	listing, _ := t.ask(ctx, "show-ref")
	folders := map[string]bool{}
	fetched := func(ref string) bool {
		name, under := strings.CutPrefix(ref, from)
		return under && t.theirs[ref] != "" && pyre.Fnmatch(glob, name)
	}
	for ref := range t.theirs {
		if fetched(ref) {
			for _, folder := range foldersOf(ref) {
				folders[folder] = true
			}
		}
	}
	for _, ref := range slices.Sorted(maps.Keys(git.ParseRefs(listing))) {
		name, copied := strings.CutPrefix(ref, into)
		switch original := from + name; {
		case t.err != nil || !copied || !folders[original] && !slices.ContainsFunc(foldersOf(original), fetched):
		case t.Bare && !t.Mirror && !t.ForceFetch: // it may have been pushed here
			t.err = fmt.Errorf("the branch '%s' is in the way of one of the remote's; set force_fetch to True to delete it", name)
		default:
			t.run(ctx, "update-ref", "--no-deref", "-d", ref)
		}
	}
}

func foldersOf(ref string) (folders []string) {
	for strings.Count(ref, "/") > 1 {
		ref = path.Dir(ref)
		folders = append(folders, ref)
	}
	return folders
}
