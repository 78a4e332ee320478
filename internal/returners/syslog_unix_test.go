//go:build unix

package returners

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/value"
)

func TestSyslog(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	daemon, err := net.ListenPacket("unixgram", path)
	if err != nil {
		t.Fatal(err)
	}
	defer daemon.Close()
	write := func(options *value.Dict, result string) error {
		sink, err := syslogAt(path+".absent", path)(t.Context(), nil, options)
		if err != nil {
			return err
		}
		return sink.Write(t.Context(), []Record{ReturnOf(value.DictOf("return", result), time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC))})
	}
	if err := write(value.DictOf("level", "LOG_ERR", "facility", "LOG_LOCAL3", "tag", "jobs", "options", value.NewList("LOG_PID")), "é\n"); err != nil {
		t.Fatal(err)
	}
	got := make([]byte, 200)
	n, _, _ := daemon.ReadFrom(got)
	if want := fmt.Sprintf(`<155>Mar  4 05:06:07 jobs[%d]: {"return": "\u00e9\n"}`, os.Getpid()); string(got[:n]) != want {
		t.Errorf("got %s, want %s", got[:n], want)
	}
	if err := write(value.DictOf("level", "INFO"), ""); err == nil || !strings.Contains(err.Error(), "syslog.level is 'INFO'") {
		t.Errorf("a wrong level: %v", err)
	}
	if err := write(nil, strings.Repeat("x", 20<<20)); !Refused(err) {
		t.Errorf("a huge return: %v", err)
	}
}
