package master

import (
	"errors"
	"fmt"
	"sync"
	"time"
)

// A replayGuard refuses a request that was recorded and sent again. It takes
// only those stamped near the present, and remembers their nonces for as long
// as they could pass that test.
type replayGuard struct {
	window time.Duration // 0 turns it off

	mu             sync.Mutex
	recent, before map[string]bool
	recentSince    time.Time
}

func (g *replayGuard) admit(nonce string, sent, now time.Time) error {
	if g.window <= 0 {
		return nil
	}
	if now.Sub(sent).Abs() > g.window {
		return fmt.Errorf("the request is stamped %s, further from now than request_server_ttl allows: check the minion's clock",
			sent.UTC().Format(time.RFC3339))
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.recent == nil || now.Sub(g.recentSince) > 2*g.window {
		g.recent, g.before, g.recentSince = map[string]bool{}, g.recent, now
	}
	if g.recent[nonce] || g.before[nonce] {
		return errors.New("the request has been seen before")
	}
	g.recent[nonce] = true
	return nil
}
