package master

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/netip"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/link"
	"github.com/brine-project/brine/internal/master/autosign"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/transport"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// signInPatience is how long a sign-in may wait for its turn. A minion waits five
// seconds by default, and in a rush an answer that came later would be work wasted.
const signInPatience = 3 * time.Second

// The gate answers _auth: it files the keys that minions present, and gives
// those that are accepted their AES keys.
type gate struct {
	options
	own     *pki.PrivateKey
	keys    pki.Registry
	peers   *peers
	shared  *sharedKey
	bus     *event.Bus
	log     *slog.Logger
	rules   *autosign.Rules
	voucher voucher // nil unless the master's key is signed
	seats   seats
	// turns keeps sign-ins, which anyone can ask for, from starving all else of processor time.
	turns turns
	// filed is told of each key that is stored or moved.
	filed func(id string, state pki.State, address string)

	filing sync.Mutex
	// welcomed holds the ids that have signed in Salt's way since they last opened a job stream.
	welcomed sync.Map
}

// A verdict is what became of a key. Its text is the act of the event salt/auth.
type verdict string

const (
	accepted verdict = "accept"
	pending  verdict = "pend"
	denied   verdict = "denied"
	barred   verdict = "reject" // by autoreject_file, just now
	rejected verdict = ""       // as in Salt, its event has no act
	full     verdict = "full"
)

// ret is what a minion is told of any verdict but accepted.
func (v verdict) ret() value.Value {
	if v == full {
		return string(full)
	}
	return v == pending
}

// signIn returns the reply to an _auth request.
func (g *gate) signIn(ctx context.Context, load *value.Dict, from netip.Addr, publishPort int) (value.Value, error) {
	encryption, signing := pki.Encryption(load.Text("enc_algo")), pki.Signing(load.Text("sig_algo"))
	if _, err := encryption.Hash(); err != nil {
		return clearReply(value.DictOf("ret", "bad enc algo")), nil
	}
	if _, err := signing.Hash(); err != nil {
		return clearReply(value.DictOf("ret", "bad sig algo")), nil
	}
	ctx, cancel := context.WithTimeout(ctx, signInPatience)
	defer cancel()
	if g.turns.take(ctx) != nil {
		return nil, transport.ErrBusy
	}
	defer g.turns.release()
	answer, err := g.answer(load, encryption, from)
	if err != nil {
		return nil, err
	}
	if !answer.Has("ret") {
		answer.Set("publish_port", publishPort)
		if err := g.vouch(answer, signing); err != nil {
			return nil, err
		}
	}
	answer.Set("nonce", load.Text("nonce"))
	packed, err := wire.Marshal(answer)
	if err != nil {
		return nil, err
	}
	signature, err := g.own.Sign(signing, packed)
	return value.DictOf("enc", "clear", "load", value.Bytes(packed), "sig", value.Bytes(signature)), err
}

func (g *gate) vouch(answer *value.Dict, scheme pki.Signing) error {
	if g.voucher == nil {
		return nil
	}
	signature, err := g.voucher(scheme)
	answer.Set("pub_sig", signature)
	return err
}

func clearReply(load *value.Dict) *value.Dict { return value.DictOf("enc", "clear", "load", load) }

func (g *gate) answer(load *value.Dict, encryption pki.Encryption, from netip.Addr) (*value.Dict, error) {
	id := load.Text("id")
	key, err := pki.ParsePublic(load.Text("pub"))
	if err := errors.Join(pki.CheckID(id), err); err != nil {
		g.log.Warn("Refused to sign a minion in", "peer", from, "reason", err)
		return value.DictOf("ret", false), nil
	}
	// The epoch is taken first: a key that is removed after it is filed then also ends this epoch.
	shared := g.shared.current()
	outcome, err := g.file(id, key, load.Dict("autosign_grains"), from)
	if err != nil { // not a refusal, on which the minion would exit
		return nil, fmt.Errorf("cannot file the key of %s: %w", id, err)
	}
	g.announce(id, key, outcome, from)
	if outcome != accepted {
		return value.DictOf("ret", outcome.ret()), nil
	}
	p, err := g.peers.accepted(id)
	if err != nil {
		return nil, err
	}
	g.peers.seenAt(p, from)
	g.welcomed.Store(id, true)
	return g.welcome(p, shared, encryption, wire.Binary(load.Get("token")))
}

// welcome makes the answer to an accepted minion. Only its key's owner can use it.
func (g *gate) welcome(p *peer, shared *epoch, encryption pki.Encryption, challenge []byte) (*value.Dict, error) {
	answer := value.DictOf("enc", "pub", "pub_key", g.own.Public().PEM(), "sig", value.Bytes(shared.endorsement()))
	if g.Link {
		answer.Set(link.Offer, link.Version)
	}
	secrets := value.DictOf("aes", shared.key.Text(), "session", g.peers.sessionOf(p).Text())
	if len(challenge) > 0 { // one meant for another master's key goes unanswered, which tells the minion so
		if secret, err := g.own.Decrypt(encryption, challenge); err == nil {
			secrets.Set("token", value.Bytes(secret))
		}
	}
	for name, secret := range secrets.All() {
		encrypted, err := p.key.Encrypt(encryption, wire.Binary(secret))
		if err != nil {
			return nil, err
		}
		answer.Set(name, value.Bytes(encrypted))
	}
	return answer, nil
}

// announceLink fires salt/auth for a minion that has come back by the link alone.
func (g *gate) announceLink(p *peer, from netip.Addr) {
	if _, announced := g.welcomed.LoadAndDelete(p.id); !announced {
		g.announce(p.id, p.key, accepted, from)
	}
}

func (g *gate) announce(id string, key *pki.PublicKey, outcome verdict, from netip.Addr) {
	switch outcome {
	case denied:
		g.log.Warn("Denied a key, as its id already has another", "id", id, "peer", from)
	case full:
		g.log.Warn("Turned a key away, as max_minions are connected or max_pending_keys are waiting", "id", id, "peer", from)
	case barred:
		g.log.Info("Rejected a key, as autoreject_file lists its id", "id", id, "peer", from)
	case rejected:
		g.log.Info("A minion with a rejected key tried to sign in", "id", id, "peer", from)
	case pending:
		g.log.Info("A key waits for salt-key to accept it", "id", id, "peer", from)
	case accepted:
		g.log.Info("A minion signed in", "id", id, "peer", from)
	}
	if !g.AuthEvents {
		return
	}
	data := value.DictOf("result", outcome == accepted || outcome == pending, "id", id, "pub", key.PEM())
	if outcome != rejected {
		data.Set("act", string(outcome))
	}
	g.bus.Fire("salt/auth", data)
}

// holding is what one folder of keys has under an id.
type holding int

const (
	noKey holding = iota
	sameKey
	otherKey
)

func (g *gate) holdings(id string, key *pki.PublicKey) (map[pki.State]holding, error) {
	held := map[pki.State]holding{}
	// Pending comes first, so that a key which salt-key is moving out of it is not missed.
	for _, state := range []pki.State{pki.Pending, pki.Accepted, pki.Rejected, pki.Denied} {
		text, err := g.keys.Read(state, id)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		held[state] = otherKey
		if filed, err := pki.ParsePublic(text); err == nil && filed.Equal(key) {
			held[state] = sameKey
		}
	}
	return held, nil
}

// file decides about a key, and stores it where it then belongs.
func (g *gate) file(id string, key *pki.PublicKey, grains *value.Dict, address netip.Addr) (verdict, error) {
	if !g.seats.freeFor(id) {
		return full, nil
	}
	g.filing.Lock()
	defer g.filing.Unlock()
	held, err := g.holdings(id, key)
	if err != nil {
		return rejected, err
	}
	put := func(state pki.State) (err error) {
		if held[state] == sameKey {
			return nil
		}
		defer func() {
			if err == nil {
				g.filed(id, state, address.String())
			}
		}()
		for _, from := range []pki.State{pki.Pending, pki.Denied} {
			if state != pki.Denied && held[from] == sameKey {
				return g.keys.Move(id, from, state)
			}
		}
		return g.keys.Write(state, id, key.PEM())
	}
	switch {
	case g.OpenMode:
		return accepted, put(pki.Accepted)
	case held[pki.Rejected] != noKey:
		return rejected, nil
	case held[pki.Accepted] == sameKey:
		return accepted, nil
	case held[pki.Accepted] == otherKey:
		return denied, put(pki.Denied)
	}
	switch unwanted, err := g.rules.Rejects(id); {
	case err != nil:
		return rejected, fmt.Errorf("autoreject_file: %w", err)
	case unwanted && held[pki.Pending] != noKey:
		g.filed(id, pki.Rejected, address.String())
		return barred, g.keys.Move(id, pki.Pending, pki.Rejected)
	case unwanted:
		return barred, put(pki.Rejected)
	case held[pki.Pending] == otherKey:
		return denied, put(pki.Denied)
	case g.rules.Accepts(id, grains):
		return accepted, put(pki.Accepted)
	case held[pki.Pending] == sameKey:
		return pending, nil
	}
	waiting, err := g.keys.List(pki.Pending)
	if err != nil || len(waiting) >= g.MaxPendingKeys {
		return full, err
	}
	return pending, put(pki.Pending)
}
