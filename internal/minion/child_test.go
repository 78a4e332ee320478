package minion

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

func TestAProcessThatComesAfterItsJobWasAnsweredForDoesNothing(t *testing.T) {
	dir := t.TempDir()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	check(os.WriteFile(filepath.Join(dir, "minion"), []byte("{id: m, master: 127.0.0.1, master_type: disable, root_dir: "+value.Repr(dir)+"}"), 0o600))
	loaded, err := config.Load(config.Minion, dir, nil)
	check(err)
	for jid, late := range map[string]bool{"1": false, "2": true} {
		made := filepath.Join(dir, "made"+jid)
		job, s := value.DictOf("jid", jid, "fun", "file.mkdir", "arg", value.NewList(made), unaskedField, unsent), spoolOf(loaded.Opts)
		check(s.Begin("", job))
		if late {
			claim, err := s.Claim(jid)
			check(err)
			check(claim.Done())
			claim.Release()
		}
		briefing, err := wire.MarshalExact(value.DictOf("job", job, "opts", loaded.Opts, "grains", value.DictOf("id", "m"), "spooled", true))
		check(err)
		check(RunJob(t.Context(), bytes.NewReader(briefing), io.Discard, nil))
		if _, err := os.Stat(made); (err != nil) != late {
			t.Errorf("late: %v, and the job's folder: %v", late, err)
		}
	}
}
