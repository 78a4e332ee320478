package store_test

import (
	"testing"
	"time"

	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
)

func pagesComeInOrderOnceAndArePruned(t *testing.T, open func() store.Store) {
	ctx, s, start := t.Context(), open(), time.UnixMicro(1e15).UTC()
	defer s.Close()
	for i := range 100 { // two masters at the same instants, and each page twice
		at := start.Add(time.Duration(i/4) * time.Second)
		check(t, s.AddPage(ctx, store.Page{At: at, Master: []string{"a", "b"}[i%2], Events: []store.Event{{At: at, Tag: "t", Data: value.DictOf("n", i/4)}}}))
	}
	count := func(master string, after time.Time) (n int) {
		for page, err := range s.Pages(ctx, master, after) {
			check(t, err)
			if e := page.Events[0]; page.At.Before(after) || !e.At.Equal(page.At) || e.Data.Get("n") != int(page.At.Sub(start).Seconds()) {
				t.Errorf("after %v came %v", after, page)
			}
			n, after = n+1, page.At
		}
		return n
	}
	if all, own := count("", time.Time{}), count("b", start); all != 50 || own != 24 {
		t.Errorf("there are %d pages, and %d of b's after the first", all, own)
	}
	check(t, s.SetBookmark(ctx, "r", time.Now()), s.SetBookmark(ctx, "r", start), s.Prune(ctx, start.Add(20*time.Second), 0))
	if left := count("", time.Time{}); left != 10 || !must(s.Bookmark(ctx, "r")).Equal(start) {
		t.Errorf("%d pages are left, and the bookmark is %v", left, must(s.Bookmark(ctx, "r")))
	}
}

func theMineAndSteps(t *testing.T, open func() store.Store) {
	ctx, s := t.Context(), open()
	defer s.Close()
	check(t, s.Share(ctx, "b", value.DictOf("ip", 1, "os", nil)), s.Share(ctx, "a", value.DictOf("ip", 2)), s.Share(ctx, "c", value.DictOf("ip", 0)),
		s.Share(ctx, "b", value.DictOf("ip", 3, "key", 4)), s.Withdraw(ctx, "b", "key"), s.ForgetMinion(ctx, "c"),
		s.AddStep(ctx, "1", "z", value.DictOf("result", true)), s.AddStep(ctx, "1", "a", value.DictOf("result", nil)))
	got := value.Repr(value.NewList(must(s.SharedAs(ctx, "ip")), must(s.SharedBy(ctx, "b")), must(s.Steps(ctx, "1"))))
	if got != "[{'a': 2, 'b': 3}, {'ip': 3, 'os': None}, {'z': {'result': True}, 'a': {'result': None}}]" {
		t.Error(got)
	}
}
