package logging_test

import (
	"errors"
	"io"
	"net"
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

func TestTheLogFollowsARotation(t *testing.T) {
	name := filepath.Join(t.TempDir(), "minion")
	log, closeLog, err := logging.New(value.DictOf("log_file", name), io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	defer closeLog()
	log.Warn("before")
	if err := os.Rename(name, name+".1"); err != nil {
		t.Fatal(err)
	}
	log.Warn("after")
	if logged, _ := os.ReadFile(name); !strings.HasSuffix(string(logged), "after\n") || strings.Contains(string(logged), "before") {
		t.Errorf("the new file has %q", logged)
	}
}

func TestOtherUsersMayPassThroughTheLogsFolders(t *testing.T) {
	root, usual := filepath.Join(t.TempDir(), "root"), filepath.Join(t.TempDir(), "usual")
	_, closeLog, err := logging.New(value.DictOf("log_file", filepath.Join(root, "var", "log", "master")), io.Discard)
	if err := errors.Join(err, os.Mkdir(usual, 0o755)); err != nil {
		t.Fatal(err)
	}
	closeLog()
	got, _ := os.Stat(root)
	if want, _ := os.Stat(usual); got.Mode() != want.Mode() {
		t.Errorf("root_dir was made %v, want %v", got.Mode(), want.Mode())
	}
}

func TestJSON(t *testing.T) {
	var console strings.Builder
	log, _, err := logging.New(value.DictOf("log_format", "json"), &console)
	if err != nil {
		t.Fatal(err)
	}
	log.Warn("two\nlines", "error", errors.New(`a "b"`), "peer", &net.TCPAddr{Port: 1}, "count", 3)
	want := `^\{"time":"[^"]+","level":"WARNING","msg":"two\\nlines","pid":\d+,"error":"a \\"b\\"","peer":":1","count":3\}\n$`
	if !regexp.MustCompile(want).MatchString(console.String()) {
		t.Errorf("console has %s", &console)
	}
	if _, _, err := logging.New(value.DictOf("log_format", "xml"), &console); err == nil || !strings.Contains(err.Error(), "use text or json") {
		t.Errorf("got %v", err)
	}
}
