package peertest

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/device"
)

// Connect opens a session that ends with the test.
func Connect[S device.Session](t *testing.T, open device.Opener[S], l device.Login) (S, error) {
	s, err := open(t.Context(), device.NewNetwork(1, slog.New(slog.DiscardHandler)), l)
	if err == nil {
		t.Cleanup(s.Close)
	}
	return s, err
}

// MustConnect is Connect for a login that has to work.
func MustConnect[S device.Session](t *testing.T, open device.Opener[S], l device.Login) S {
	t.Helper()
	s, err := Connect(t, open, l)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// WantError fails the test unless err has these words.
func WantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want one with %q", err, words)
	}
}
