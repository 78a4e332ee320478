package journal

import (
	"context"
	"slices"
	"time"

	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// A page is stored as one message, so it must keep within what package wire will read again. Each value takes a byte at least.
const (
	pageEvents = 1000
	pageBytes  = 4 << 20
)

// nextPage moves queued events into unsaved, unless all of them came after until.
func (j *Journal) nextPage(ctx context.Context, until time.Time) bool {
	if len(j.prepared) == 0 {
		j.prepared = j.dequeue(until)
		for i, e := range j.prepared {
			j.prepared[i] = j.prepare(ctx, e)
		}
	}
	n := 0
	for size := 0; n < len(j.prepared); n++ {
		if size += j.measure(&j.prepared[n]); size > pageBytes && n > 0 {
			break
		}
	}
	if n == 0 {
		return false
	}
	j.last = time.UnixMicro(max(time.Now().UnixMicro(), j.last.UnixMicro()+1))
	j.unsaved = &store.Page{At: j.last, Master: j.master, Events: slices.Clone(j.prepared[:n])}
	j.prepared = slices.Delete(j.prepared, 0, n)
	return true
}

func (j *Journal) dequeue(until time.Time) []store.Event {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.queue) == 0 || j.queue[0].At.After(until) {
		return nil
	}
	n := min(len(j.queue), pageEvents)
	taken := j.queue[:n:n]
	if j.queue = j.queue[n:]; len(j.queue) == 0 {
		j.queue = nil
	}
	return taken
}

// measure returns an event's size. One that no page could hold loses its data, or it would hold up all that follow.
func (j *Journal) measure(e *store.Event) int {
	packed, err := wire.Marshal(value.NewList(e.Fields()))
	if err == nil && len(packed) > pageBytes {
		_, err = wire.Unmarshal(packed)
	}
	if err != nil {
		j.log.Error("An event is stored without its data", "tag", e.Tag, "reason", err)
		e.Data = value.DictOf("error", "its data cannot be stored: "+err.Error(), "_stamp", e.Data.Text("_stamp"))
		return len(e.Tag)
	}
	return len(packed)
}
