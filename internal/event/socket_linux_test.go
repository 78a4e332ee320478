package event

import (
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
)

func TestASocketsPathMayBeLong(t *testing.T) {
	sockets := MasterSockets(filepath.Join(t.TempDir(), strings.Repeat("x", 200)))
	bus, err := Listen(sockets, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	defer bus.Close()
	reader, err := Dial(sockets)
	if err != nil {
		t.Fatal(err)
	}
	reader.Close()
}
