package lock_test

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/brine-project/brine/internal/host/lock"
)

func TestOneHolderAtATime(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "lock")
	for _, holder := range []string{"the first holder", "second"} {
		release, err := lock.Try(path, holder)
		if err != nil {
			t.Fatal(err)
		}
		_, err = lock.Try(path, "another")
		if held, ok := errors.AsType[*lock.HeldError](err); !ok || held.Holder != holder {
			t.Errorf("got %v, want to hear of %s", err, holder)
		}
		release()
	}
}
