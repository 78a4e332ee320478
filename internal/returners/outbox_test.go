package returners

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

func TestTheOutboxIsBounded(t *testing.T) {
	outbox, record := Outbox(t.TempDir()), ReturnOf(value.DictOf("jid", "1"), time.Now())
	if err := outbox.keep("smtp", record); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(filepath.Join(string(outbox), outbox.files()[0].Name()), maxWaitingBytes); err != nil {
		t.Fatal(err)
	}
	if err := outbox.keep("smtp", record); err == nil || len(outbox.files()) != 1 {
		t.Errorf("a full outbox took more: %v", err)
	}
}

func TestTheOutboxGivesUpOnWhatIsBrokenOrOld(t *testing.T) {
	dir, old := t.TempDir(), time.Now().Add(-maxWait)
	for _, name := range []string{"broken" + letterSuffix, "abandoned", "being-written"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte{0xc1}, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Chtimes(filepath.Join(dir, "abandoned"), old, old); err != nil {
		t.Fatal(err)
	}
	var log strings.Builder
	s := Sender{Job: fn.NewJob(nil, fn.Data{}, slog.New(slog.NewTextHandler(&log, nil))), Outbox: Outbox(dir)}
	s.Retry(t.Context())
	if left := s.Outbox.files(); len(left) != 1 || left[0].Name() != "being-written" || strings.Count(log.String(), "Gave up") != 2 {
		t.Errorf("left %v, and logged %s", left, &log)
	}
}
