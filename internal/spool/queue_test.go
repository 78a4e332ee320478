package spool

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/brine-project/brine/internal/value"
)

func TestAQueueKeepsWhatIsNotDelivered(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "queue")
	reopen := func(limit int64) *Queue {
		q, err := OpenQueue(dir, limit)
		if err != nil {
			t.Fatal(err)
		}
		return q
	}
	var want, got []value.Value
	for i := range 12 {
		if want = append(want, i); reopen(0).Push([]value.Value{i}) != nil {
			t.Fatal("cannot push")
		}
	}
	damaged, away := filepath.Join(dir, "0000000000000000012"), errors.New("away")
	if err := os.WriteFile(damaged, []byte("\xc1"), 0o600); err != nil {
		t.Fatal(err)
	}
	q := reopen(10)
	if !errors.Is(q.Push(nil), ErrFull) || !errors.Is(q.Take(func([]value.Value) error { return away }), away) {
		t.Error("a full queue took more, or a failure to deliver was not passed on")
	}
	var last error
	for q.Len() > 0 {
		last = q.Take(func(returns []value.Value) error {
			got = append(got, returns...)
			return nil
		})
	}
	if !slices.Equal(got, want) || last == nil || reopen(0).Len() != 1 || q.Push(nil) != nil {
		t.Errorf("got %v and %v, and %d files are left", got, last, reopen(0).Len())
	}
}
