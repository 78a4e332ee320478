package brine_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/brine"
	"github.com/brine-project/brine/internal/cli/fleettest"
)

func run(t *testing.T, argv ...string) fleettest.Result {
	var stdout, stderr strings.Builder
	status := brine.Main(t.Context(), argv, nil, &stdout, &stderr)
	return fleettest.Result{Status: status, Stdout: stdout.String(), Stderr: stderr.String()}
}

func TestTheNamePicksTheCommand(t *testing.T) {
	says(t, run(t, "/usr/bin/salt-key", "--help"), 0, "Usage: salt-key")
	says(t, run(t, "brine", "key", "--help"), 0, "Usage: salt-key")
	says(t, run(t, "brine", "minion", "--version"), 0, "salt-minion 3006")
	says(t, run(t, "brine", "version"), 0, "behaves as Salt 3006")
	says(t, run(t, "brine"), 64, "Commands:")
	says(t, run(t, "brine", "mastr"), 64, "did you mean 'master'?")
	says(t, run(t, "brine", "help", "key"), 0, "Usage: salt-key")
	says(t, run(t, "brine", "*", "test.ping"), 64, "brine salt TARGET FUNCTION")
	says(t, run(t, "brine", "check", "--pilar", "x"), 64, "did you mean --pillar?")
	says(t, run(t, "salt-unheard-of"), 64, "no command 'salt-unheard-of'")
}

func TestSymlinkReplacesNothingOfAnothers(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "bin")
	says(t, run(t, "brine", "symlink", dir), 0, "salt-master -> ")
	says(t, run(t, "brine", "symlink", dir), 0, "salt-call -> ")
	theirs := filepath.Join(t.TempDir(), "salt-key")
	if err := os.WriteFile(theirs, nil, 0o755); err != nil {
		t.Fatal(err)
	}
	says(t, run(t, "brine", "symlink", filepath.Dir(theirs)), 1, theirs, "not a link to Brine")
	if entries, _ := os.ReadDir(filepath.Dir(theirs)); len(entries) != 1 || !entries[0].Type().IsRegular() {
		t.Errorf("the folder has %v", entries)
	}
}
