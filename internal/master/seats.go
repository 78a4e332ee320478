package master

import (
	"maps"
	"net/netip"
	"sync"
)

// seats holds the number of connected minions to max_minions.
type seats struct {
	options struct {
		Most int `arg:"max_minions"`
	}
	board *switchboard
	doors []*door

	taking sync.Mutex
}

// take calls connect if there is a seat for the minion, and lets no other have it meanwhile.
func (s *seats) take(id string, connect func()) bool {
	if s.options.Most > 0 {
		s.taking.Lock()
		defer s.taking.Unlock()
	}
	free := s.freeFor(id)
	if free {
		connect()
	}
	return free
}

// freeFor reports whether a minion is connected already, or there is room for it.
func (s *seats) freeFor(id string) bool {
	if s.options.Most <= 0 {
		return true
	}
	linked := s.linked()
	subscribed, taken := map[netip.Addr]int{}, len(linked)
	for _, d := range s.doors {
		for address, n := range d.Subscribers() {
			subscribed[address] += n
		}
	}
	// Most subscribers are anonymous, so one counts as a minion that signed in from its address.
	unclaimed := maps.Clone(subscribed)
	peers := s.board.peers
	peers.mu.Lock()
	defer peers.mu.Unlock()
	for _, p := range peers.byID {
		if !linked[p.id] && unclaimed[p.address] > 0 {
			unclaimed[p.address]--
			taken++
		}
	}
	p := peers.byID[id]
	return taken < s.options.Most || linked[id] || p != nil && subscribed[p.address] > 0
}

func (s *seats) linked() map[string]bool {
	s.board.mu.Lock()
	defer s.board.mu.Unlock()
	ids := map[string]bool{}
	for id, l := range s.board.lines {
		if l.stream != nil {
			ids[id] = true
		}
	}
	return ids
}
