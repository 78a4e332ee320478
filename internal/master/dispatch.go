package master

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/transport"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// This file is Salt's protocol on the request port: it opens envelopes, proves
// who sent them, and seals the replies. The commands know nothing of that.

const nonceSize = 32

// A dispatcher is the server as the request port of one transport sees it.
type dispatcher struct {
	*server
	publishPort int
}

// Knows implements transport.Handler.
func (s dispatcher) Knows(address netip.Addr) bool { return s.peers.anyAt(address) }

// Handle implements transport.Handler.
func (s dispatcher) Handle(ctx context.Context, request transport.Request) ([]byte, error) {
	reply, err := s.reply(ctx, request)
	if errors.Is(err, transport.ErrBusy) {
		return nil, err
	}
	if errors.Is(err, wire.ErrWrongKey) { // routine after a restart or a rotation
		s.log.Debug("Told a minion to sign in again", "peer", request.Peer)
	} else if err != nil {
		s.log.Warn("Refused a request", "peer", request.Peer, "reason", err)
	}
	if err != nil {
		reply = wire.BadLoad
	}
	return wire.Marshal(reply)
}

func (s dispatcher) reply(ctx context.Context, request transport.Request) (value.Value, error) {
	if request.Body == nil {
		return nil, s.tooLarge()
	}
	envelope, err := wire.UnmarshalDict(request.Body)
	if err != nil {
		return nil, err
	}
	switch envelope.Text("enc") {
	case "clear":
		return s.replyClear(ctx, envelope, request)
	case "aes":
		return s.replySealed(ctx, envelope, request.Peer)
	}
	return nil, errors.New("the message is not one of Salt's")
}

func (s *server) tooLarge() error {
	return fmt.Errorf("before signing in, a message is limited to %d bytes by max_preauth_message_size", s.MaxStrangerSize)
}

func (s *server) versionOf(envelope *value.Dict) (int, error) {
	version, _ := envelope.Get("version").(int)
	if version < s.MinimumVersion {
		return 0, fmt.Errorf("it uses protocol version %d, and minimum_auth_version is %d: upgrade the minion, or for version 2 lower that option",
			version, s.MinimumVersion)
	}
	return version, nil
}

// replyClear holds the whole list of commands that need no minion's key.
func (s dispatcher) replyClear(ctx context.Context, envelope *value.Dict, request transport.Request) (value.Value, error) {
	load := envelope.Dict("load")
	if reply, known := s.desk.answer(ctx, load, request); known {
		return reply, nil
	}
	switch name := load.Text("cmd"); {
	case len(request.Body) > s.MaxStrangerSize:
		return nil, s.tooLarge()
	case name == "_auth":
		if _, err := s.versionOf(envelope); err != nil {
			return nil, err
		}
		return s.gate.signIn(ctx, load, request.Peer, s.publishPort)
	case name == "ping":
		return s.answerPing(load, request.Peer)
	}
	return value.NewDict(0), nil
}

// A sealedRequest is one whose envelope has been opened.
type sealedRequest struct {
	key     *wire.Key
	nonce   string
	load    *value.Dict
	command command
	from    *peer // nil only for a command that is anonymous in version 2
}

func (s *server) replySealed(ctx context.Context, envelope *value.Dict, address netip.Addr) (value.Value, error) {
	r, err := s.open(ctx, envelope)
	if err != nil {
		return nil, err
	}
	var id string
	if r.from != nil {
		id = r.from.id
		s.peers.seenAt(r.from, address)
	}
	if r.command.run == nil {
		s.log.Warn("A minion asked for something that Brine does not support", "id", id, "command", fmt.Sprintf("%.40s", r.load.Text("cmd")))
		return r.key.Seal(value.NewDict(0), r.nonce)
	}
	var result value.Value
	if err = s.signatures.check(r.load, r.from, s.log); err == nil {
		result, err = r.command.run(ctx, id, r.load)
	}
	if err != nil {
		s.log.Error("A minion's request failed", "id", id, "command", r.load.Text("cmd"), "error", err)
		return r.key.Seal(r.command.failure, r.nonce)
	}
	if r.command.private {
		return s.sealForOwner(result, r, envelope)
	}
	return r.key.Seal(result, r.nonce)
}

// open decrypts a request and proves its sender.
func (s *server) open(ctx context.Context, envelope *value.Dict) (r sealedRequest, err error) {
	version, err := s.versionOf(envelope)
	if err != nil {
		return r, err
	}
	if version >= sessionKeyVersion {
		if r.from, err = s.peers.accepted(envelope.Text("id")); err != nil {
			return r, err
		}
		r.key = s.peers.sessionOf(r.from)
	} else {
		r.key = s.shared.current().key
	}
	if r.load, err = r.key.OpenDict(envelope.Get("load")); err != nil {
		return r, err
	}
	r.command = s.commands[r.load.Text("cmd")]
	if r.nonce = r.load.Text("nonce"); len(r.nonce) != nonceSize {
		return r, errors.New("the request has no nonce")
	}
	if err := s.prove(ctx, &r, version); err != nil {
		return r, err
	}
	if version >= sessionKeyVersion {
		sent, _ := r.load.Get("ts").(int)
		if err := s.replays.admit(r.nonce, time.Unix(int64(sent), 0), time.Now()); err != nil {
			return r, fmt.Errorf("from %s: %w", r.from.id, err)
		}
	}
	for _, field := range []string{"tok", "nonce", "ts"} {
		r.load.Delete(field)
	}
	return r, nil
}

func (s *server) prove(ctx context.Context, r *sealedRequest, version int) (err error) {
	id, need := r.load.Text("id"), byToken
	if version < sessionKeyVersion {
		if need = r.command.inVersion2; need == anonymous {
			return nil
		}
		if r.from, err = s.peers.accepted(id); err != nil {
			return err
		}
	}
	if id != r.from.id {
		return fmt.Errorf("the minion %s claims to be %.80q", r.from.id, id)
	}
	if (need == byToken || r.load.Has("tok")) && !r.from.issuedToken(wire.Binary(r.load.Get("tok"))) {
		return fmt.Errorf("the request does not have the token of %s", id)
	}
	return s.peers.checkVersion(ctx, r.from, version)
}

// identify proves the id in the hello that opens a TCP connection to the publish port.
func (s *server) identify(hello []byte, from netip.Addr) (string, error) {
	envelope, err := wire.UnmarshalDict(hello)
	if err != nil {
		return "", err
	}
	load, err := s.shared.current().key.OpenDict(envelope.Get("load"))
	if err != nil {
		return "", err
	}
	p, err := s.peers.accepted(load.Text("id"))
	if err != nil {
		return "", err
	}
	if !p.issuedToken(wire.Binary(load.Get("tok"))) {
		return "", fmt.Errorf("the subscriber does not have the token of %s", p.id)
	}
	s.peers.seenAt(p, from)
	return p.id, nil
}

// sealForOwner seals a result with a new key that only the sender's private key
// unlocks, and signs it.
func (s *server) sealForOwner(result value.Value, r sealedRequest, envelope *value.Dict) (value.Value, error) {
	key := wire.NewKey()
	encryptedKey, err := r.from.key.Encrypt(pki.Encryption(envelope.Text("enc_algo")), []byte(key.Text()))
	if err != nil {
		return nil, err
	}
	data, err := wire.Marshal(value.DictOf("key", value.Bytes(encryptedKey), "pillar", result, "nonce", r.nonce))
	if err != nil {
		return nil, err
	}
	signature, err := s.gate.own.Sign(pki.Signing(envelope.Text("sig_algo")), data)
	if err != nil {
		return nil, err
	}
	sealed, err := key.Seal(value.DictOf("data", value.Bytes(data), "sig", value.Bytes(signature)), "")
	return value.DictOf("key", value.Bytes(encryptedKey), "pillar", sealed), err
}
