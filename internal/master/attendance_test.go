package master

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/store"
)

type fickleStore struct {
	fault   error
	written []store.Presence
}

func (s *fickleStore) SetPresence(_ context.Context, _ string, p store.Presence) error {
	if s.fault == nil {
		s.written = append(s.written, p)
	}
	return s.fault
}

func TestTheLatestPresenceIsStoredOnceTheStoreIsBack(t *testing.T) {
	db := &fickleStore{fault: errors.New("cut off")}
	a := &attendance{db: db, log: slog.New(slog.DiscardHandler), missed: map[string]store.Presence{}}
	back := store.Presence{Minion: "web1", Connected: true, LastSeen: time.Unix(2, 0)}
	a.record(back)
	a.record(store.Presence{Minion: "web1", LastSeen: time.Unix(1, 0)})
	a.catchUp(t.Context())
	db.fault = nil
	a.catchUp(t.Context())
	a.catchUp(t.Context())
	if !slices.Equal(db.written, []store.Presence{back}) {
		t.Errorf("the store was given %v", db.written)
	}
}
