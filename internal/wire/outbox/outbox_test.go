package outbox_test

import (
	"io"
	"net"
	"testing"

	"github.com/brine-project/brine/internal/wire/outbox"
)

func TestKeepsOrder(t *testing.T) {
	near, far := net.Pipe()
	defer near.Close()
	out := outbox.New(near, outbox.Limits{Messages: 256, Bytes: 256})
	for i := range 256 {
		out.Send([]byte{byte(i)})
	}
	got := make([]byte, 256)
	if _, err := io.ReadFull(far, got); err != nil {
		t.Fatal(err)
	}
	for i, b := range got {
		if int(b) != i {
			t.Fatalf("message %d came in turn %d", b, i)
		}
	}
}

func TestAStalledReaderIsCutOff(t *testing.T) {
	for _, limits := range []outbox.Limits{{Messages: 3, Bytes: 1 << 20}, {Messages: 1000, Bytes: 30}} {
		near, far := net.Pipe()
		out, sent := outbox.New(near, limits), 0
		for sent < 100 && out.Send(make([]byte, 10)) {
			sent++
		}
		if sent < 3 || sent > 6 { // one full queue may be in the writer's hands
			t.Errorf("%+v admitted %d messages", limits, sent)
		}
		if _, err := io.ReadAll(far); err != nil {
			t.Error(err)
		}
	}
}
