package agent

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"

	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// jobStream is what is remembered from one published job to the next, across
// connections. Only the goroutine in Jobs uses it.
type jobStream struct {
	key    *wire.Key
	serial int  // of the last job under key
	signed bool // a job under key was signed, so all must be
}

func (c *saltChannel) Jobs(ctx context.Context, listening func(), take func(*value.Dict)) error {
	s, err := c.sessionAfter(ctx, nil)
	if err != nil {
		return err
	}
	hello, err := c.hello(s)
	if err != nil {
		return err
	}
	subscription, err := c.network.Subscribe(ctx, net.JoinHostPort(c.host, strconv.Itoa(s.publishPort)), c.ID, hello, c.MaxMessageSize)
	if err != nil {
		return fmt.Errorf("cannot reach the master's publish port: %w", err)
	}
	defer subscription.Close()
	defer context.AfterFunc(ctx, subscription.Close)()
	listening()
	for {
		body, err := subscription.Next()
		if err != nil {
			return fmt.Errorf("lost the connection to the master: %w", err)
		}
		load, err := c.openJob(ctx, body)
		switch {
		case errors.As(err, new(refusal)):
			return err
		case err != nil:
			c.log.Warn("Dropped a job", "reason", err)
		default:
			take(load)
		}
	}
}

// hello tells a TCP publish port who is there. It is under the shared key in either version.
func (c *saltChannel) hello(s *session) ([]byte, error) {
	sealed, err := s.shared.Seal(value.DictOf("id", c.ID, "tok", s.token()), "")
	if err != nil {
		return nil, err
	}
	return wire.Marshal(value.DictOf("enc", "aes", "version", c.Version, "load", sealed))
}

func (c *saltChannel) openJob(ctx context.Context, body []byte) (*value.Dict, error) {
	wrapper, err := wire.UnmarshalDict(body)
	if err != nil {
		return nil, err
	}
	sealed, signed := wrapper.Get("load"), wrapper.Has("sig")
	if signed {
		scheme := pki.Signing(wrapper.Text("sig_algo"))
		if err := c.session.Load().master.Verify(scheme, wire.Binary(sealed), wire.Binary(wrapper.Get("sig"))); err != nil {
			return nil, fmt.Errorf("it is not signed by the master: %w", err)
		}
	}
	load, err := c.unsealJob(ctx, sealed)
	if err != nil {
		return nil, err
	}
	if !signed && (c.RequireSignedJob || c.stream.signed) {
		return nil, errors.New("it is not signed: see the master's option sign_pub_messages")
	}
	c.stream.signed = signed
	if serial, numbered := load.Get("serial").(int); numbered {
		if serial <= c.stream.serial {
			return nil, fmt.Errorf("it is a replay: its serial is %d, and %d was seen", serial, c.stream.serial)
		}
		c.stream.serial = serial
	}
	load.Delete("serial")
	return load, nil
}

// unsealJob tries the key of the last job, the session's, and then a new
// session's: a job that will not open is the only sign of a rotation.
func (c *saltChannel) unsealJob(ctx context.Context, sealed value.Value) (*value.Dict, error) {
	if c.stream.key != nil {
		if load, err := c.stream.key.OpenDict(sealed); !errors.Is(err, wire.ErrWrongKey) {
			return load, err
		}
	}
	s := c.session.Load()
	load, err := s.shared.OpenDict(sealed)
	if errors.Is(err, wire.ErrWrongKey) {
		if err = c.persist(ctx, c.SignIn); err == nil { // the whole fleet is signing in now
			s = c.session.Load()
			load, err = s.shared.OpenDict(sealed)
		}
	}
	if err == nil {
		c.stream = jobStream{key: s.shared}
	}
	return load, err
}
