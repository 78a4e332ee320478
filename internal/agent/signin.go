package agent

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/link"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/transport"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// A refusal is a failure to sign in that lasts until someone acts.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

// errUnverified marks an answer that anyone could have sent.
var errUnverified = errors.New("the answer is unverified, as this minion has never been accepted")

func (c *saltChannel) SignIn(ctx context.Context) error {
	_, err := c.sessionAfter(ctx, c.session.Load())
	return err
}

// sessionAfter returns a session other than stale, signing in unless another goroutine just has.
func (c *saltChannel) sessionAfter(ctx context.Context, stale *session) (*session, error) {
	if s := c.session.Load(); s != stale && s != nil {
		return s, nil
	}
	c.signingIn.Lock()
	defer c.signingIn.Unlock()
	if s := c.session.Load(); s != stale && s != nil {
		return s, nil
	}
	sleep(ctx, time.Until(c.notBefore))
	s, err := c.signIn(ctx)
	if errors.Is(err, transport.ErrNoReply) && c.trust.ReauthDelay > 0 { // the master is there, and too many are asking
		c.notBefore = time.Now().Add(rand.N(c.trust.ReauthDelay))
	}
	if err != nil {
		return nil, err
	}
	c.log.Debug("Signed in", "master", c.address)
	c.session.Store(s)
	return s, nil
}

// persist calls signIn until it succeeds, the master refuses, or auth_tries are spent.
func (o options) persist(ctx context.Context, signIn func(context.Context) error) error {
	var delay backoff
	for try := 1; ; try++ {
		err := signIn(ctx)
		if err == nil || try >= o.AuthTries || ctx.Err() != nil || errors.As(err, new(refusal)) {
			return err
		}
		sleep(ctx, delay.next())
	}
}

// attempt is what one request to sign in must find in its reply.
type attempt struct {
	nonce  string
	known  *pki.PublicKey // the master's saved key, or nil
	secret string         // encrypted to known, for the master to give back
}

func (c *saltChannel) knownMasterPath() string {
	if c.Role == link.RoleSyndic {
		return filepath.Join(c.PKIDir, pki.SyndicsMaster)
	}
	return filepath.Join(c.PKIDir, pki.KnownMaster)
}

func (c *saltChannel) signIn(ctx context.Context) (*session, error) {
	own, err := c.key()
	if err != nil {
		return nil, refusal{err}
	}
	a := attempt{nonce: wire.NewNonce(), secret: wire.NewKey().Text()}
	load, err := c.introduction(own, &a)
	if err != nil {
		return nil, refusal{err}
	}
	reply, err := c.exchange(ctx, value.DictOf("enc", "clear", "version", c.Version, "load", load), c.AuthTimeout)
	if err != nil {
		return nil, err
	}
	s, err := c.readAnswer(reply, own, a)
	if err != nil {
		return nil, refusal{err}
	}
	if last := c.session.Load(); last != nil {
		s.token = last.token
	} else {
		s.token = sync.OnceValue(func() value.Bytes { return value.Bytes(own.Token()) })
	}
	return s, nil
}

// introduction makes the load of _auth, and notes the master's saved key in a.
func (c *saltChannel) introduction(own *pki.PrivateKey, a *attempt) (*value.Dict, error) {
	load := value.DictOf("cmd", "_auth", "id", c.ID, "pub", own.Public().PEM(), "nonce", a.nonce,
		"enc_algo", c.Encryption, "sig_algo", c.Signing)
	if len(c.AutosignGrains) > 0 {
		grains := value.NewDict(len(c.AutosignGrains))
		for _, name := range c.AutosignGrains {
			grains.Set(name, c.grains.Get(name))
		}
		load.Set("autosign_grains", grains)
	}
	known, err := pki.ReadPublic(c.knownMasterPath())
	if c.OpenMode || errors.Is(err, fs.ErrNotExist) {
		return load, nil
	}
	if err != nil {
		return nil, err
	}
	a.known = known
	challenge, err := known.Encrypt(c.encryption, []byte(a.secret))
	load.Set("token", value.Bytes(challenge))
	return load, err
}

func (c *saltChannel) readAnswer(reply value.Value, own *pki.PrivateKey, a attempt) (*session, error) {
	if reply == wire.BadLoad {
		return nil, fmt.Errorf("the master refused protocol version %d: see its option minimum_auth_version", c.Version)
	}
	outer, _ := reply.(*value.Dict)
	signed := wire.Binary(outer.Get("load"))
	answer, err := wire.UnmarshalDict(signed)
	if err != nil {
		return nil, fmt.Errorf("the master gave an unsigned answer: %.200s", value.Repr(reply))
	}
	master := a.known
	if !answer.Has("ret") {
		if a.known, err = c.checkVoucher(answer, a.known); err != nil {
			return nil, err
		}
		if master, err = c.checkMasterKey(answer.Text("pub_key"), a.known); err != nil {
			return nil, err
		}
	}
	if master != nil && master.Verify(c.signing, signed, wire.Binary(outer.Get("sig"))) != nil {
		if !answer.Has("ret") || !c.trust.SignedMasterKey {
			return nil, c.changedKey()
		}
		master = nil // another of the fleet's masters, perhaps: only an acceptance shows its key
	}
	if answer.Text("nonce") != a.nonce {
		return nil, errors.New("the master's answer is to another request")
	}
	if answer.Has("ret") {
		return nil, c.explainRefusal(answer.Get("ret"), master != nil)
	}
	s, err := c.readAcceptance(answer, master, own, a)
	if err == nil && a.known == nil {
		err = pki.WriteFile(c.knownMasterPath(), []byte(answer.Text("pub_key")), 0o644)
	}
	return s, err
}

// checkVoucher verifies the signature of the master's key by the fleet's signing key. It
// returns the saved key, or nil if the master has another, which the signature makes good.
func (c *saltChannel) checkVoucher(answer *value.Dict, known *pki.PublicKey) (*pki.PublicKey, error) {
	switch signed := answer.Has("pub_sig"); {
	case signed && !c.trust.SignedMasterKey:
		return nil, errors.New("the master signs its key, and this minion does not check that: set verify_master_pubkey_sign")
	case !signed && c.trust.SignedMasterKey:
		return nil, errors.New("verify_master_pubkey_sign is set, and the master does not sign its key: set master_sign_pubkey there")
	case !signed:
		return known, nil
	}
	text := answer.Text("pub_key")
	if offered, err := pki.ParsePublic(text); err != nil || known == nil || !known.Equal(offered) {
		known = nil
	} else if !c.trust.AlwaysVerify {
		return known, nil
	}
	path := filepath.Join(c.PKIDir, c.trust.SigningKeyName+".pub")
	signer, err := pki.ReadPublic(path)
	if err != nil {
		return nil, fmt.Errorf("verify_master_pubkey_sign needs the signing key (%w): copy it from the master", err)
	}
	signature, err := base64.StdEncoding.DecodeString(strings.TrimSpace(answer.Text("pub_sig")))
	if err != nil || signer.Verify(c.signing, []byte(text), signature) != nil {
		return nil, fmt.Errorf("the key of the master at %s is not signed by %s", c.address, path)
	}
	return known, nil
}

func (c *saltChannel) explainRefusal(ret value.Value, verified bool) error {
	switch {
	case ret == true:
		return fmt.Errorf("%w: run 'salt-key -a %s' on %s", ErrPending, c.ID, c.host)
	case ret != false:
		return fmt.Errorf("the master takes no more minions (%.40s): see its options max_minions and max_pending_keys", value.Str(ret))
	}
	err := fmt.Errorf("%w: to start again, run 'salt-key -d %s' on %s", ErrRejected, c.ID, c.host)
	if !verified {
		return fmt.Errorf("%w (%w)", err, errUnverified)
	}
	return err
}

func (c *saltChannel) changedKey() error {
	return fmt.Errorf("the master at %s does not have the key that this minion knows: if you replaced it, delete %s",
		c.address, c.knownMasterPath())
}

func (c *saltChannel) checkMasterKey(text string, known *pki.PublicKey) (*pki.PublicKey, error) {
	master, err := pki.ParsePublic(text)
	if err != nil {
		return nil, fmt.Errorf("the master's key: %w", err)
	}
	if known != nil && !known.Equal(master) {
		return nil, c.changedKey()
	}
	if c.MasterFinger == "" {
		return master, nil
	}
	finger, err := pki.Fingerprint(master.PEM(), c.HashType) // of the key in use, whatever else text holds
	if err == nil && !strings.EqualFold(finger, c.MasterFinger) {
		err = fmt.Errorf("the master's key has the fingerprint %s, which is not master_finger: compare with 'salt-key -F' on the master", finger)
	}
	return master, err
}

func (c *saltChannel) readAcceptance(answer *value.Dict, master *pki.PublicKey, own *pki.PrivateKey, a attempt) (*session, error) {
	if a.known != nil {
		if secret, err := own.Decrypt(c.encryption, wire.Binary(answer.Get("token"))); err != nil || string(secret) != a.secret {
			return nil, c.changedKey()
		}
	}
	shared, err := c.decryptKey(answer.Get("aes"))
	if err != nil {
		return nil, err
	}
	if !master.Endorsed(shared.Text(), wire.Binary(answer.Get("sig"))) {
		return nil, errors.New("the shared key is not signed by the master")
	}
	s := &session{master: master, shared: shared, offersLink: answer.Get(link.Offer) == link.Version}
	s.publishPort, _ = answer.Get("publish_port").(int)
	switch {
	case c.Version >= 3 && answer.Has("session"):
		s.private, err = c.decryptKey(answer.Get("session"))
	case c.MinimumVersion > 2:
		err = errors.New("the master speaks protocol version 2, which this minion's minimum_auth_version forbids")
	}
	return s, err
}
