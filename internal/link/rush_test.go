package link

import (
	"errors"
	"log/slog"
	"net"
	"testing"
	"testing/synctest"

	"github.com/brine-project/brine/internal/pki"
)

func TestAHandshakeWithoutATurnIsToldThatTheMasterIsBusy(t *testing.T) {
	key := must(pki.LoadPair(t.TempDir(), "both", pki.MinBits))
	certificate := must(Certificate("both", key.Signer()))
	synctest.Test(t, func(t *testing.T) {
		server := NewServer(certificate, echo{}, Limits{}, slog.New(slog.DiscardHandler))
		for range handshakesAtOnce {
			server.queue <- struct{}{}
		}
		ours, theirs := net.Pipe()
		go server.Take(t.Context(), theirs)
		if _, err := Connect(t.Context(), ours, certificate, key.Public(), 1<<10); !errors.Is(err, ErrBusy) {
			t.Errorf("got %v", err)
		}
		if synctest.Wait(); len(server.queue) != handshakesAtOnce {
			t.Error("it ended the turn of another")
		}
	})
}
