//go:build unix

package api

import (
	"os"
	"path/filepath"
	"testing"
)

func TestALogThatWasMovedIsStartedAfresh(t *testing.T) {
	name := filepath.Join(t.TempDir(), "access")
	s := listen(t, "host", "127.0.0.1", "log_access_file", name)
	if err := os.Rename(name, name+".1"); err != nil {
		t.Fatal(err)
	}
	s.access.Print("a request")
	if text, err := os.ReadFile(name); string(text) != "a request\n" {
		t.Errorf("the log has %q, %v", text, err)
	}
}
