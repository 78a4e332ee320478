package conduit

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/brine-project/brine/internal/value"
)

func TestMessagesPassAmongNoise(t *testing.T) {
	stream := bytes.NewBufferString("Welcome\nno line end")
	texts := []string{"a\nb\x00", strings.Repeat("long", 50_000)}
	for _, text := range texts {
		if err := NewSender(stream).Send(Log, value.DictOf("text", text)); err != nil {
			t.Fatal(err)
		}
	}
	var noise []string
	terminal := iotest.OneByteReader(strings.NewReader(strings.ReplaceAll(stream.String(), "\n", "\r\n")))
	in := NewReceiver(terminal, 1<<20, func(line string) { noise = append(noise, line) })
	for _, text := range texts {
		if message, err := in.Next(); err != nil || message.Text("kind") != Log || message.Text("text") != text {
			t.Fatalf("got %.100v, %v", message, err)
		}
	}
	if _, err := in.Next(); !errors.Is(err, io.EOF) || !slices.Equal(noise, []string{"Welcome", "no line end"}) {
		t.Errorf("ended with %v, and the noise %q", err, noise)
	}
}

func TestALargeMessageIsRefused(t *testing.T) {
	_, err := NewReceiver(strings.NewReader(mark+strings.Repeat("A", 1<<20)), 1000, nil).Next()
	if err == nil || !strings.Contains(err.Error(), "max_message_size") {
		t.Errorf("got %v", err)
	}
}
