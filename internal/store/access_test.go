package store_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/audit"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
)

func tokens(t *testing.T, open func() store.Store) {
	ctx, s, later := t.Context(), open(), time.Now().Add(time.Hour).Truncate(time.Second)
	check(t,
		s.AddToken(ctx, store.Token{Hash: "old", Expire: time.Now().Add(-time.Second)}),
		s.AddToken(ctx, store.Token{Hash: "a", Name: "ana", Backend: "pam", Groups: []string{"ops"}, Expire: later}),
		s.AddToken(ctx, store.Token{Hash: "b", Rules: value.NewList(), Expire: later}),
		s.AddToken(ctx, store.Token{Hash: "c", Expire: later}), s.DeleteToken(ctx, "c"), s.Close())
	s = open()
	defer s.Close()
	all := must(s.Tokens(ctx))
	if len(all) != 2 || all[0].Name != "ana" || all[0].Groups[0] != "ops" || !all[0].Expire.Equal(later) || all[0].Rules != nil || all[1].Rules == nil {
		t.Errorf("got %+v", all)
	}
	for _, hash := range []string{"old", "c"} {
		if _, err := s.Token(ctx, hash); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("%s gives %v", hash, err)
		}
	}
}

func mastersWriteOneAuditChain(t *testing.T, open func() store.Store) {
	const masters, each = 3, 250
	var group sync.WaitGroup
	for m := range masters {
		s := open()
		group.Go(func() {
			defer s.Close()
			w := audit.NewWriter(s, slog.New(slog.DiscardHandler))
			for i := range each {
				if w.Add(audit.Record{User: fmt.Sprint(m, "\x00\xff", i)}); i%10 == 9 {
					if err := w.Flush(context.Background()); err != nil {
						t.Error(err)
					}
				}
			}
		})
	}
	group.Wait()
	s := open()
	defer s.Close()
	if found := must(audit.Verify(t.Context(), s, "")); len(found) != 1 || found[0].Fault != nil || found[0].Last != masters*each {
		t.Fatalf("found %+v", found)
	}
	var users []string
	for e, err := range audit.Find(t.Context(), s, audit.Query{LatestFirst: true}) {
		check(t, err)
		users = append(users, e.User)
	}
	if slices.Sort(users); len(slices.Compact(users)) != masters*each {
		t.Error("a record is missing, and another is there twice")
	}
}
