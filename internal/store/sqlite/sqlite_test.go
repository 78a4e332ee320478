package sqlite

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/store"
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

func TestJobsAndReturnsSurviveReopening(t *testing.T) {
	ctx, path, now := t.Context(), filepath.Join(t.TempDir(), "odd ?#% name.db"), time.UnixMicro(1e15).UTC()
	s := must(Open(ctx, path))
	job := store.Job{JID: "1", Function: "test.ping", User: "ana", Started: now, Load: value.DictOf("tgt", "*"), Minions: []string{"a", "b"}}
	if !must(s.AddJob(ctx, job)) || must(s.AddJob(ctx, job)) {
		t.Error("a job is not added exactly once")
	}
	var group sync.WaitGroup
	added := make([]bool, 200)
	for i := range added { // each minion returns twice
		group.Go(func() {
			added[i] = must(s.AddReturn(ctx, store.Return{JID: "1", Minion: fmt.Sprintf("m%02d", i/2), Retcode: 3, Received: now, Load: value.DictOf("return", value.Bytes("\xff"))}))
		})
	}
	group.Wait()
	for i := 0; i < len(added); i += 2 {
		if added[i] == added[i+1] {
			t.Errorf("minion %d: added %v", i/2, added[i:i+2])
		}
	}
	check(t, s.Close())

	s = must(Open(ctx, path))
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
	for _, name := range []string{path, path + "-wal"} {
		if mode := must(os.Stat(name)).Mode().Perm(); mode != 0o600 {
			t.Errorf("%s has mode %v", name, mode)
		}
	}
}

func TestPruneKeepsAJobWithARecentReturn(t *testing.T) {
	ctx, now := t.Context(), time.Now()
	s := must(Open(ctx, filepath.Join(t.TempDir(), "db")))
	defer s.Close()
	old := now.Add(-2 * time.Hour)
	for jid, times := range map[string][2]time.Time{"old": {old, old}, "long": {old, now}, "new": {now, now}} {
		must(s.AddJob(ctx, store.Job{JID: jid, Started: times[0]}))
		must(s.AddReturn(ctx, store.Return{JID: jid, Minion: "a", Received: times[1]}))
	}
	check(t, s.Prune(ctx, now.Add(-time.Hour)))
	if left := must(s.Jobs(ctx, 10)); len(left) != 2 || left[0].JID != "new" || left[1].JID != "long" || len(must(s.Returns(ctx, "old"))) > 0 {
		t.Errorf("left: %+v", left)
	}
}

func TestMinions(t *testing.T) {
	ctx := t.Context()
	s := must(Open(ctx, filepath.Join(t.TempDir(), "db")))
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

func TestMigrations(t *testing.T) {
	ctx, path := t.Context(), filepath.Join(t.TempDir(), "db")
	s := must(Open(ctx, path))
	must(s.AddJob(ctx, store.Job{JID: "kept"}))
	later := append(migrations(), "ALTER TABLE jobs ADD COLUMN later TEXT")
	if err := migrate(ctx, s.db, append(later, "NONSENSE")); err == nil {
		t.Error("a faulty step passed")
	}
	check(t, migrate(ctx, s.db, later)) // which would fail if half of the faulty run had stayed
	must(s.Job(ctx, "kept"))
	check(t, s.Close())

	before := must(os.ReadFile(path))
	if _, err := Open(ctx, path); err == nil || !strings.Contains(err.Error(), "newer Brine") {
		t.Errorf("a newer schema gave %v", err)
	}
	if !bytes.Equal(before, must(os.ReadFile(path))) {
		t.Error("a newer store was changed")
	}
}
