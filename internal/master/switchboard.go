package master

import (
	"context"
	"errors"
	"log/slog"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brine-project/brine/internal/link"
	"github.com/brine-project/brine/internal/store"
)

// returningTime is how long after a master's start its minions are still expected back.
const returningTime = 5 * time.Second

var errReplaced = errors.New("a newer connection has the same id: is another minion running with this id and key?")

// The switchboard holds the job streams of linked minions, and so knows who is present.
type switchboard struct {
	name       string // of this master, in the store
	peers      *peers
	ledger     *ledger
	db         store.Store
	attendance *attendance
	log        *slog.Logger
	patience   time.Duration // with a minion that is silent, or has dropped away, in the middle of a job
	started    time.Time
	cutOff     atomic.Int64 // streams closed for being slow or silent

	mu      sync.Mutex // also guards every line
	lines   map[string]*line
	syndics map[*peer]*link.Stream
	stopped bool
}

// A line is a minion that last took jobs over the link. It outlives its connections.
type line struct {
	id       string
	peer     *peer
	stream   *link.Stream // nil while it is away
	address  string
	lastSeen time.Time

	errands map[string]*errand // by jid
	watch   *time.Timer        // runs while there are errands
	called  time.Time          // when the roll call went out that it has yet to answer
}

func (l *line) presence() store.Presence {
	return store.Presence{Minion: l.id, Address: l.address, Linked: true, Connected: l.stream != nil, LastSeen: l.lastSeen}
}

func newSwitchboard(ctx context.Context, name string, o options, peers *peers, ledger *ledger, log *slog.Logger) (*switchboard, error) {
	const leastPatience = 3 * time.Second // a minion's longest wait before it dials again
	b := &switchboard{
		name: name, peers: peers, ledger: ledger, db: ledger.db, log: log, patience: max(o.GatherTimeout, leastPatience), started: time.Now(),
		lines: map[string]*line{}, syndics: map[*peer]*link.Stream{},
		attendance: &attendance{db: ledger.db, master: name, log: log, missed: map[string]store.Presence{}},
	}
	if err := b.db.Vacate(ctx, name); err != nil {
		return nil, err
	}
	known, err := b.db.Presence(ctx)
	for id, p := range known {
		if p.Linked && o.Link {
			b.lines[id] = &line{id: id, address: p.Address, lastSeen: p.LastSeen}
		}
	}
	return b, err
}

// stop keeps errands from being settled against a store that is closing.
func (b *switchboard) stop() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.stopped = true
}

func (b *switchboard) connect(p *peer, address netip.Addr, stream *link.Stream, holding []string) *line {
	b.mu.Lock()
	l := b.lines[p.id]
	if l == nil {
		l = &line{id: p.id}
		b.lines[p.id] = l
	}
	if l.stream != nil && l.stream.Err() == nil {
		b.log.Warn("A minion's job stream replaced another", "id", p.id, "peer", address, "former", l.address)
		l.stream.Close(errReplaced)
	}
	l.peer, l.stream, l.address, l.lastSeen, l.called = p, stream, address.String(), time.Now(), time.Time{}
	missing, presence := l.resume(holding), l.presence()
	b.mu.Unlock()
	b.log.Info("A minion is connected", "id", p.id, "peer", address)
	b.attendance.record(presence)
	b.account(l.id, missing, time.Time{})
	return l
}

func (b *switchboard) disconnect(l *line, stream *link.Stream) {
	if reason := stream.Err(); errors.Is(reason, link.ErrSlow) || errors.Is(reason, errSilent) {
		b.log.Warn("Cut off a minion", "id", l.id, "reason", reason, "cut_off_so_far", b.cutOff.Add(1))
	}
	b.mu.Lock()
	current := l.stream == stream
	if current && !errors.Is(stream.Err(), errSilent) {
		l.lastSeen = time.Now()
	}
	if current {
		l.stream = nil
	}
	presence := l.presence()
	b.mu.Unlock()
	if current {
		b.log.Info("A minion has gone", "id", l.id, "reason", stream.Err())
		b.attendance.record(presence)
	}
}

func (b *switchboard) addSyndic(p *peer, stream *link.Stream) (remove func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if former := b.syndics[p]; former != nil {
		b.log.Warn("A syndic's job stream replaced another", "id", p.id)
		former.Close(errReplaced)
	}
	b.syndics[p] = stream
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.syndics[p] == stream {
			delete(b.syndics, p)
		}
	}
}

// spokeSalt notes a request in Salt's protocol. Unless the minion is linked too, that is now its way to take jobs.
func (b *switchboard) spokeSalt(p *peer, address netip.Addr) {
	b.mu.Lock()
	l := b.lines[p.id]
	linked := l != nil && l.stream != nil
	if !linked {
		delete(b.lines, p.id)
	}
	b.mu.Unlock()
	if !linked && (!p.present.Swap(true) || l != nil) {
		b.attendance.record(store.Presence{Minion: p.id, Address: address.String(), LastSeen: time.Now()})
	}
}

// forget drops a minion whose key has gone. Its errands run out by themselves.
func (b *switchboard) forget(id string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.lines, id)
}
