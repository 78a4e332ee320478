package lock_test

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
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
		if held, ok := errors.AsType[*lock.HeldError](lock.Peek(path)); !ok || held.Holder != holder {
			t.Errorf("a peek did not find %s", holder)
		}
		release()
		if err := lock.Peek(path); err != nil {
			t.Errorf("a peek after the release: %v", err)
		}
	}
}

func TestPeekingRefusesNobody(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	ctx, stop := context.WithCancel(t.Context())
	var peeking sync.WaitGroup
	defer peeking.Wait()
	defer stop()
	peeking.Go(func() {
		for ctx.Err() == nil {
			_ = lock.Peek(path)
		}
	})
	for range 500 {
		release, err := lock.Try(path, "the only holder")
		if err != nil {
			t.Fatal(err)
		}
		release()
	}
}
