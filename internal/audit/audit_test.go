package audit_test

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/csv"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/args"
	"github.com/brine-project/brine/internal/audit"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/store/sqlite"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func quiet() *slog.Logger { return slog.New(slog.DiscardHandler) }

// trail makes a store with a record for each user.
func trail(t testing.TB, users ...string) (db *sqlite.Store, path string) {
	path = filepath.Join(t.TempDir(), "db")
	db = must(sqlite.Open(t.Context(), path))
	t.Cleanup(func() { db.Close() })
	w := audit.NewWriter(db, quiet())
	for _, user := range users {
		w.Add(audit.Record{User: user})
	}
	check(t, w.Flush(t.Context()))
	return db, path
}

func TestTamperingIsFound(t *testing.T) {
	for statement, want := range map[string]string{
		"SELECT 1": "<nil>",
		"UPDATE audit SET body = replace(body, 'bo', 'cy') WHERE seq = 2": "record 2 was changed",
		"UPDATE audit SET noted = 0 WHERE seq = 3":                        "record 3 was changed",
		"DELETE FROM audit WHERE seq = 2":                                 "records 2 to 2 are missing",
		"DELETE FROM audit WHERE seq < 3":                                 "records 1 to 2 are missing",
		"UPDATE audit SET body = $1, hash = $2 WHERE seq = 2":             "record 2 was replaced: record 3 follows another",
	} {
		db, path := trail(t, "ana", "bo", "dee")
		forged := strings.Replace(must(db.AuditEntry(t.Context(), db.ID(), 2)).Body, `"bo"`, `"cy"`, 1)
		raw := must(sql.Open("sqlite", path))
		must(raw.Exec(statement, []any{forged, fmt.Sprintf("%x", sha256.Sum256([]byte(forged)))}[:strings.Count(statement, "$")]...))
		raw.Close()
		if got := fmt.Sprint(must(audit.Verify(t.Context(), db, ""))[0].Fault); got != want {
			t.Errorf("%s: %s", statement, got)
		}
	}
}

func TestPruningIsNoTampering(t *testing.T) {
	db, _ := trail(t, "ana", "bo")
	anchor := must(audit.Verify(t.Context(), db, ""))[0].Head
	check(t, audit.Prune(t.Context(), db, time.Now().Add(-time.Hour), quiet()))
	if f := must(audit.Verify(t.Context(), db, anchor))[0]; f.First != 1 || f.Last != 2 || !f.Anchored {
		t.Errorf("young records: %+v", f)
	}
	check(t, audit.Prune(t.Context(), db, time.Now().Add(time.Hour), quiet()))
	if f := must(audit.Verify(t.Context(), db, anchor))[0]; f.First != 3 || f.Fault != nil || f.Anchored {
		t.Errorf("old records: %+v", f)
	}
}

// flaky loses the connection right after a commit, and stays down until told.
type flaky struct {
	store.Audit
	down bool
}

func (f *flaky) AppendAudit(ctx context.Context, entries []store.AuditEntry) error {
	f.down = entries[0].Seq == 1
	return errors.Join(f.Audit.AppendAudit(ctx, entries), f.state())
}

func (f *flaky) AuditEntry(ctx context.Context, chain string, seq int64) (store.AuditEntry, error) {
	if f.down {
		return store.AuditEntry{}, f.state()
	}
	return f.Audit.AuditEntry(ctx, chain, seq)
}

func (f *flaky) state() error { return map[bool]error{true: errors.New("down")}[f.down] }

func TestAnOutageNeitherLosesNorRepeats(t *testing.T) {
	db, _ := trail(t)
	outage := &flaky{Audit: db}
	w := audit.NewWriter(outage, quiet())
	for _, user := range []string{"ana", "bo"} {
		if w.Add(audit.Record{User: user}); w.Flush(t.Context()) == nil {
			t.Fatal("no failure")
		}
	}
	outage.down = false
	check(t, w.Flush(t.Context()))
	if f := must(audit.Verify(t.Context(), db, ""))[0]; f.Last != 2 || f.Fault != nil {
		t.Errorf("%+v", f)
	}
}

func TestAFloodOfStrangersIsCounted(t *testing.T) {
	db, _ := trail(t)
	w := audit.NewWriter(db, quiet())
	for range 1000 {
		w.AddStranger(audit.Record{User: strings.Repeat("x", 10_000)})
	}
	w.Add(audit.Record{User: "ana"})
	check(t, w.Flush(t.Context()))
	var text strings.Builder
	check(t, audit.WriteLines(&text, audit.Find(t.Context(), db, audit.Query{})))
	if got := text.String(); strings.Count(got, "... (10000 bytes)") != 600 || !strings.Contains(got, `"ana"`) || !strings.Contains(got, "400 records were dropped") {
		t.Errorf("the trail ends with %s", got[len(got)-1000:])
	}
}

func TestExports(t *testing.T) {
	db, _ := trail(t, "=cmd()", " @x", "a\"b,\nc")
	var table, lines strings.Builder
	check(t, audit.WriteCSV(&table, audit.Find(t.Context(), db, audit.Query{})))
	rows := must(csv.NewReader(strings.NewReader(table.String())).ReadAll())
	if got := fmt.Sprintf("%q", []string{rows[0][3], rows[1][3], rows[2][3], rows[3][3]}); got != `["user" "'=cmd()" "' @x" "a\"b,\nc"]` {
		t.Error(got)
	}
	check(t, audit.WriteLines(&lines, audit.Find(t.Context(), db, audit.Query{})))
	first, _, _ := strings.Cut(lines.String(), "\n")
	if body, hash, _ := strings.Cut(first, `,"hash":`); hash != fmt.Sprintf(`"%x"}`, sha256.Sum256([]byte(body+"}"))) {
		t.Errorf("the hash cannot be checked from the line %s", first)
	}
}

func TestSecretsAreMasked(t *testing.T) {
	for line, want := range map[string]string{
		"user.add ana Password=x uid=1":                     "'ana', Password='**********', uid=1",
		"shadow.set_password ana x":                         "'**********', '**********'",
		`state.apply pillar={"db":[{"api_key":1,"key":2}]}`: "pillar={'db': [{'api_key': '**********', 'key': 2}]}",
	} {
		words := strings.Fields(line)
		if got := audit.Arguments(words[0], args.Parse(words[1:], nil)); got != want {
			t.Errorf("%s: %s", line, got)
		}
	}
}

// BenchmarkAdd is what a record costs the request that it is about; BenchmarkWrite, the master as a whole.
func BenchmarkAdd(b *testing.B) {
	w := audit.NewWriter(nil, quiet())
	for i := 0; b.Loop(); i++ {
		if w.Add(audit.Record{User: "ana", Action: "test.ping"}); i%100 == 0 {
			w = audit.NewWriter(nil, quiet())
		}
	}
}

func BenchmarkWrite(b *testing.B) {
	db, _ := trail(b)
	w := audit.NewWriter(db, quiet())
	for i := 1; b.Loop(); i++ {
		if w.Add(audit.Record{User: "ana", Action: "test.ping"}); i%100 == 0 {
			check(b, w.Flush(b.Context()))
		}
	}
}
