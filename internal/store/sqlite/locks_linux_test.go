package sqlite

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/brine-project/brine/internal/store"
)

// Without that lock, another process that closes the store takes itself for the last, and deletes the log.
func TestOpeningAStoreAgainLeavesItLocked(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	first := must(Open(t.Context(), path))
	defer first.Close()
	must(first.AddJob(t.Context(), store.Job{JID: "1"}))
	check(t, must(Open(t.Context(), path)).Close())

	file := must(os.Open(path))
	defer file.Close()
	held := unix.Flock_t{Type: unix.F_WRLCK}
	check(t, unix.FcntlFlock(file.Fd(), unix.F_OFD_GETLK, &held))
	if held.Type == unix.F_UNLCK {
		t.Error("the file is not locked")
	}
}
