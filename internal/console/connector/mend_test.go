package connector

import (
	"context"
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/store/sqlite"
	"github.com/brine-project/brine/internal/value"
)

// A recent store fails a test that lists its jobs from the beginning.
type recent struct {
	store.Store
	t *testing.T
}

func (r recent) Jobs(ctx context.Context, from, to time.Time) iter.Seq2[store.Job, error] {
	if from.IsZero() {
		r.t.Error("the whole history is read")
	}
	return r.Store.Jobs(ctx, from, to)
}

func TestMendingFindsALateReturnWithoutReadingTheWholeHistory(t *testing.T) {
	const jid = "20300101000000000000"
	ctx, now := t.Context(), time.Now()
	db, err := sqlite.Open(ctx, filepath.Join(t.TempDir(), "store.db"))
	check(t, err)
	defer db.Close()
	_, err = db.AddJob(ctx, store.Job{JID: jid, Started: now.Add(-time.Hour), Load: value.DictOf("user", "root", "tgt_type", "glob")})
	check(t, err)
	for _, ret := range []store.Return{
		{JID: jid, Minion: "early", Received: now.Add(-time.Hour)},
		{JID: jid, Minion: "late", Received: now},
		{JID: recordID(jid), Minion: claimRecord, Received: now},
	} {
		_, err := db.AddReturn(ctx, ret)
		check(t, err)
	}
	m := mender{Connector: &Connector{Needs: Needs{Store: recent{db, t}}}}
	due, err := m.eventsDue(ctx, now.Add(-slack))
	check(t, err)
	if tags := slices.Collect(maps.Keys(due)); !slices.Equal(tags, []string{jobs.ReturnTag(jid, "late")}) {
		t.Errorf("the events that are due are %v", tags)
	}
}
