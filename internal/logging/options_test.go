package logging_test

import (
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/logging"
	"github.com/brine-project/brine/internal/value"
)

func logger(t *testing.T, console io.Writer, options ...value.Value) *slog.Logger {
	t.Helper()
	log, closeLog, err := logging.New(value.DictOf(options...), console)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(closeLog)
	return log
}

func expectMatch(t *testing.T, got, pattern string) {
	t.Helper()
	if !regexp.MustCompile(pattern).MatchString(got) {
		t.Errorf("got %q, want %s", got, pattern)
	}
}

func TestFormats(t *testing.T) {
	var console strings.Builder
	name := filepath.Join(t.TempDir(), "minion")
	log := logger(t, &console, "log_file", name, "log_fmt_jid", "<%(jid)s>",
		"log_fmt_console", "%(asctime)s 100%% %(bracketlevel)s%(jid)s %(message)s", "log_datefmt", "%H.%M",
		"log_fmt_logfile", "%(asctime)s,%(msecs)03d %(name)s %(filename)s:%(lineno)-4d|%(levelname).1s %(message)s", "log_datefmt_logfile", "%Y")
	log.Warn("50%", "jid", "7")
	log.Error("none")
	expectMatch(t, console.String(), `^\d\d\.\d\d 100% \[WARNING \]<7> 50% jid=7\n\S+ 100% \[ERROR   \] none\n$`)
	logged, _ := os.ReadFile(name)
	expectMatch(t, string(logged), `^\d{4},\d{3} salt.logging_test options_test.go:\d\d  \|W 50% jid=7\n`)
}

func TestAFaultyFormatCostsAWarning(t *testing.T) {
	for _, format := range []string{"%(nothing)s", "%(message)", "%(message", "%", "%s"} {
		var console strings.Builder
		logger(t, &console, "log_fmt_console", format).Warn("still")
		expectMatch(t, console.String(), `log_fmt_console is not honoured.*\n\[WARNING \] still\n$`)
	}
}

func TestTheNearestGranularLevelDecides(t *testing.T) {
	var console strings.Builder
	logger(t, &console, "log_granular_levels", value.DictOf("salt", "error")).With("a", 1).Warn("dropped")
	logger(t, &console, "log_granular_levels", value.DictOf("salt", "error", "salt.logging_test", "info")).Warn("kept")
	logger(t, &console, "log_granular_levels", value.DictOf("salt.logging", "error")).Warn("another's")
	expectMatch(t, console.String(), `^\[WARNING \] kept\n\[WARNING \] another's\n$`)
}

func TestRotationBySize(t *testing.T) {
	name := filepath.Join(t.TempDir(), "minion")
	log := logger(t, io.Discard, "log_file", name, "log_fmt_logfile", "%(message)s", "log_rotate_max_bytes", 4, "log_rotate_backup_count", 2)
	for _, letter := range "abcdefg" {
		log.Warn(string(letter))
	}
	for suffix, want := range map[string]string{"": "g\n", ".1": "e\nf\n", ".2": "c\nd\n", ".3": ""} {
		if got, _ := os.ReadFile(name + suffix); string(got) != want {
			t.Errorf("minion%s has %q, want %q", suffix, got, want)
		}
	}
}

func TestSyslog(t *testing.T) {
	server, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	logger(t, io.Discard, "log_file", "udp://"+server.LocalAddr().String()+"/LOG_LOCAL1", "log_fmt_logfile", "salt: %(message)s").Error("broken")
	packet := make([]byte, 100)
	_ = server.SetReadDeadline(time.Now().Add(time.Minute))
	n, _, _ := server.ReadFrom(packet)
	expectMatch(t, string(packet[:n]), `^<139>salt: broken\n$`)
}
