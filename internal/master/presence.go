package master

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
)

// connected returns the address of each minion that has a connection to this master, or to one that shares its store.
// Salt's subscribers are anonymous, so one counts if any is at the address that it signed in from.
func (s *server) connected(ctx context.Context) (map[string]string, error) {
	known, err := s.ledger.db.Presence(ctx)
	return s.connectedOf(known), err
}

func (s *server) connectedOf(known map[string]store.Presence) map[string]string {
	subscribed, addresses := map[string]bool{}, map[string]string{}
	for _, d := range s.doors {
		for address := range d.Subscribers() {
			subscribed[address.String()] = true
		}
	}
	for id, p := range known {
		if p.Connected || !p.Linked && subscribed[p.Address] {
			addresses[id] = p.Address
		}
	}
	return addresses
}

// announcePresence lists who is connected at each interval, and who came or went within seconds.
func (s *server) announcePresence(ctx context.Context, interval time.Duration) {
	const changeInterval = 2 * time.Second
	var before map[string]string
	var listed time.Time
	for ; ctx.Err() == nil; pause(ctx, changeInterval) {
		now, err := s.connected(ctx)
		if err != nil {
			s.log.Debug("Cannot learn who is connected", "error", err)
			continue
		}
		if came, went := onlyIn(now, before), onlyIn(before, now); len(came.Items)+len(went.Items) > 0 {
			s.bus.Fire("salt/presence/change", value.DictOf("new", came, "lost", went))
		}
		if before = now; time.Since(listed) >= interval {
			listed = time.Now()
			s.bus.Fire("salt/presence/present", value.DictOf("present", onlyIn(now, nil)))
		}
	}
}

func onlyIn(these, those map[string]string) *value.List {
	return value.Strings(slices.DeleteFunc(slices.Sorted(maps.Keys(these)), func(id string) bool {
		_, both := those[id]
		return both
	}))
}
