package event

import (
	"context"
	"encoding/hex"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/value"
)

// saltFrame is an event as Salt 3006.14 frames it.
const saltFrame = "82a46865616480a4626f6479c4196465706c6f792f646f6e650a0a82a26f6bc3a3726177c401ff"

func TestFramesAsSaltDoes(t *testing.T) {
	frame, err := Event{"deploy/done", value.DictOf("ok", true, "raw", "\xff")}.frame()
	if hex.EncodeToString(frame) != saltFrame {
		t.Errorf("got %x, %v", frame, err)
	}
	for _, tag := range []string{"", "a\n\nb", "a\n"} {
		if _, err := (Event{Tag: tag}).frame(); err == nil {
			t.Errorf("framed the tag %q", tag)
		}
	}
}

func TestBus(t *testing.T) {
	sockets := MinionSockets(filepath.Join(t.TempDir(), "sockets"), "web1")
	log := slog.New(slog.DiscardHandler)
	bus, err := Listen(sockets, log)
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		bus.Serve(ctx, func(e Event) bool { return e.Tag != "my/secret" })
	}()
	if _, err := Listen(sockets, log); err == nil || !strings.Contains(err.Error(), "another daemon") {
		t.Errorf("a second bus gave %v", err)
	}
	reader, err := Dial(sockets)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	if err := bus.AdmitReaders(); err != nil {
		t.Fatal(err)
	}

	bus.Fire("my/first", value.DictOf("n", 1))
	bus.Fire("other", nil)
	garbage, _ := dial(sockets.Pull)
	_, _ = garbage.Write([]byte{0xDF, 0xFF, 0xFF, 0xFF, 0xFF})
	garbage.Close()
	for _, tag := range []string{"my/secret", "my/second"} {
		if err := Send(sockets, tag, value.DictOf("n", 2)); err != nil {
			t.Fatal(err)
		}
	}
	for i, want := range []string{"my/first", "my/second"} {
		if e, err := reader.Next("my/"); e.Tag != want || e.Data.Get("n") != i+1 || len(e.Data.Text(stampKey)) != len(stampLayout) {
			t.Errorf("got %s %s, %v; want %s", e.Tag, value.Repr(e.Data), err, want)
		}
	}
	if info, err := os.Stat(sockets.Pull); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the socket is %v, %v", info, err)
	}

	stop()
	<-stopped
	if left, _ := os.ReadDir(filepath.Dir(sockets.Pub)); len(left) > 0 {
		t.Errorf("%v were left behind", left)
	}
}
