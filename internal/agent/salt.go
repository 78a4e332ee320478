package agent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/transport"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// ErrUnsendable means that a request cannot be encoded, or is too large; trying again is useless.
var ErrUnsendable = errors.New("the data cannot be sent to the master")

// errStale means that the master no longer knows the keys that it gave out.
var errStale = errors.New("the master did not recognise this minion's session")

// saltChannel is a Channel over Salt's own protocol, versions 2 and 3.
type saltChannel struct {
	options
	trust         trust
	host, address string
	encryption    pki.Encryption
	signing       pki.Signing
	grains        *value.Dict
	log           *slog.Logger
	network       *transport.Config
	requester     *transport.Requester
	key           func() (*pki.PrivateKey, error) // a job's process may never need it

	signingIn sync.Mutex
	notBefore time.Time // of the next sign-in; guarded by signingIn
	session   atomic.Pointer[session]
	stream    jobStream
}

// trust holds the options that only Salt's protocol needs.
type trust struct {
	SignedMasterKey bool          `arg:"verify_master_pubkey_sign"`
	AlwaysVerify    bool          `arg:"always_verify_signature"`
	SigningKeyName  string        `arg:"master_sign_key_name" default:"master_sign"`
	SignReturns     bool          `arg:"minion_sign_messages"`
	ReauthDelay     time.Duration `arg:"random_reauth_delay" default:"10"`
}

// A session is what signing in yields. It never changes.
type session struct {
	master      *pki.PublicKey
	token       func() value.Bytes // slow to make, and of no use on the link
	shared      *wire.Key          // every minion has it
	private     *wire.Key          // nil in version 2
	publishPort int
	offersLink  bool
}

func newSaltChannel(opts *value.Dict, o options, grains *value.Dict, log *slog.Logger) (*saltChannel, error) {
	host, port, badMaster := o.master()
	network, badNetwork := transport.Configure(opts)
	if err := errors.Join(badMaster, badNetwork); err != nil {
		return nil, err
	}
	c := &saltChannel{
		options: o, network: network, host: host, address: net.JoinHostPort(host, port), grains: grains, log: log,
		encryption: pki.Encryption(o.Encryption), signing: pki.Signing(o.Signing),
		key: sync.OnceValues(func() (*pki.PrivateKey, error) { return pki.LoadPair(o.PKIDir, pki.MinionPair, o.KeySize) }),
	}
	if err := bind.Decode(opts, &c.trust); err != nil {
		return nil, err
	}
	c.requester = network.NewRequester(c.address, o.MaxMessageSize)
	if o.Version != 2 && o.Version != 3 {
		return nil, fmt.Errorf("auth_version must be 2 or 3, not %d", o.Version)
	}
	_, badEncryption := c.encryption.Hash()
	_, badSigning := c.signing.Hash()
	return c, errors.Join(badEncryption, badSigning)
}

func (c *saltChannel) Close() { c.requester.Close() }

func (c *saltChannel) Credentials() *value.Dict {
	s := c.session.Load()
	if s == nil {
		return nil
	}
	credentials := value.DictOf("master", s.master.PEM(), "token", s.token(), "shared", s.shared.Text(), "publish_port", s.publishPort)
	if s.private != nil {
		credentials.Set("private", s.private.Text())
	}
	return credentials
}

func (c *saltChannel) Resume(credentials *value.Dict) error {
	s := &session{token: func() value.Bytes { return value.Bytes(wire.Binary(credentials.Get("token"))) }}
	s.publishPort, _ = credentials.Get("publish_port").(int)
	var badMaster, badShared, badPrivate error
	s.master, badMaster = pki.ParsePublic(credentials.Text("master"))
	s.shared, badShared = wire.ParseKey(credentials.Text("shared"))
	if credentials.Has("private") {
		s.private, badPrivate = wire.ParseKey(credentials.Text("private"))
	}
	if err := errors.Join(badMaster, badShared, badPrivate); err != nil {
		return err
	}
	c.session.Store(s)
	return nil
}

func (c *saltChannel) Request(ctx context.Context, command string, load *value.Dict) (value.Value, error) {
	var (
		delay backoff
		stale *session
	)
	for try := 1; ; try++ {
		s, err := c.sessionAfter(ctx, stale)
		var reply value.Value
		if err == nil {
			reply, err = c.request(ctx, s, command, load)
		}
		switch {
		case err == nil:
			return reply, nil
		case errors.Is(err, errStale) && stale == nil: // a routine rotation costs no try
			stale = s
			try--
		case try >= c.RequestTries || ctx.Err() != nil || errors.Is(err, ErrUnsendable) || errors.As(err, new(refusal)):
			return nil, err
		default:
			if errors.Is(err, errStale) {
				stale = s
			}
			sleep(ctx, delay.next())
		}
	}
}

func (c *saltChannel) request(ctx context.Context, s *session, command string, fields *value.Dict) (value.Value, error) {
	nonce := wire.NewNonce()
	load := fields.Clone()
	load.Set("cmd", command)
	if c.trust.SignReturns && (command == "_return" || command == "_syndic_return") {
		if err := c.sign(load); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrUnsendable, err)
		}
	}
	load.Set("nonce", nonce)
	key, envelope := s.shared, value.DictOf("enc", "aes", "version", 2, "enc_algo", c.Encryption, "sig_algo", c.Signing)
	if s.private != nil || command != "_file_envs" { // an old master fails on any field here
		load.Update(value.DictOf("id", c.ID, "tok", s.token()))
	}
	if s.private != nil {
		key = s.private
		load.Set("ts", int(time.Now().Unix()))
		envelope.Update(value.DictOf("version", 3, "id", c.ID))
	}
	sealed, err := key.Seal(load, "")
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnsendable, err)
	}
	envelope.Set("load", sealed)
	reply, err := c.exchange(ctx, envelope, c.RequestTimeout)
	if err != nil {
		return nil, err
	}
	if reply == wire.BadLoad {
		return nil, errStale
	}
	if fields, ok := reply.(*value.Dict); ok && command == "_pillar" {
		return c.openPillar(s, fields, nonce)
	}
	result, err := key.Open(reply, nonce)
	if text, plain := reply.(string); plain && err != nil {
		return nil, fmt.Errorf("the master refused %s: %.200q", command, text)
	}
	if errors.Is(err, wire.ErrWrongKey) {
		return nil, errStale
	}
	if err == nil && command == "_pillar" { // other minions may have this key, so it is never believed
		return nil, fmt.Errorf("the master did not compile the pillar (%.300s): see its log", value.Str(result))
	}
	return result, err
}

// sign adds a signature of the load as the master will pack it again, once it has been decoded.
func (c *saltChannel) sign(load *value.Dict) error {
	load.Set("id", c.ID)
	load.Delete("_stamp") // Salt's master drops it first
	packed, err := wire.Marshal(load)
	if err != nil {
		return err
	}
	decoded, badLoad := wire.Unmarshal(packed)
	packed, badAgain := wire.Marshal(decoded)
	own, badKey := c.key()
	if err := errors.Join(badLoad, badAgain, badKey); err != nil {
		return err
	}
	signature, err := own.Sign("", packed)
	load.Set("sig", value.Bytes(signature))
	return err
}

// exchange sends one envelope and decodes the reply.
func (c *saltChannel) exchange(ctx context.Context, envelope *value.Dict, timeout time.Duration) (value.Value, error) {
	body, err := wire.Marshal(envelope)
	if err == nil && len(body) > c.MaxMessageSize {
		err = fmt.Errorf("it has %d bytes, and max_message_size is %d", len(body), c.MaxMessageSize)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnsendable, err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("waited %s", timeout))
	defer cancel()
	reply, err := c.requester.Request(ctx, body)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the master: %w", err)
	}
	return wire.Unmarshal(reply)
}

// openPillar reads a reply that is sealed with a key of its own, for this minion alone, and signed.
func (c *saltChannel) openPillar(s *session, reply *value.Dict, nonce string) (value.Value, error) {
	if !reply.Has("key") {
		return nil, errStale
	}
	key, err := c.decryptKey(reply.Get("key"))
	if err != nil {
		return nil, err
	}
	signed, err := key.OpenDict(reply.Get("pillar"))
	if err != nil {
		return nil, err
	}
	data := wire.Binary(signed.Get("data"))
	if err := s.master.Verify(c.signing, data, wire.Binary(signed.Get("sig"))); err != nil {
		return nil, fmt.Errorf("the pillar is not signed by the master: %w", err)
	}
	inner, err := wire.UnmarshalDict(data)
	if err != nil {
		return nil, err
	}
	if inner.Text("nonce") != nonce || !bytes.Equal(wire.Binary(inner.Get("key")), wire.Binary(reply.Get("key"))) {
		return nil, errors.New("the pillar answers another request")
	}
	return inner.Get("pillar"), nil
}

// decryptKey reads an AES key that the master encrypted to this minion.
func (c *saltChannel) decryptKey(encrypted value.Value) (*wire.Key, error) {
	own, err := c.key()
	if err != nil {
		return nil, err
	}
	text, err := own.Decrypt(c.encryption, wire.Binary(encrypted))
	if err != nil {
		return nil, fmt.Errorf("the master's reply is not for this minion's key: %w", err)
	}
	return wire.ParseKey(string(text))
}
