package journal

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/store/sqlite"
	"github.com/brine-project/brine/internal/value"
)

// stored notes events, and returns the pages that the store then has.
func stored(t *testing.T, events ...event.Event) (pages []store.Page) {
	db, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	j := New(db, "master", func(_ context.Context, e store.Event) store.Event { return e }, slog.New(slog.DiscardHandler))
	for _, e := range events {
		j.Note(e)
	}
	if err := j.Flush(t.Context()); err != nil {
		t.Fatal(err)
	}
	for page, err := range db.Pages(t.Context(), "", time.Unix(0, 0)) {
		if err != nil {
			t.Fatal(err)
		}
		pages = append(pages, page)
	}
	return pages
}

func TestAnEventThatCannotBeStoredHoldsUpNoOther(t *testing.T) {
	deep := value.NewDict(0)
	for range 1099 { // which a message can just carry
		deep = value.DictOf("in", deep)
	}
	pages := stored(t, event.Event{Tag: "deep", Data: deep}, event.Event{Tag: "plain", Data: value.DictOf("n", 1)})
	if len(pages) != 1 || len(pages[0].Events) != 2 || !pages[0].Events[0].Data.Has("error") || pages[0].Events[1].Data.Get("n") != 1 {
		t.Errorf("stored %.300v", pages)
	}
}

func TestABurstOfLargeEventsCanBeReadAgain(t *testing.T) {
	const count = 110 // with more values among them than one message may have
	large := value.DictOf("items", value.NewList(make([]value.Value, 100_000)...))
	var events []event.Event
	for i := range count {
		events = append(events, event.Event{Tag: fmt.Sprint(i), Data: large})
	}
	seen := 0
	for _, page := range stored(t, events...) {
		for _, e := range page.Events {
			if e.Tag != fmt.Sprint(seen) || !e.Data.Has("items") {
				t.Fatalf("event %d is %s, with %q", seen, e.Tag, e.Data.Names())
			}
			seen++
		}
	}
	if seen != count {
		t.Errorf("%d events were stored", seen)
	}
}
