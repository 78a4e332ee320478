package master

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/wire"
)

// A peer is a minion whose key is accepted. It lasts as long as that key does.
type peer struct {
	id  string
	key *pki.PublicKey
	// accepted ends when the key is removed or replaced, which closes the peer's links.
	accepted context.Context
	revoke   context.CancelFunc
	// present says that the store knows that it takes jobs Salt's way.
	present atomic.Bool
	// token is the minion's token once it has been verified, which takes RSA.
	token atomic.Pointer[[]byte]
	// usedSessions says that the store knows that it speaks version 3.
	usedSessions atomic.Bool

	// The rest is guarded by peers.mu.
	file    fs.FileInfo
	session *wire.Key
	issued  time.Time
	address netip.Addr
}

// issuedToken reports whether token proves that the sender has the peer's private key.
func (p *peer) issuedToken(token []byte) bool {
	if known := p.token.Load(); known != nil && subtle.ConstantTimeCompare(*known, token) == 1 {
		return true
	}
	if !p.key.IssuedToken(token) {
		return false
	}
	p.token.Store(&token)
	return true
}

// peers holds the sessions of accepted minions. The key files decide who is
// one, and are checked on every request, so removing a key takes effect at once.
type peers struct {
	keys     pki.Registry
	db       store.Store
	lifetime time.Duration
	// spokeSalt is told of each proven request in Salt's protocol.
	spokeSalt func(*peer, netip.Addr)

	mu        sync.Mutex
	byID      map[string]*peer
	addresses map[netip.Addr]int // how many peers were last seen at each
}

func newPeers(keys pki.Registry, db store.Store, lifetime time.Duration) *peers {
	return &peers{keys: keys, db: db, lifetime: lifetime, byID: map[string]*peer{}, addresses: map[netip.Addr]int{}}
}

// accepted returns the peer with this id, or an error if it has no accepted key.
func (ps *peers) accepted(id string) (*peer, error) {
	file, err := ps.keys.Stat(pki.Accepted, id)
	ps.mu.Lock()
	defer ps.mu.Unlock()
	p := ps.byID[id]
	if errors.Is(err, fs.ErrNotExist) {
		ps.drop(id)
		return nil, fmt.Errorf("the minion %s has no accepted key", id)
	}
	if err != nil || p != nil && pki.Unchanged(p.file, file) {
		return p, err
	}
	text, err := ps.keys.Read(pki.Accepted, id)
	if err != nil {
		return nil, err
	}
	key, err := pki.ParsePublic(text)
	if err != nil {
		return nil, fmt.Errorf("the accepted key of %s: %w", id, err)
	}
	if p == nil || !p.key.Equal(key) {
		ps.drop(id)
		p = &peer{id: id, key: key}
		p.accepted, p.revoke = context.WithCancel(context.Background())
		ps.byID[id] = p
	}
	p.file = file
	return p, nil
}

// stands reports whether a peer's key is still the accepted one.
func (ps *peers) stands(p *peer) bool {
	current, _ := ps.accepted(p.id)
	return current == p
}

func (ps *peers) forget(id string) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	ps.drop(id)
}

func (ps *peers) drop(id string) {
	if p := ps.byID[id]; p != nil {
		p.revoke()
		ps.leave(p.address)
		delete(ps.byID, id)
	}
}

func (ps *peers) leave(address netip.Addr) {
	if ps.addresses[address]--; ps.addresses[address] <= 0 {
		delete(ps.addresses, address)
	}
}

// seenAt notes where a peer is.
func (ps *peers) seenAt(p *peer, address netip.Addr) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if ps.byID[p.id] == p && p.address != address {
		ps.leave(p.address)
		p.address = address
		ps.addresses[address]++
	}
}

func (ps *peers) anyAt(address netip.Addr) bool {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	return ps.addresses[address] > 0
}

// sessionOf returns a peer's session key. All of a minion's processes share one,
// so signing in again does not replace it; only age does.
func (ps *peers) sessionOf(p *peer) *wire.Key {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if p.session == nil || expired(p.issued, ps.lifetime) {
		p.session, p.issued = wire.NewKey(), time.Now()
	}
	return p.session
}

func expired(issued time.Time, lifetime time.Duration) bool {
	return lifetime > 0 && time.Since(issued) > lifetime
}

// checkVersion holds a minion that has spoken version 3 to it, since anyone
// with the shared key can claim its id in version 2.
func (ps *peers) checkVersion(ctx context.Context, p *peer, version int) error {
	if version >= sessionKeyVersion {
		ps.barVersion2(ctx, p)
	} else if err := ps.allowVersion2(ctx, p); err != nil {
		return err
	}
	ps.mu.Lock()
	address := p.address
	ps.mu.Unlock()
	ps.spokeSalt(p, address)
	return nil
}

func (ps *peers) barVersion2(ctx context.Context, p *peer) {
	if !p.usedSessions.Swap(true) && ps.db.RaiseProtocol(ctx, p.id, sessionKeyVersion) != nil {
		p.usedSessions.Store(false) // a store that is down must not lock minions out: try again next time
	}
}

func (ps *peers) allowVersion2(ctx context.Context, p *peer) error {
	highest, err := ps.db.Protocol(ctx, p.id)
	if p.usedSessions.Load() || highest >= sessionKeyVersion {
		return fmt.Errorf("%s has used protocol version 3, and may not go back to 2: if that is meant, delete its key with preserve_minion_cache off, and accept it again", p.id)
	}
	return err
}
