package api

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/value"
)

func listen(t *testing.T, settings ...value.Value) *Server {
	own := value.DictOf("port", 0, "disable_ssl", true)
	own.Update(value.DictOf(settings...))
	s, err := Listen(value.DictOf(Section, own, "sock_dir", t.TempDir(), "cachedir", t.TempDir()), nil, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.closeLogs)
	s.listener.Close()
	return s
}

func TestTheDefaultHostIsNotOpenedOverIPv6(t *testing.T) {
	if address := listen(t).listener.Addr().String(); !strings.HasPrefix(address, "0.0.0.0:") {
		t.Errorf("it listens at %s", address)
	}
}
