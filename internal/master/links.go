package master

import (
	"context"
	"crypto"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/brine-project/brine/internal/link"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// links is the master behind the link: it proves who is there, and hands on to the commands and the switchboard.
type links struct {
	peers    *peers
	board    *switchboard
	salt     *saltSide
	commands map[string]command
	storeID  string
	log      *slog.Logger
}

func newLinkServer(o options, own *pki.PrivateKey, signIns turns, l *links) (*link.Server, error) {
	certificate, err := link.Certificate("master", rationedSigner{own.Signer(), signIns})
	return link.NewServer(certificate, l, link.Limits{MessageSize: o.MaxMessageSize, Waiting: o.MaxQueuedJobs}, l.log), err
}

// rationedSigner makes handshakes share the processor time that sign-ins may have.
type rationedSigner struct {
	crypto.Signer
	turns turns
}

func (s rationedSigner) Sign(random io.Reader, digest []byte, opts crypto.SignerOpts) ([]byte, error) {
	const patience = 5 * time.Second // by then the minion has given up
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if err := s.turns.take(ctx); err != nil {
		return nil, errors.New("too many minions are signing in")
	}
	defer s.turns.release()
	return s.Signer.Sign(random, digest, opts)
}

// prove finds the key by the id, and never the id by the key.
func (l *links) prove(from link.Peer) (*peer, error) {
	p, err := l.peers.accepted(from.ID)
	if err == nil && !p.key.Is(from.Key) {
		err = fmt.Errorf("this is not the accepted key of %s", from.ID)
	}
	if err != nil {
		return nil, &link.Status{Code: link.PermissionDenied, Message: err.Error()}
	}
	return p, nil
}

// Admit implements link.Handler.
func (l *links) Admit(from link.Peer) (context.Context, error) {
	p, err := l.prove(from)
	if err != nil {
		return nil, err
	}
	return p.accepted, nil
}

// Call implements link.Handler.
func (l *links) Call(ctx context.Context, from link.Peer, load *value.Dict) (value.Value, error) {
	p, err := l.prove(from)
	if err != nil {
		return nil, err
	}
	if load.Has("id") && load.Get("id") != p.id {
		l.log.Warn("Refused a request in another's name", "id", p.id, "claimed", fmt.Sprintf("%.80v", load.Get("id")))
		return nil, &link.Status{Code: link.PermissionDenied, Message: "a minion speaks only for itself"}
	}
	name := load.Text("cmd")
	if name == link.Hello {
		l.peers.barVersion2(ctx, p)
		return value.DictOf("store", l.storeID), nil
	}
	command, known := l.commands[name]
	if !known {
		return nil, &link.Status{Code: link.Unimplemented, Message: fmt.Sprintf("it has no command %.40q", name)}
	}
	load.Set("id", p.id)
	result, err := command.run(ctx, p.id, load)
	if err == nil {
		return result, nil
	}
	l.log.Error("A minion's request failed", "id", p.id, "command", name, "error", err)
	if command.private {
		return nil, errors.New("see its log")
	}
	return command.failure, nil
}

// Jobs implements link.Handler.
func (l *links) Jobs(from link.Peer, greeting *value.Dict, out *link.Stream) (heard func(*value.Dict), ended func(), err error) {
	p, err := l.prove(from)
	if err != nil {
		return nil, nil, err
	}
	l.peers.seenAt(p, from.Address)
	if greeting.Text("role") == link.RoleSyndic {
		if !l.salt.syndics.includes(p.id) {
			return nil, nil, &link.Status{Code: link.PermissionDenied, Message: "a syndic " + syndicNeeds}
		}
		l.salt.gate.announceLink(p, from.Address)
		l.salt.syndics.register(p.id)
		return func(*value.Dict) {}, l.board.addSyndic(p, out), nil
	}
	var own *line
	if !l.salt.gate.seats.take(p.id, func() { own = l.board.connect(p, from.Address, out, wire.Texts(greeting.Get("holding"))) }) {
		l.salt.gate.announce(p.id, p.key, full, from.Address)
		return nil, nil, &link.Status{Code: link.ResourceExhausted, Message: "it takes no more minions: see its option max_minions"}
	}
	l.salt.gate.announceLink(p, from.Address)
	return func(message *value.Dict) { l.board.hear(own, out, message) }, func() { l.board.disconnect(own, out) }, nil
}
