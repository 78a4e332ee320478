package pki

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestAListingMissesNoChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		keys := Registry{Dir: t.TempDir()}
		folder, listing := filepath.Join(keys.Dir, string(Accepted)), keys.Listing(Accepted)
		// dated stands for a file system whose clock reads second.
		dated := func(second int64) error { return os.Chtimes(folder, time.Time{}, time.Unix(second, 0)) }
		expect := func(after error, want ...string) []string {
			t.Helper()
			ids, err := listing.IDs()
			if err = errors.Join(after, err); err != nil || !slices.Equal(ids, want) {
				t.Fatalf("got %v, %v, want %v", ids, err, want)
			}
			return ids
		}
		expect(nil)
		expect(errors.Join(keys.Prepare(), keys.Write(Accepted, "a", ""), dated(1)), "a")
		expect(errors.Join(keys.Write(Accepted, "b", ""), dated(1)), "a", "b")
		time.Sleep(2 * coarsestTick)
		if first, again := expect(nil, "a", "b"), expect(nil, "a", "b"); &first[0] != &again[0] {
			t.Error("a folder at rest was read again")
		}
		expect(errors.Join(keys.Delete(Accepted, "a"), dated(7)), "b")
	})
}
