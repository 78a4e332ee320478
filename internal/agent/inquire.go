package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"time"

	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

// The fields with which Salt's command ping, which only echoes, carries an inquiry to Brine's master and its answer back.
const (
	InquiryField = "brine_inquiry"
	AnswerField  = "brine_answer"
)

// A KeyStanding is what a master holds under a minion's id.
type KeyStanding string

// The standings.
const (
	KeyUnknown    KeyStanding = "unknown"
	KeyPending    KeyStanding = "pending"
	KeyAccepted   KeyStanding = "accepted"
	KeyRejected   KeyStanding = "rejected"
	KeyDenied     KeyStanding = "denied" // the id has another key
	KeyTurnedAway KeyStanding = "full"
)

// An Answer is what a master says of itself and of a key. It is unsigned, so it is fit only for showing.
type Answer struct {
	Key         KeyStanding // "" if none was asked after
	PublishPort int
	Link        bool
	// Ahead is how far this host's clock is ahead of the master's, and TTL the master's request_server_ttl.
	Ahead, TTL time.Duration
	// Finger is the fingerprint of the master's key.
	Finger string
	// Distrust is why the two would not sign in, whatever the key's standing, or nil.
	Distrust error
}

// Inquire asks the master how own stands, which may be nil, and changes nothing on either side. Salt's master gives no Answer.
func (a *Agent) Inquire(ctx context.Context, own *pki.PublicKey, now func() time.Time) (*Answer, error) {
	c := a.salt
	inquiry := value.DictOf("id", c.ID, "sig_algo", c.Signing)
	if own != nil {
		inquiry.Set("pub", own.PEM())
	}
	load := value.DictOf("cmd", "ping", InquiryField, inquiry)
	reply, err := c.exchange(ctx, value.DictOf("enc", "clear", "version", c.Version, "load", load), c.AuthTimeout)
	if err != nil {
		return nil, err
	}
	whole, _ := reply.(*value.Dict)
	fields := whole.Dict(AnswerField)
	if fields == nil && whole.Text("cmd") == "ping" {
		return nil, nil
	}
	if fields == nil {
		return nil, errors.New("the master refused to answer: its log has the reason")
	}
	number := func(name string) int { n, _ := fields.Get(name).(int); return n }
	answer := &Answer{
		Key: KeyStanding(fields.Text("key")), PublishPort: number("publish_port"), Link: fields.Get("link") == true,
		Ahead: now().Sub(time.UnixMilli(int64(number("time")))), TTL: time.Duration(number("ttl")) * time.Second,
		Distrust: c.distrust(fields, number("minimum_version")),
	}
	answer.Finger, err = pki.Fingerprint(fields.Text("pub_key"), c.HashType)
	return answer, err
}

// distrust makes the checks of signing in on what the master says of itself.
func (c *saltChannel) distrust(fields *value.Dict, minimumVersion int) error {
	if c.Version < minimumVersion {
		return fmt.Errorf("the master's minimum_auth_version is %d: raise this minion's auth_version to that", minimumVersion)
	}
	known, err := pki.ReadPublic(c.knownMasterPath())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: delete the file, and the minion will save the master's key again", err)
	}
	if c.OpenMode {
		known = nil
	}
	if known, err = c.checkVoucher(fields, known); err == nil {
		_, err = c.checkMasterKey(fields.Text("pub_key"), known)
	}
	return err
}

// Reach opens a connection to one of the master's ports as the minion would, and closes it.
func (a *Agent) Reach(ctx context.Context, port string) error {
	ctx, cancel := context.WithTimeout(ctx, a.options.AuthTimeout)
	defer cancel()
	conn, err := a.salt.network.Dial(ctx, net.JoinHostPort(a.salt.host, port))
	if err != nil {
		return err
	}
	return conn.Close()
}
