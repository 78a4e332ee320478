package store_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/store/sqlite"
	"github.com/brine-project/brine/internal/value"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// suite holds any store to the same behaviour. fresh makes an empty database, and returns what opens it.
func suite(t *testing.T, fresh func(t *testing.T) (open func() store.Store)) {
	for name, test := range map[string]func(*testing.T, func() store.Store){
		"reopening": jobsAndReturnsSurviveReopening, "age": pruneKeepsAJobWithARecentReturn, "size": pruneKeepsTheLatestThatFit,
		"tokens": tokens, "audit": mastersWriteOneAuditChain,
		"journal": pagesComeInOrderOnceAndArePruned, "mine": theMineAndSteps,
		"origins": anOriginNamesOneJob, "states": theLatestStateReturnsComeEarliestFirst,
		"paging": jobsComeInPages, "minions": minions, "standings": theLatestStandingCounts, "presence": presence,
	} {
		t.Run(name, func(t *testing.T) { test(t, fresh(t)) })
	}
}

func TestSQLite(t *testing.T) {
	suite(t, func(t *testing.T) func() store.Store {
		path := filepath.Join(t.TempDir(), "odd ?#% name.db")
		return func() store.Store { return must(sqlite.Open(t.Context(), path)) }
	})
}

func jids(t *testing.T, s store.Store, from, to time.Time) (all []string) {
	for job, err := range s.Jobs(t.Context(), from, to) {
		check(t, err)
		all = append(all, job.JID)
	}
	return all
}

func jobsAndReturnsSurviveReopening(t *testing.T, open func() store.Store) {
	ctx, now := t.Context(), time.UnixMicro(1e15).UTC()
	s := open()
	job := store.Job{JID: "1", Function: "test.ping", User: "ana", Started: now, Load: value.DictOf("tgt", "*"), Minions: []string{"a", "b"}}
	if !must(s.AddJob(ctx, job)) || must(s.AddJob(ctx, job)) {
		t.Error("a job is not added exactly once")
	}
	var group sync.WaitGroup
	added := make([]bool, 200)
	for i := range added { // each minion returns twice
		group.Go(func() {
			added[i] = must(s.AddReturn(ctx, store.Return{JID: "1", Minion: fmt.Sprintf("m%02d", i/2), Function: "a\x00\xff", Retcode: 3, Received: now, Load: value.DictOf("return", value.Bytes("\xff"))}))
		})
	}
	group.Wait()
	for i := 0; i < len(added); i += 2 {
		if added[i] == added[i+1] {
			t.Errorf("minion %d: added %v", i/2, added[i:i+2])
		}
	}
	check(t, s.Close())

	s = open()
	defer s.Close()
	if got := must(s.Job(ctx, "1")); got.User != "ana" || !got.Started.Equal(now) || !value.Equal(got.Load, job.Load) || !slices.Equal(got.Minions, job.Minions) {
		t.Errorf("the job is %+v", got)
	}
	if got := must(s.Returns(ctx, "1")); len(got) != 100 || got[7].Minion != "m07" || got[7].Retcode != 3 || got[7].Load.Get("return") != value.Bytes("\xff") {
		t.Errorf("%d returns, such as %+v", len(got), got[:1])
	}
	if _, err := s.Job(ctx, "2"); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("a missing job gives %v", err)
	}
}

func theLatestStateReturnsComeEarliestFirst(t *testing.T, open func() store.Store) {
	ctx, s, start := t.Context(), open(), time.Now()
	defer s.Close()
	for i, function := range []string{"state.apply", "test.ping", "test.ping,state.sls", "estate.list", "state.highstate"} {
		must(s.AddReturn(ctx, store.Return{JID: fmt.Sprint(i), Minion: "a", Function: function, Received: start.Add(time.Duration(i) * time.Second)}))
	}
	read := func(from time.Time, limit int) (jids string) {
		for ret, err := range s.StateReturns(ctx, from, limit) {
			check(t, err)
			jids += ret.JID
		}
		return jids
	}
	if got := fmt.Sprintln(read(time.Time{}, 9), read(time.Time{}, 2), read(start.Add(4*time.Second), 9)); got != "024 24 4\n" {
		t.Errorf("got %s", got)
	}
	var ofAnyFunction string
	for ret, err := range s.ReturnsSince(ctx, start.Add(time.Second)) {
		check(t, err)
		ofAnyFunction += ret.JID
	}
	if ofAnyFunction != "1234" {
		t.Errorf("the returns since the second are %s", ofAnyFunction)
	}
}

func anOriginNamesOneJob(t *testing.T, open func() store.Store) {
	ctx, s := t.Context(), open()
	defer s.Close()
	for i, origin := range []string{"", "", "1 web", "1 db", "1 web"} {
		if added := must(s.AddJob(ctx, store.Job{JID: fmt.Sprint(i), Origin: origin})); added != (i < 4) {
			t.Errorf("job %d: added is %v", i, added)
		}
	}
	if _, err := s.JobFrom(ctx, ""); !errors.Is(err, store.ErrNotFound) || must(s.JobFrom(ctx, "1 web")) != "2" {
		t.Errorf("the wrong job, or %v", err)
	}
}

func pruneKeepsAJobWithARecentReturn(t *testing.T, open func() store.Store) {
	ctx, now := t.Context(), time.Now()
	s := open()
	defer s.Close()
	old := now.Add(-2 * time.Hour)
	for jid, times := range map[string][2]time.Time{"old": {old, old}, "long": {old, now}, "new": {now, now}} {
		must(s.AddJob(ctx, store.Job{JID: jid, Started: times[0]}))
		must(s.AddReturn(ctx, store.Return{JID: jid, Minion: "a", Received: times[1]}))
	}
	check(t, s.Prune(ctx, now.Add(-time.Hour), 0))
	if left := jids(t, s, time.Time{}, time.Time{}); !slices.Equal(left, []string{"new", "long"}) || len(must(s.Returns(ctx, "old"))) > 0 {
		t.Errorf("left: %+v", left)
	}
}

func minions(t *testing.T, open func() store.Store) {
	ctx := t.Context()
	s := open()
	defer s.Close()
	check(t, s.RaiseProtocol(ctx, "a", 3), s.RaiseProtocol(ctx, "a", 2))
	if _, err := s.MinionData(ctx, "a"); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("data that was never set gives %v", err)
	}
	for _, tier := range []string{"front", "back"} {
		check(t, s.SetMinionData(ctx, "a", store.MinionData{Grains: value.DictOf("os", "Debian"), Pillar: value.DictOf("tier", tier)}))
	}
	if got := must(s.MinionData(ctx, "a")); got.Grains.Text("os") != "Debian" || got.Pillar.Text("tier") != "back" || must(s.Protocol(ctx, "a")) != 3 {
		t.Errorf("got %+v", got)
	}
	check(t, s.RaiseProtocol(ctx, "b", 3), s.ForgetMinion(ctx, "a"))
	if ids := must(s.Minions(ctx)); !slices.Equal(ids, []string{"b"}) || must(s.Protocol(ctx, "a")) != 0 {
		t.Errorf("left: %v", ids)
	}
}

func pruneKeepsTheLatestThatFit(t *testing.T, open func() store.Store) {
	ctx, s := t.Context(), open()
	defer s.Close()
	for i := range int64(5) {
		jid, at := fmt.Sprint(i), time.UnixMicro(100+i)
		must(s.AddJob(ctx, store.Job{JID: jid, Started: at}))
		must(s.AddReturn(ctx, store.Return{JID: jid, Minion: "a", Received: at, Load: value.DictOf("return", strings.Repeat("x", 1000))}))
	}
	check(t, s.Prune(ctx, time.Time{}, 2500))
	if left := jids(t, s, time.Time{}, time.Time{}); !slices.Equal(left, []string{"4", "3"}) {
		t.Errorf("left: %v", left)
	}
}

func jobsComeInPages(t *testing.T, open func() store.Store) {
	s := open()
	defer s.Close()
	var group sync.WaitGroup
	for i := range int64(450) { // three to each instant, so that a page ends among equals
		group.Go(func() {
			must(s.AddJob(t.Context(), store.Job{JID: fmt.Sprintf("%03d", i), Started: time.UnixMicro(i / 3)}))
		})
	}
	group.Wait()
	got := jids(t, s, time.UnixMicro(1), time.UnixMicro(148))
	slices.Reverse(got)
	if len(got) != 444 || got[0] != "003" || got[443] != "446" || !slices.IsSorted(got) {
		t.Errorf("got %v", got)
	}
}

func theLatestStandingCounts(t *testing.T, open func() store.Store) {
	ctx, s := t.Context(), open()
	defer s.Close()
	check(t, s.AddStandings(ctx, "1", value.DictOf("a", 1, "b", 1)), s.AddStandings(ctx, "1", value.DictOf("b", 2)), s.AddStandings(ctx, "2", value.DictOf("a", 3)))
	if got := must(s.Standings(ctx, "1")); !value.Equal(got, value.DictOf("a", 1, "b", 2)) {
		t.Errorf("got %s", value.Repr(got))
	}
	check(t, s.Prune(ctx, time.Now().Add(time.Hour), 0))
	if got := must(s.Standings(ctx, "1")); got.Len() > 0 {
		t.Errorf("pruning left %s", value.Repr(got))
	}
}

func presence(t *testing.T, open func() store.Store) {
	ctx, s, began := t.Context(), open(), time.Now()
	defer s.Close()
	at := func(id string, connected bool, ago time.Duration) store.Presence {
		return store.Presence{Minion: id, Linked: true, Connected: connected, LastSeen: began.Add(-ago)}
	}
	check(t, s.Beat(ctx, "live", time.Hour), s.Beat(ctx, "dead", -time.Second),
		s.SetPresence(ctx, "live", at("both", true, time.Hour)), s.SetPresence(ctx, "dead", at("both", false, time.Minute)),
		s.SetPresence(ctx, "dead", at("stranded", true, time.Hour)),
		s.SetPresence(ctx, "live", at("left", false, time.Minute)), s.SetPresence(ctx, "live", at("left", true, time.Hour)))
	got := must(s.Presence(ctx))
	if !got["both"].Connected || got["left"].Connected || got["stranded"].Connected || got["stranded"].LastSeen.Before(began.Add(-time.Second)) {
		t.Errorf("got %+v", got)
	}
	check(t, s.Vacate(ctx, "live"), s.ForgetMinion(ctx, "left"))
	if got = must(s.Presence(ctx)); len(got) != 2 || got["both"].Connected || got["both"].LastSeen.Before(began.Add(-time.Second)) {
		t.Errorf("after vacating: %+v", got)
	}
}
