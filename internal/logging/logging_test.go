package logging_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/logging"
	"github.com/brine-project/brine/internal/value"
)

func TestConsoleAndFileHaveTheirOwnLevels(t *testing.T) {
	name := filepath.Join(t.TempDir(), "log", "minion")
	var console strings.Builder
	log, closeLog, err := logging.New(value.DictOf("log_file", name, "log_level_logfile", "debug"), &console)
	if err != nil {
		t.Fatal(err)
	}
	log.Debug("looking")
	log.With("jid", 7).Warn("two\nlines", "id", "a b")
	closeLog()

	if want := "[WARNING ] two\n  lines jid=7 id=\"a b\"\n"; console.String() != want {
		t.Errorf("console has %q, want %q", console.String(), want)
	}
	logged, _ := os.ReadFile(name)
	if !regexp.MustCompile(`^[\d-]+ [\d:,]+ \[brine\]\[DEBUG   \]\[\d+\] looking\n.*WARNING`).Match(logged) {
		t.Errorf("file has %q", logged)
	}
}

func TestAnUnknownLevelIsRefused(t *testing.T) {
	if _, _, err := logging.New(value.DictOf("log_level", "loud"), os.Stderr); err == nil || !strings.Contains(err.Error(), "'loud' is not a log level") {
		t.Errorf("got %v", err)
	}
}
