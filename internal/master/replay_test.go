package master

import (
	"testing"
	"time"
)

func TestARequestPassesOnceAndOnlyNearItsTime(t *testing.T) {
	g := replayGuard{window: 10 * time.Second}
	for _, c := range []struct {
		nonce     string
		sent, now int64
		admitted  bool
	}{
		{"a", 100, 100, true},
		{"a", 100, 101, false},
		{"old", 90, 101, false},
		{"early", 112, 101, false},
		{"b", 129, 119, true},
		{"c", 121, 121, true},
		{"b", 129, 139, false}, // at the far edge of its window, and across a change of maps
		{"d", 200, 200, true},
	} {
		if err := g.admit(c.nonce, time.Unix(c.sent, 0), time.Unix(c.now, 0)); (err == nil) != c.admitted {
			t.Errorf("%+v: %v", c, err)
		}
	}
	if kept := len(g.recent) + len(g.before); kept != 2 {
		t.Errorf("%d nonces are kept", kept)
	}
}
