package agent

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/brine-project/brine/internal/link"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

// linkChannel reaches a master that has offered the link.
type linkChannel struct {
	salt        *saltChannel // has the options, the keys and the address
	memo        string       // a file that exists while the offer stands, and names the master's store
	certificate func() (tls.Certificate, error)
	inherited   []byte                            // the certificate that another process made, or nil; set before any use
	offer       atomic.Pointer[offer]             // nil without one
	stream      atomic.Pointer[link.Subscription] // the latest job stream, or nil

	mu  sync.Mutex
	own *link.Conn
	// standIn is a connection to another master with the same store. It serves requests while ours is away.
	standIn *link.Conn
}

type offer struct {
	master *pki.PublicKey
	store  string
}

// linkDown is a failure of the connection, after which a request may be tried again.
type linkDown struct{ error }

func (d linkDown) Unwrap() error { return d.error }

func newLinkChannel(salt *saltChannel, dataDir string) *linkChannel {
	c := &linkChannel{salt: salt, memo: filepath.Join(dataDir, "link", url.QueryEscape(salt.address))}
	c.certificate = sync.OnceValues(func() (tls.Certificate, error) {
		key, err := salt.key()
		if err != nil {
			return tls.Certificate{}, err
		}
		if leaf, err := x509.ParseCertificate(c.inherited); err == nil && key.Public().Is(leaf.PublicKey) {
			return tls.Certificate{Certificate: [][]byte{c.inherited}, PrivateKey: key.Signer(), Leaf: leaf}, nil
		}
		return link.Certificate(salt.ID, key.Signer())
	})
	return c
}

// recall reports whether there is an offer, and takes up one that an earlier process was given.
func (c *linkChannel) recall() bool {
	if c.offer.Load() != nil {
		return true
	}
	store, err := os.ReadFile(c.memo)
	if err != nil {
		return false
	}
	master, err := pki.ReadPublic(c.salt.knownMasterPath())
	if err == nil {
		err = c.salt.checkFinger(master)
	}
	if err == nil {
		c.offer.Store(&offer{master, string(store)})
	}
	return err == nil
}

func (c *linkChannel) accept(master *pki.PublicKey) { c.offer.Store(&offer{master: master}) }

func (c *linkChannel) forget() {
	c.offer.Store(nil)
	c.close()
	os.Remove(c.memo) // one that stays costs only a failed handshake
}

func (c *linkChannel) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, conn := range []*link.Conn{c.own, c.standIn} {
		if conn != nil {
			conn.Close()
		}
	}
	c.own, c.standIn = nil, nil
}

// connect makes sure of a connection that the master itself has answered on just now.
func (c *linkChannel) connect(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if works(c.own) {
		if _, err := c.greet(ctx, c.own); err == nil {
			return nil
		}
	}
	return c.redial(ctx)
}

func works(conn *link.Conn) bool { return conn != nil && !conn.Broken() }

// redial replaces the connection to our own master. The caller holds mu.
func (c *linkChannel) redial(ctx context.Context) (err error) {
	known := c.offer.Load()
	if known == nil {
		return errors.New("the master no longer offers the link")
	}
	var store string
	if c.own, store, err = c.dial(ctx, c.salt.address, known.master); err != nil {
		return fmt.Errorf("cannot reach the master: %w", err)
	}
	if store != known.store && c.offer.CompareAndSwap(known, &offer{known.master, store}) {
		if err := errors.Join(os.MkdirAll(filepath.Dir(c.memo), 0o700), pki.WriteFile(c.memo, []byte(store), 0o600)); err != nil {
			c.salt.log.Debug("The master's offer of the link was not saved", "error", err)
		}
	}
	return nil
}

func (c *linkChannel) dial(ctx context.Context, address string, master *pki.PublicKey) (_ *link.Conn, store string, err error) {
	certificate, err := c.certificate()
	if err != nil {
		return nil, "", err
	}
	limited, cancel := context.WithTimeout(ctx, c.salt.AuthTimeout)
	defer cancel()
	raw, err := c.salt.network.Dial(limited, address)
	if err != nil {
		return nil, "", err
	}
	conn, err := link.Connect(limited, raw, certificate, master, c.salt.MaxMessageSize)
	if err != nil {
		return nil, "", err
	}
	if store, err = c.greet(ctx, conn); err != nil {
		return nil, "", err
	}
	return conn, store, nil
}

// greet returns the name of the master's store. It closes a connection that gives no answer.
func (c *linkChannel) greet(ctx context.Context, conn *link.Conn) (store string, err error) {
	limited, cancel := context.WithTimeout(ctx, c.salt.AuthTimeout)
	defer cancel()
	reply, err := conn.Call(limited, value.DictOf("cmd", link.Hello))
	if err != nil && ctx.Err() == nil {
		conn.Close()
	}
	fields, _ := reply.(*value.Dict)
	return fields.Text("store"), err
}

// forRequests returns a connection to our master, or failing that to one that shares its store.
func (c *linkChannel) forRequests(ctx context.Context) (*link.Conn, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if works(c.own) {
		return c.own, nil
	}
	if works(c.standIn) {
		return c.standIn, nil
	}
	err := c.redial(ctx)
	known := c.offer.Load()
	if err == nil || known == nil || known.store == "" {
		return c.own, err
	}
	for _, address := range c.salt.otherMasters() {
		conn, store, err := c.dial(ctx, address, known.master)
		if err == nil && store == known.store {
			c.standIn = conn
			return conn, nil
		} else if err == nil {
			conn.Close()
		}
	}
	return nil, err
}

func (c *linkChannel) request(ctx context.Context, command string, fields *value.Dict) (value.Value, error) {
	conn, err := c.forRequests(ctx)
	if err != nil {
		return nil, linkDown{err}
	}
	load := fields.Clone()
	load.Set("cmd", command)
	limited, cancel := context.WithTimeout(ctx, c.salt.RequestTimeout)
	defer cancel()
	reply, err := c.call(limited, conn, load)
	var status *link.Status
	switch {
	case err == nil:
		return reply, nil
	case errors.Is(err, link.ErrUnsendable), errors.As(err, &status) && status.Code == link.ResourceExhausted:
		return nil, fmt.Errorf("%w: %s", ErrUnsendable, strings.TrimPrefix(err.Error(), link.ErrUnsendable.Error()+": "))
	case status != nil:
		return nil, fmt.Errorf("the master refused %s: %w", command, err)
	}
	if ctx.Err() == nil {
		_, _ = c.greet(ctx, conn) // which closes it, if it is dead rather than busy
	}
	return nil, linkDown{fmt.Errorf("cannot reach the master: %w", err)}
}

// call sends a return on the job stream when it can.
func (c *linkChannel) call(ctx context.Context, conn *link.Conn, load *value.Dict) (value.Value, error) {
	if stream := c.stream.Load(); stream != nil && load.Get("cmd") == "_return" {
		if reply, err := stream.Call(ctx, load); !errors.Is(err, link.ErrNoRoom) {
			return reply, err
		}
	}
	return conn.Call(ctx, load)
}

// jobs serves the job stream until it or ctx ends.
func (c *linkChannel) jobs(ctx context.Context, taker Taker) error {
	c.mu.Lock()
	conn := c.own
	c.mu.Unlock()
	if conn == nil {
		return errors.New("lost the connection to the master")
	}
	rollCall := func() *value.Dict { return value.DictOf("holding", value.Strings(taker.holding())) }
	greeting := rollCall()
	greeting.Set("role", c.salt.Role)
	stream, err := conn.Subscribe(ctx, greeting)
	if errors.As(err, new(*link.Status)) {
		return refusal{fmt.Errorf("the master refused to send jobs: %w", err)}
	} else if err != nil {
		return fmt.Errorf("cannot reach the master: %w", err)
	}
	defer stream.Close()
	defer context.AfterFunc(ctx, stream.Close)()
	c.stream.Store(stream)
	defer c.stream.CompareAndSwap(stream, nil)
	taker.Listening()
	for {
		message, err := stream.Next()
		if job := message.Dict("job"); job != nil {
			// A receipt that cannot be sent is made good by the next roll call.
			taker.Take(job, func(taken bool) { _ = stream.Send(value.DictOf("receipt", job.Get("jid"), "taken", taken)) })
		} else if message.Has("roll_call") {
			err = stream.Send(rollCall())
		}
		if err != nil {
			return fmt.Errorf("lost the connection to the master: %w", err)
		}
	}
}

// checkFinger holds a saved key to master_finger, as signing in would.
func (c *saltChannel) checkFinger(master *pki.PublicKey) error {
	_, err := c.checkMasterKey(master.PEM(), master)
	return err
}
